package engine

import (
	"context"

	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/server/call"
)

// GetStatusRequest asks how gemdeck is set up.
type GetStatusRequest struct {
	// Check tests the default backend's credential, at no cost.
	Check bool `json:"check"`
}

// Status is how gemdeck is set up, and where spending stands.
type Status struct {
	Backend     providers.Backend                      `json:"backend"`
	Credentials map[providers.Backend]CredentialStatus `json:"credentials"`
	Defaults    map[call.Task]call.Default             `json:"defaults"`
	// Budget is nil when the ledger cannot be read; a warning says why.
	Budget    *call.Budget `json:"budget"`
	OutputDir string       `json:"output_dir"`
	Warnings  []string     `json:"warnings"`
}

// CredentialStatus tells of a credential without showing it.
type CredentialStatus struct {
	Configured bool   `json:"configured"`
	Source     string `json:"source,omitempty"`
	// Valid is set once the credential has been checked.
	Valid *bool `json:"valid,omitempty"`
	// Problem says what is wrong with the default backend's credential.
	Problem string `json:"problem,omitempty"`
}

// GetStatus reports the credentials' sources, the defaults and the budget.
func (e *Engine) GetStatus(ctx context.Context, req GetStatusRequest) (*Status, error) {
	settings, err := e.settings()
	if err != nil {
		return nil, err
	}
	status := &Status{
		Backend: settings.Backend, Credentials: map[providers.Backend]CredentialStatus{},
		Defaults: e.models.Defaults(settings), OutputDir: settings.OutputDir, Warnings: []string{},
	}
	for _, backend := range providers.Backends() {
		credential, err := e.models.Credential(ctx, backend)
		about := CredentialStatus{Configured: err == nil, Source: credential.Source}
		if backend == settings.Backend {
			if err == nil && req.Check {
				err = e.CheckCredential(ctx, credential)
				about.Valid = new(err == nil)
			}
			if err != nil {
				about.Problem = err.Error()
			}
		}
		status.Credentials[backend] = about
	}
	if status.Budget, err = e.spender.Budget(ctx, settings); err != nil {
		status.Warnings = append(status.Warnings, err.Error())
	}
	return status, nil
}

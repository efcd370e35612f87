package engine

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/gemdeck/gemdeck/providers"
)

// SetModelRequest names a task's new default.
type SetModelRequest struct {
	Task  string `json:"task"`
	Model string `json:"model"`
}

// ModelChoice is a model that suits a task.
type ModelChoice struct {
	Task     Task     `json:"task"`
	Model    string   `json:"model"`
	Premium  bool     `json:"premium,omitempty"`
	Warnings []string `json:"warnings"`
}

// VetModel checks that a model can be a task's default, and changes nothing.
func (e *Engine) VetModel(ctx context.Context, req SetModelRequest) (*ModelChoice, error) {
	task, err := oneOf("task", req.Task, Tasks())
	if err != nil {
		return nil, err
	}
	if strings.TrimSpace(req.Model) == "" {
		return nil, invalid("the model is empty; list_models names the choices")
	}
	settings, err := e.settings()
	if err != nil {
		return nil, err
	}
	catalogue, err := e.catalogueFor(ctx, settings.Backend, settings)
	if err != nil {
		return nil, err
	}
	choice, err := choose(catalogue, strings.TrimSpace(req.Model), cmp.Or(settings.Backend, providers.Gemini), task.Needs())
	if err != nil {
		return nil, err
	}
	vetted := &ModelChoice{Task: task, Model: choice.ID, Premium: choice.Model.Premium(time.Now()), Warnings: append([]string{}, choice.Warnings...)}
	if choice.Model == nil {
		vetted.Warnings = append(vetted.Warnings, choice.ID+" is not in the catalogue: it is sent as given, and refused while a budget is set")
	}
	return vetted, nil
}

// SetModel changes a task's default for this process only. It does not accept a premium price.
func (e *Engine) SetModel(ctx context.Context, req SetModelRequest) (*ModelChoice, error) {
	choice, err := e.VetModel(ctx, req)
	if err != nil {
		return nil, err
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	e.chosen[choice.Task] = choice.Model
	return choice, nil
}

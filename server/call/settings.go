package call

import (
	"context"
	"time"

	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/usage"
)

// Config supplies settings and credentials. It is asked on every call, so that
// a running server follows changes.
type Config interface {
	Settings() (Settings, error)
	// Credential returns a Credential without Source when the backend has none.
	Credential(ctx context.Context, backend providers.Backend) (Credential, error)
}

// Settings are the owner's choices at one moment.
type Settings struct {
	// Limits are the limits of every scope. LimitErr, one that does not parse, refuses paid calls.
	Limits   usage.Limits
	LimitErr error
	// Paused stops all spending, and PausedScopes that of some projects and agents.
	Paused       bool
	PausedScopes []usage.Scope
	Zone         *time.Location

	// AskAbove is the estimate above which a call waits for a person; nil means that none does.
	AskAbove *usage.Money
	// Notifications shows alerts on the desktop. OnAlert is a command, with its arguments, to run for each.
	Notifications bool
	OnAlert       []string

	Backend   providers.Backend
	Models    map[Task]Default
	Overrides map[string]providers.Override
	BaseURLs  map[providers.Backend]string
	Retries   int

	OutputDir, ProjectDir string
	AllowedRoots          []string
	AllowPrivateURLs      bool
	// MaxLongEdge bounds images sent for analysis; 0 keeps their size.
	MaxLongEdge int

	// Wait is how long a call runs before it is handed off as a job.
	Wait       time.Duration
	NoUsageLog bool
	// HistoryDays is how long prompts are kept. Ask [Settings.KeepsHistory] whether they are.
	HistoryDays int
	// NoMouse leaves the wheel and clicks to the dashboard's terminal.
	NoMouse bool
	// Port is where the HTTP server listens.
	Port int
}

// Default is the model for a task when a call names none.
type Default struct {
	Model  string `json:"model"`
	Source string `json:"source"`
	// ByOwner is set when the owner chose it, which accepts a premium price.
	// An agent or a repository's .env file cannot.
	ByOwner bool `json:"-"`
}

// DailyLimit returns the daily limit on all spending, or nil.
func (s Settings) DailyLimit() *usage.Money {
	if limit := s.Limits.Find(usage.Scope{}, usage.Day); limit != nil {
		return &limit.Amount
	}
	return nil
}

// KeepsHistory reports whether the owner has chosen to have prompts stored.
func (s Settings) KeepsHistory() bool { return s.HistoryDays > 0 && !s.NoUsageLog }

// Pauses lists every scope that is paused, everyone's included.
func (s Settings) Pauses() []usage.Scope {
	if s.Paused {
		return append([]usage.Scope{{}}, s.PausedScopes...)
	}
	return s.PausedScopes
}

// ReadSettings returns the settings of this moment.
func ReadSettings(config Config) (Settings, error) {
	settings, err := config.Settings()
	if err != nil {
		return settings, Invalid("gemdeck's settings are unusable: %v", err)
	}
	return settings, nil
}

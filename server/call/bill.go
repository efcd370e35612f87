package call

import (
	"time"

	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/usage"
)

// Bill is what a call cost: an estimate at paid-tier rates.
type Bill struct {
	Model   string            `json:"model"`
	Backend providers.Backend `json:"backend"`
	Usage   usage.Tokens      `json:"usage"`
	// Cost is nil when the model is unpriced.
	Cost *usage.Money `json:"cost_usd"`
	// Saved is what economy took off the cost.
	Saved usage.Money `json:"saved_usd,omitempty"`
	// Reused is set when the result is that of an earlier call, which paid for it.
	Reused bool `json:"reused,omitempty"`
	DryRun bool `json:"dry_run,omitempty"`
	// Estimate is what the real call would hold. It is set on a dry run of a priced model.
	Estimate *usage.Money `json:"estimate_usd,omitempty"`
	// Refusal is what the real call would get instead of a result. It is set on a dry run.
	Refusal *Error `json:"refusal,omitempty"`
	// Budget is set when a limit covers the call.
	Budget *Budget `json:"budget,omitempty"`
}

// Budget is where today's spending stands. Limit and Left are nil without a daily limit on all of it.
type Budget struct {
	Limit    *usage.Money `json:"limit_usd"`
	Spent    usage.Money  `json:"spent_usd"`
	Held     usage.Money  `json:"held_usd"`
	Left     *usage.Money `json:"left_usd"`
	Paused   bool         `json:"paused,omitempty"`
	ResetsAt time.Time    `json:"resets_at"`
	// Limits are all the limits or, in a bill, those that cover the call.
	Limits       []usage.Gauge `json:"limits,omitzero"`
	PausedScopes []usage.Scope `json:"paused_scopes,omitempty"`
	// Problem says why paid calls are refused, when the limit does not parse.
	Problem string `json:"problem,omitempty"`
}

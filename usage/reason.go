package usage

import (
	"cmp"
	"strings"
)

// A Failure is why a call failed or was refused, in codes. Its message is never stored, since it
// may quote a prompt or a path.
type Failure struct {
	ErrorCode string // as the agent got it
	Reason    Reason // narrows the code, or is empty
}

// A Reason is the cause of a failure. A colon and the source of the key or limit may follow it.
type Reason string

// The reasons. Those of a backend are spelt as the adapters spell their causes.
const (
	ReasonPaused       Reason = "paused"
	ReasonDailyLimit   Reason = "daily_limit"
	ReasonMonthlyLimit Reason = "monthly_limit"
	ReasonBadSettings  Reason = "bad_settings"
	ReasonUnpriced     Reason = "unpriced"
	ReasonLedger       Reason = "ledger"
	ReasonNoCredential Reason = "no_credential"
	ReasonStoredKey    Reason = "stored_key"
	ReasonVariableKey  Reason = "variable_key"
	ReasonCloudProject Reason = "cloud_project"
	ReasonMissingFile  Reason = "missing_file"
	ReasonTimedOut     Reason = "timed_out"
	ReasonBadUsage     Reason = "bad_usage"
	ReasonDenied       Reason = "denied"
	ReasonUnanswered   Reason = "unanswered"

	ReasonRateLimited Reason = "rate_limited"
	ReasonDailyQuota  Reason = "daily_quota"
	ReasonNoFreeTier  Reason = "no_free_tier"
	ReasonSpendingCap Reason = "spending_cap"
	ReasonNoCredit    Reason = "no_credit"
	ReasonBillingOff  Reason = "billing_off"
	ReasonBadRegion   Reason = "bad_region"
	ReasonOverloaded  Reason = "overloaded"
)

// From adds the source of a key or a limit: a variable, a settings file, "project" or "agent".
func (r Reason) From(source string) Reason {
	if source == "" {
		return r
	}
	return r + ":" + Reason(source)
}

// An Explanation tells the owner about a failure.
type Explanation struct {
	Label string // a few words, for a row of a table
	Cause string // a sentence
	Next  string // a sentence, or empty when there is nothing to do
}

// Failed reports whether the call failed or was refused. Correcting its cost does not change that.
func (f Failure) Failed() bool { return f.ErrorCode != "" }

// Explain words the failure's cause and the next step. It is zero for a call that did not fail.
func (f Failure) Explain() Explanation {
	reason, source, _ := strings.Cut(string(f.Reason), ":")
	return cmp.Or(explainOwn(Reason(reason), source), explainBackend(Reason(reason)), explainCode(f.ErrorCode))
}

// explainOwn covers what gemdeck itself decided or noticed.
func explainOwn(reason Reason, source string) Explanation {
	whose, flag := "the", ""
	if source == "project" || source == "agent" {
		whose, flag = "the "+source+"'s", map[string]string{"project": " --project DIR", "agent": " --agent NAME"}[source]
		source = ""
	}
	switch reason {
	case ReasonPaused:
		return Explanation{"paused", "The call came while " + whose + " spending was paused.", "Run `gemdeck budget resume" + flag + "`."}
	case ReasonDailyLimit:
		if source != "" {
			return Explanation{"over daily limit", "The call did not fit in the daily limit set by " + source + ". All spending counts towards that limit.",
				"Raise or remove " + source + " where the agent runs; `gemdeck budget set` cannot lift it."}
		}
		return Explanation{"over daily limit", "The call did not fit in " + whose + " daily limit.", "Wait for the next day, or run `gemdeck budget set USD" + flag + "`."}
	case ReasonMonthlyLimit:
		return Explanation{"over monthly limit", "The call did not fit in " + whose + " monthly limit.", "Wait for the next month, or run `gemdeck budget set USD --month" + flag + "`."}
	case ReasonBadSettings:
		return Explanation{"bad setting", "A setting could not be read, and it might have been a limit.", "Run `gemdeck config list` where the agent runs, and correct what it names."}
	case ReasonUnpriced:
		return Explanation{"no known price", "The model has no known price, so no limit could hold it.", "Use a model from `gemdeck models`, or give this one a price in config.toml."}
	case ReasonLedger:
		return Explanation{"ledger unusable", "The ledger could not be written, so no limit could be enforced.", "Run `gemdeck doctor`."}
	case ReasonNoCredential:
		return Explanation{"not signed in", "The agent's server had no credential for this backend.", "Run `gemdeck login`."}
	case ReasonStoredKey:
		return Explanation{"key refused", "The stored key was refused, or could not be read.", "Run `gemdeck login` to store another."}
	case ReasonVariableKey:
		return Explanation{"key refused", "The key from " + source + " was refused.", "Correct or remove " + source + " where the agent runs, then restart the agent."}
	case ReasonCloudProject:
		return Explanation{"sign-in refused", "Google Cloud refused the project from " + source + ", or its sign-in.", "Run `gemdeck doctor` where the agent runs."}
	case ReasonMissingFile:
		return Explanation{"file not found", "A file that the call named does not exist.", "Have the agent check the path."}
	case ReasonTimedOut:
		return Explanation{"timed out", "The service did not answer in time.", "Try again, or ask for less."}
	case ReasonBadUsage:
		return Explanation{"cost unknown", "The reply's token counts were impossible, so the call counts at its estimate.", "Correct its cost once your provider's bill shows it."}
	case ReasonDenied:
		return Explanation{"denied", "The call needed approval, and was denied.", ""}
	case ReasonUnanswered:
		return Explanation{"not approved", "The call needed approval, and nobody answered in time.", "Have the agent ask again."}
	}
	return Explanation{}
}

func explainBackend(reason Reason) Explanation {
	return map[Reason]Explanation{
		ReasonRateLimited: {"rate limited", "The service is taking fewer requests than were sent.", "Try again in a minute."},
		ReasonDailyQuota:  {"daily quota used", "The key's quota for the day is used up.", "Wait for the next day, or raise the quota with your provider."},
		ReasonNoFreeTier:  {"needs billing", "The model has no free tier.", "Enable billing for the key's project."},
		ReasonSpendingCap: {"provider's cap", "The spending cap at your provider is reached.", "Raise the cap there; waiting will not help."},
		ReasonNoCredit:    {"out of credit", "The account has no credit left.", "Add credit with your provider."},
		ReasonBillingOff:  {"billing is off", "Billing is off for the key's project.", "Enable billing for it."},
		ReasonBadRegion:   {"region not served", "The backend does not serve your region, or not without billing.", "Enable billing, or use another backend."},
		ReasonOverloaded:  {"service busy", "The service was overloaded.", "Try again later, or use another model."},
	}[reason]
}

func explainCode(code string) Explanation {
	return cmp.Or(map[string]Explanation{
		"INVALID_INPUT":         {"bad request", "An argument or an input file could not be used.", "The agent was told which, and can correct it."},
		"INVALID_API_KEY":       {"key refused", "The credential was missing or refused.", "Run `gemdeck doctor` where the agent runs."},
		"QUOTA_EXCEEDED":        {"over quota", "The provider's quota was reached.", "Try again later, or raise the quota with your provider."},
		"API_ERROR":             {"service failed", "The service failed, or could not be reached.", "Try again; `gemdeck doctor` checks the connection."},
		"FILE_WRITE_ERROR":      {"could not save", "A file could not be written.", "Check the folder's permissions and the disk's free space."},
		"NO_IMAGES_GENERATED":   {"no picture", "The model answered without a picture.", "Reword the prompt."},
		"CONTENT_BLOCKED":       {"blocked", "The service blocked the request or its answer.", "Reword the prompt, or change its inputs."},
		"BUDGET_EXCEEDED":       {"over budget", "A limit or a pause refused the call.", "Run `gemdeck budget`."},
		"CONFIRMATION_REQUIRED": {"needs consent", "The call needed consent to its price.", "Tell the agent to go ahead, if you agree."},
		"MODEL_UNAVAILABLE":     {"model unavailable", "The backend does not serve that model.", "Choose one from `gemdeck models`."},
		"CANCELLED":             {"cancelled", "The call was cancelled.", ""},
		codeInterrupted:         {"interrupted", "Its process ended before the call did.", ""},
	}[code], Explanation{Label: code, Cause: code})
}

package providers

import (
	"fmt"
	"time"
)

// ErrorKind sorts failures by what the user can do about them.
type ErrorKind string

// The kinds of failure.
const (
	BadRequest       ErrorKind = "bad_request"
	BadCredential    ErrorKind = "bad_credential"
	QuotaExceeded    ErrorKind = "quota_exceeded"
	ModelUnavailable ErrorKind = "model_unavailable"
	ContentBlocked   ErrorKind = "content_blocked" // with an error status; most blocks are a Reply
	FileGone         ErrorKind = "file_gone"
	Unsupported      ErrorKind = "unsupported"
	Failed           ErrorKind = "failed"
)

// Cause narrows an [ErrorKind] where the next step depends on it.
type Cause string

// The causes that callers tell apart.
const (
	RateLimited Cause = "rate_limited"
	DailyQuota  Cause = "daily_quota"
	NoFreeTier  Cause = "no_free_tier"
	SpendingCap Cause = "spending_cap"
	NoCredit    Cause = "no_credit"
	BillingOff  Cause = "billing_off"
	BadRegion   Cause = "bad_region"
	Overloaded  Cause = "overloaded"
	// Garbage is a reply too large to be an answer. Nothing of it is worth keeping.
	Garbage Cause = "garbage"
)

// Error is a request that got no usable answer.
type Error struct {
	Kind  ErrorKind
	Cause Cause // empty when Kind says all that is known
	// Message gives the cause and the next step, and never holds a secret.
	Message string
	// MaybeBilled is set when the request left and its outcome is unknown.
	MaybeBilled bool
	// Retryable is set when the request is known to be unbilled and is worth
	// repeating, after RetryAfter if the backend named a delay.
	Retryable  bool
	RetryAfter time.Duration
	// Busy is set when the service had no room, which says nothing against the request.
	Busy bool
}

// Errorf returns an unbilled, final error of the given kind.
func Errorf(kind ErrorKind, format string, args ...any) *Error {
	return &Error{Kind: kind, Message: fmt.Sprintf(format, args...)}
}

// Because sets the error's cause and returns it.
func (e *Error) Because(cause Cause) *Error {
	e.Cause = cause
	return e
}

func (e *Error) Error() string { return e.Message }

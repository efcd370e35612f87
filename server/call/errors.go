package call

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/usage"
)

// Code tells a program what kind of failure it met.
type Code string

// The codes.
const (
	InvalidInput         Code = "INVALID_INPUT"
	InvalidAPIKey        Code = "INVALID_API_KEY"
	QuotaExceeded        Code = "QUOTA_EXCEEDED"
	APIError             Code = "API_ERROR"
	FileWriteError       Code = "FILE_WRITE_ERROR"
	NoImagesGenerated    Code = "NO_IMAGES_GENERATED"
	ContentBlocked       Code = "CONTENT_BLOCKED"
	BudgetExceeded       Code = "BUDGET_EXCEEDED"
	ConfirmationRequired Code = "CONFIRMATION_REQUIRED"
	ModelUnavailable     Code = "MODEL_UNAVAILABLE"
	Cancelled            Code = "CANCELLED"
)

// Error is a failure with a code for programs, and a message for people that
// names the cause and the next step.
type Error struct {
	Code    Code   `json:"code"`
	Message string `json:"message"`
	// Bill is set when the failed call cost money all the same.
	Bill *Bill `json:"-"`
	// Warnings are those that the call had gathered when it failed.
	Warnings []string `json:"-"`
	// Reason narrows Code for the ledger, which keeps no message.
	Reason usage.Reason `json:"-"`

	blamed bool // the message names the credential's source
}

func (e *Error) Error() string { return e.Message }

// Errorf returns an [*Error]. An error among args gives it its reason.
func Errorf(code Code, format string, args ...any) error {
	failure := &Error{Code: code, Message: fmt.Sprintf(format, args...)}
	for _, arg := range args {
		cause, _ := arg.(error)
		if code == InvalidInput && errors.Is(cause, fs.ErrNotExist) {
			failure.Reason = usage.ReasonMissingFile
		} else if cause != nil {
			failure.Reason = AsError(cause).Reason
		}
	}
	return failure
}

// Invalid returns an [*Error] that blames the input.
func Invalid(format string, args ...any) error { return Errorf(InvalidInput, format, args...) }

// LedgerError gives a code to an error from package usage.
func LedgerError(err error) error {
	switch {
	case errors.Is(err, context.Canceled):
		return AsError(err)
	case errors.Is(err, usage.ErrBadDate):
		return Invalid("%v", err)
	}
	return Errorf(FileWriteError, "the ledger is unusable: %v", err)
}

// AsError gives any error a code.
func AsError(err error) *Error {
	if own, ok := errors.AsType[*Error](err); ok {
		return own
	}
	if errors.Is(err, context.Canceled) {
		return &Error{Code: Cancelled, Message: "cancelled; nothing more was sent"}
	}
	failure := &Error{Code: APIError, Message: err.Error()}
	if upstream, ok := errors.AsType[*providers.Error](err); ok {
		failure.Reason = usage.Reason(upstream.Cause)
		switch upstream.Kind {
		case providers.BadRequest, providers.Unsupported:
			failure.Code = InvalidInput
		case providers.ContentBlocked:
			failure.Code = ContentBlocked
		case providers.BadCredential:
			failure.Code = InvalidAPIKey
		case providers.QuotaExceeded:
			failure.Code = QuotaExceeded
		case providers.ModelUnavailable:
			failure.Code = ModelUnavailable
		}
	}
	return failure
}

// RecoverToError turns a panic into an error when it is deferred: one bad call must not take the others' paid work with it.
func RecoverToError(err *error) {
	if bug := recover(); bug != nil {
		*err = Errorf(APIError, "gemdeck has a bug, please report it: %v", bug)
	}
}

// OneOf matches a typed value to one of choices, in any letter case.
func OneOf[T ~string](name, typed string, choices []T) (T, error) {
	names := make([]string, len(choices))
	for i, choice := range choices {
		if strings.EqualFold(string(choice), strings.TrimSpace(typed)) {
			return choice, nil
		}
		names[i] = string(choice)
	}
	return "", Invalid("%s must be one of %s, not %q", name, strings.Join(names, ", "), typed)
}

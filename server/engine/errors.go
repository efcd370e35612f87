package engine

import (
	"context"
	"errors"
	"fmt"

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
}

func (e *Error) Error() string { return e.Message }

func errorf(code Code, format string, args ...any) error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

func invalid(format string, args ...any) error { return errorf(InvalidInput, format, args...) }

func ledgerError(err error) error {
	switch {
	case errors.Is(err, context.Canceled):
		return AsError(err)
	case errors.Is(err, usage.ErrBadDate):
		return invalid("%v", err)
	}
	return errorf(FileWriteError, "the ledger is unusable: %v", err)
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

// Package exit turns a command's failure into the code that the process ends with.
package exit

import (
	"fmt"

	"github.com/gemdeck/gemdeck/server/call"
)

// Exit codes, as docs/cli.md lists them.
const (
	Failure      = 1
	Usage        = 2
	Credential   = 3
	Budget       = 4
	Confirmation = 5
	Quota        = 6
	Refused      = 7
	FileWrite    = 8
	Partial      = 9
	Cancelled    = 130
)

// Reported is a failure that the command has already shown. Its value is the exit code.
type Reported int

func (r Reported) Error() string { return fmt.Sprint("exit status ", int(r)) }

// Usagef returns the error for a mistake in what the user typed.
func Usagef(format string, args ...any) error {
	return &call.Error{Code: call.InvalidInput, Message: fmt.Sprintf(format, args...)}
}

// CodeOf returns the exit code for a kind of failure.
func CodeOf(code call.Code) int {
	switch code {
	case call.InvalidInput, call.ModelUnavailable:
		return Usage
	case call.InvalidAPIKey:
		return Credential
	case call.BudgetExceeded:
		return Budget
	case call.ConfirmationRequired:
		return Confirmation
	case call.QuotaExceeded:
		return Quota
	case call.ContentBlocked, call.NoImagesGenerated:
		return Refused
	case call.FileWriteError:
		return FileWrite
	case call.Cancelled:
		return Cancelled
	}
	return Failure
}

// WriteFailure marks err, which may be nil, as a failure to write a file.
func WriteFailure(err error) error {
	if err == nil {
		return nil
	}
	return &call.Error{Code: call.FileWriteError, Message: err.Error()}
}

// Declined returns the error for a question that the user left unanswered.
func Declined() error { return &call.Error{Code: call.Cancelled, Message: "cancelled"} }

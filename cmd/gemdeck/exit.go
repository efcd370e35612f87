package main

import (
	"errors"
	"fmt"

	"github.com/gemdeck/gemdeck/server/engine"
)

// Exit codes, as docs/cli.md lists them.
const (
	exitFailure      = 1
	exitUsage        = 2
	exitCredential   = 3
	exitBudget       = 4
	exitConfirmation = 5
	exitQuota        = 6
	exitRefused      = 7
	exitFileWrite    = 8
	exitPartial      = 9
	exitCancelled    = 130
)

// reported is a failure that the command has already shown. Its value is the exit code.
type reported int

func (r reported) Error() string { return fmt.Sprint("exit status ", int(r)) }

func usageErrorf(format string, args ...any) error {
	return &engine.Error{Code: engine.InvalidInput, Message: fmt.Sprintf(format, args...)}
}

// exitCode shows a command's failure, and says how the process should end.
func (a *app) exitCode(err error) int {
	if err == nil {
		return 0
	}
	if code, ok := errors.AsType[reported](err); ok {
		return int(code)
	}
	failure := engine.AsError(err)
	if failure.Code == engine.Cancelled {
		err = failure // in words for people
	}
	if a.json {
		a.printJSON(engine.OutcomeOf(nil, err))
	} else {
		a.notef("gemdeck: %v", err)
	}
	return exitCodeOf(failure.Code)
}

func exitCodeOf(code engine.Code) int {
	switch code {
	case engine.InvalidInput, engine.ModelUnavailable:
		return exitUsage
	case engine.InvalidAPIKey:
		return exitCredential
	case engine.BudgetExceeded:
		return exitBudget
	case engine.ConfirmationRequired:
		return exitConfirmation
	case engine.QuotaExceeded:
		return exitQuota
	case engine.ContentBlocked, engine.NoImagesGenerated:
		return exitRefused
	case engine.FileWriteError:
		return exitFileWrite
	case engine.Cancelled:
		return exitCancelled
	}
	return exitFailure
}

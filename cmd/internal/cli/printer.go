package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/gemdeck/gemdeck/cmd/internal/exit"
	"github.com/gemdeck/gemdeck/cmd/internal/term"
	"github.com/gemdeck/gemdeck/server/call"
)

// printer shows a command's results and failures, to people or as JSON.
type printer struct {
	*term.Streams
	notices notices
	// json is the --json flag of the command being run.
	json bool
}

func (out *printer) addJSONFlag(cmd *cobra.Command) {
	cmd.PersistentFlags().BoolVar(&out.json, "json", false, "print the result as JSON, as the MCP tool would")
}

// show prints a result: as the tools' JSON under --json, otherwise by calling forPeople.
func (out *printer) show(result any, forPeople func()) {
	if out.json {
		out.printJSON(call.OutcomeOf(result, nil))
	} else {
		forPeople()
	}
}

func (out *printer) printJSON(outcome call.Outcome) { out.Printf("%s", outcome.JSON) }

// exitCode shows a command's failure, and says how the process should end.
func (out *printer) exitCode(err error) int {
	if err == nil {
		return 0
	}
	if code, ok := errors.AsType[exit.Reported](err); ok {
		return int(code)
	}
	failure := call.AsError(err)
	if failure.Code == call.Cancelled {
		err = failure // in words for people
	}
	if out.json {
		out.printJSON(call.OutcomeOf(nil, err))
	} else {
		out.Warn(failure.Warnings)
		out.Notef("gemdeck: %v", err)
	}
	return exit.CodeOf(failure.Code)
}

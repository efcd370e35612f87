package cli

import (
	"github.com/spf13/cobra"

	"github.com/gemdeck/gemdeck/cmd/internal/exit"
	"github.com/gemdeck/gemdeck/server/engine"
	"github.com/gemdeck/gemdeck/server/tools"
)

// addToolFlags gives a command a tool's flags. Once it runs, parse reads them as the tool's arguments.
func addToolFlags(cmd *cobra.Command, out *printer, tool tools.Tool) (parse func(operands []string) (tools.Call, error)) {
	given := map[string][]string{}
	for _, f := range tool.Flags() {
		flag := cmd.Flags().VarPF(&toolFlag{Flag: f, given: given}, f.Name, f.Shorthand, f.Help)
		if f.Type == "bool" {
			flag.NoOptDefVal = "true"
		}
		if f.Required {
			_ = cmd.MarkFlagRequired(f.Name)
		}
		if len(f.Completions) > 0 {
			completeFlag(cmd, f.Name, f.Completions...)
		}
	}
	readStdin := func(asked bool) (string, error) {
		if !asked && out.InIsTerminal() {
			return "", exit.Usagef("give the prompt as an argument, or pipe it in")
		}
		return out.ReadInput(cmd.Context(), engine.MaxPromptBytes+1)
	}
	return func(operands []string) (tools.Call, error) {
		return tool.ParseLine(tools.Line{Flags: given, Operands: operands, ReadStdin: readStdin, IsPiped: out.InIsRedirected()})
	}
}

// toolFlag is a pflag.Value that only collects what is typed, for the tool to judge.
type toolFlag struct {
	tools.Flag
	given map[string][]string
}

func (f *toolFlag) Set(value string) error {
	f.given[f.Name] = append(f.given[f.Name], value)
	return nil
}

func (f *toolFlag) String() string { return f.Default }
func (f *toolFlag) Type() string   { return f.Flag.Type }

package cli

import (
	"github.com/spf13/cobra"

	"github.com/gemdeck/gemdeck/server/tools"
)

// addToolFlags gives a command a tool's flags, and returns where their values will be.
func addToolFlags(cmd *cobra.Command, tool tools.Tool) map[string][]string {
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
	return given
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

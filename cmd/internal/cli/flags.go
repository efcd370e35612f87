package cli

import (
	"github.com/spf13/cobra"
)

func completeFlag[T ~string](cmd *cobra.Command, flag string, choices ...T) {
	_ = cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(stringsOf(choices), cobra.ShellCompDirectiveNoFileComp))
}

func stringsOf[T ~string](values []T) []string {
	out := make([]string, len(values))
	for i, value := range values {
		out[i] = string(value)
	}
	return out
}

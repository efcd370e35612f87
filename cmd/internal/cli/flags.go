package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/gemdeck/gemdeck/cmd/internal/exit"
	"github.com/gemdeck/gemdeck/providers"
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

func addBackendFlag(cmd *cobra.Command, backend *string) {
	cmd.Flags().StringVar(backend, "backend", "", "the same as the argument")
	completeFlag(cmd, "backend", providers.Backends()...)
}

// namedBackend returns the backend that the argument or the flag names, or "".
func namedBackend(args []string, flag string) (providers.Backend, error) {
	if flag != "" {
		args = append(args, flag)
	}
	if len(args) == 0 {
		return "", nil
	}
	if len(args) > 1 {
		return "", exit.Usagef("name the backend once")
	}
	backend, err := providers.ParseBackend(args[0])
	if err != nil { // not quoted, since it may be a key
		return "", exit.Usagef("the backend %v; a key is never an argument", err)
	}
	return backend, nil
}

// backendArgument spells the optional backend in a command's usage line.
func backendArgument() string { return "[" + strings.Join(stringsOf(providers.Backends()), "|") + "]" }

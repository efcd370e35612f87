package cli

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gemdeck/gemdeck/cmd/internal/credentials"
	"github.com/gemdeck/gemdeck/cmd/internal/exit"
	"github.com/gemdeck/gemdeck/providers"
)

func newLogoutCommand(out *printer, creds *credentials.Store) *cobra.Command {
	var backendFlag string
	var all bool
	cmd := &cobra.Command{
		Use:       "logout " + backendArgument(),
		Short:     "Remove a stored credential",
		Args:      cobra.MaximumNArgs(1),
		ValidArgs: stringsOf(providers.Backends()),
		RunE: func(cmd *cobra.Command, args []string) error {
			backend, err := namedBackend(args, backendFlag)
			if err != nil {
				return err
			}
			return logout(cmd.Context(), out, creds, backend, all)
		},
	}
	addBackendFlag(cmd, &backendFlag)
	cmd.Flags().BoolVar(&all, "all", false, "remove every backend's")
	out.addJSONFlag(cmd)
	return cmd
}

func logout(ctx context.Context, out *printer, creds *credentials.Store, named providers.Backend, all bool) error {
	backends := providers.Backends()
	if named != "" {
		backends = []providers.Backend{named}
	}
	stored := slices.DeleteFunc(slices.Clone(backends), func(backend providers.Backend) bool { return !creds.Has(backend) })
	if len(stored) > 1 && !all {
		return exit.Usagef("credentials are stored for %s; name one, or pass --all", strings.Join(stringsOf(stored), " and "))
	}
	for _, backend := range stored {
		if err := creds.Remove(ctx, backend); err != nil {
			return err
		}
	}
	warnings := []string{}
	for _, backend := range backends {
		if c, err := creds.Find(ctx, backend); err == nil {
			warnings = append(warnings, c.Source+" still gives a "+string(backend)+" credential")
		}
	}
	out.show(map[string]any{"removed": stored, "warnings": warnings}, func() {
		if len(stored) == 0 {
			out.Printf("No credential was stored.")
		}
		for _, backend := range stored {
			out.Printf("Removed the %s credential.", backend)
		}
		out.Warn(warnings)
	})
	return nil
}

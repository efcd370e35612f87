package cli

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gemdeck/gemdeck/cmd/internal/config"
	"github.com/gemdeck/gemdeck/cmd/internal/exit"
)

func (a *app) logoutCommand() *cobra.Command {
	var backend string
	var all bool
	cmd := &cobra.Command{
		Use:       "logout [gemini|vertex|openrouter]",
		Short:     "Remove a stored credential",
		Args:      cobra.MaximumNArgs(1),
		ValidArgs: config.Backends(),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if backend, err = namedBackend(args, backend); err != nil {
				return err
			}
			return a.logout(cmd.Context(), backend, all)
		},
	}
	addBackendFlag(cmd, &backend)
	cmd.Flags().BoolVar(&all, "all", false, "remove every backend's")
	a.addJSONFlag(cmd)
	return cmd
}

func (a *app) logout(ctx context.Context, named string, all bool) error {
	backends := config.Backends()
	if named != "" {
		backends = []string{named}
	}
	stored := slices.DeleteFunc(slices.Clone(backends), func(backend string) bool { return !a.hasStoredCredential(backend) })
	if len(stored) > 1 && !all {
		return exit.Usagef("credentials are stored for %s; name one, or pass --all", strings.Join(stored, " and "))
	}
	for _, backend := range stored {
		if err := a.removeCredential(ctx, backend); err != nil {
			return err
		}
	}
	warnings := []string{}
	for _, backend := range backends {
		if c, err := a.config.Credential(ctx, backend, a.vault.Get); err == nil {
			warnings = append(warnings, c.Source+" still gives a "+backend+" credential")
		}
	}
	a.show(map[string][]string{"removed": stored, "warnings": warnings}, func() {
		if len(stored) == 0 {
			a.Printf("No credential was stored.")
		}
		for _, backend := range stored {
			a.Printf("Removed the %s credential.", backend)
		}
		a.Warn(warnings)
	})
	return nil
}

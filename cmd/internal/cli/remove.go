package cli

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/gemdeck/gemdeck/cmd/internal/clients"
	"github.com/gemdeck/gemdeck/cmd/internal/term"
)

func (a *app) removeCommand() *cobra.Command {
	var opts clientOptions
	cmd := &cobra.Command{
		Use:   "remove",
		Short: "Take gemdeck out of MCP clients' settings",
		Long:  "Take gemdeck out of MCP clients' settings. Keys, settings and the ledger stay; gemdeck logout forgets a key.",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return a.remove(cmd.Context(), opts) },
	}
	addClientFlags(cmd, &opts)
	return cmd
}

func (a *app) remove(ctx context.Context, opts clientOptions) error {
	chosen, scope, err := opts.parse()
	if err != nil {
		return err
	}
	host, err := a.host()
	if err != nil {
		return err
	}
	if len(chosen) == 0 {
		registrations := host.Registrations()
		chosen = slices.DeleteFunc(clients.All(), func(c clients.Client) bool {
			return !slices.ContainsFunc(registrations, func(r clients.Registration) bool { return r.Client.ID == c.ID && r.Scope == scope })
		})
	}
	if len(chosen) == 0 {
		a.Printf("No client has gemdeck in its %s settings.", scope)
		return nil
	}
	if opts.asks() {
		if !a.InIsTerminal() {
			return term.ErrNoTerminal()
		}
		if chosen, err = a.pickClients(ctx, "Remove gemdeck from", chosen, func(clients.Client) bool { return true }); err != nil {
			return err
		}
	}
	_, err = a.editClients(chosen, opts.dryRun, "removed from", "would remove from", func(c clients.Client) ([]clients.Change, error) {
		return host.Remove(c, scope)
	})
	return err
}

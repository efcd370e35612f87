package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/gemdeck/gemdeck/cmd/internal/clients"
	"github.com/gemdeck/gemdeck/cmd/internal/setup"
	"github.com/gemdeck/gemdeck/cmd/internal/term"
)

func newRemoveCommand(out *printer, home string) *cobra.Command {
	var opts clientOptions
	cmd := &cobra.Command{
		Use:   "remove",
		Short: "Take gemdeck out of MCP clients' settings",
		Long:  "Take gemdeck out of MCP clients' settings. Keys, settings and the ledger stay; gemdeck logout forgets a key.",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return remove(cmd.Context(), out, home, opts) },
	}
	addClientFlags(cmd, &opts)
	return cmd
}

func remove(ctx context.Context, out *printer, home string, opts clientOptions) error {
	chosen, scope, err := opts.parse()
	if err != nil {
		return err
	}
	host, err := setup.Host(home)
	if err != nil {
		return err
	}
	if len(chosen) == 0 {
		chosen = setup.Registered(host, scope)
	}
	if len(chosen) == 0 {
		out.Printf("No client has gemdeck in its %s settings.", scope)
		return nil
	}
	if opts.asks() {
		if !out.InIsTerminal() {
			return term.ErrNoTerminal()
		}
		if chosen, err = pickClients(ctx, out, "Remove gemdeck from", chosen, func(clients.Client) bool { return true }); err != nil {
			return err
		}
	}
	_, err = printEdits(out, setup.Remove(host, chosen, scope, opts.dryRun), opts.dryRun, "removed from", "would remove from")
	return err
}

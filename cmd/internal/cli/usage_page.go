package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/gemdeck/gemdeck/cmd/internal/config"
	"github.com/gemdeck/gemdeck/cmd/internal/term"
	"github.com/gemdeck/gemdeck/server/guard"
	"github.com/gemdeck/gemdeck/server/web"
)

// usagePagePort is tried first, so that an open tab finds the page again after a restart.
const usagePagePort = 3334

type usagePageOptions struct {
	open, anyPort bool
	port          int
}

func newUsagePageCommand(out *printer, eng engineFunc, store *config.Store, home string) *cobra.Command {
	var opts usagePageOptions
	cmd := &cobra.Command{
		Use:   "dashboard",
		Short: "Serve the usage page, with charts, to a browser on this computer",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			opts.anyPort = !cmd.Flags().Changed("port")
			return serveUsagePage(cmd.Context(), out, eng, store, home, opts)
		},
	}
	cmd.Flags().BoolVar(&opts.open, "open", false, "open the page in the browser")
	cmd.Flags().IntVar(&opts.port, "port", usagePagePort, "port on loopback; 0 takes a free one")
	return cmd
}

func serveUsagePage(ctx context.Context, out *printer, eng engineFunc, store *config.Store, home string, opts usagePageOptions) error {
	ledger, err := eng().Ledger(ctx)
	if err != nil {
		return err
	}
	var gate guard.Guard
	if gate.Token, err = httpToken(home); err != nil {
		return err
	}
	listener, err := listen(opts.port)
	if err != nil && opts.anyPort {
		listener, err = listen(0)
	}
	if err != nil {
		return err
	}
	address := fmt.Sprintf("http://%s/?token=%s", listener.Addr(), gate.PageKey())
	out.Printf("%s", address)
	out.Notef("Serving the usage page. Ctrl-C stops.")
	if opts.open {
		if err := term.OpenAddress(address); err != nil {
			out.Notef("warning: cannot start a browser (%v); open the address yourself", err)
		}
	}
	return web.Serve(ctx, listener, web.Handler(ledger, func() web.Budget { return pageBudget(store) }, gate))
}

func pageBudget(store *config.Store) web.Budget {
	settings, _ := store.Load() // LimitErr has its error too
	return web.Budget{Limits: settings.Limits, Pauses: settings.Pauses(), Zone: settings.Zone, Problem: settings.LimitErr}
}

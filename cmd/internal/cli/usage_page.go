package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/gemdeck/gemdeck/cmd/internal/term"
	"github.com/gemdeck/gemdeck/server/guard"
	"github.com/gemdeck/gemdeck/server/web"
	"github.com/gemdeck/gemdeck/usage"
)

// usagePagePort is tried first, so that an open tab finds the page again after a restart.
const usagePagePort = 3334

type usagePageOptions struct {
	open, anyPort bool
	port          int
}

func (a *app) usagePageCommand() *cobra.Command {
	var opts usagePageOptions
	cmd := &cobra.Command{
		Use:   "dashboard",
		Short: "Serve the usage page, with charts, to a browser on this computer",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			opts.anyPort = !cmd.Flags().Changed("port")
			return a.serveUsagePage(cmd.Context(), opts)
		},
	}
	cmd.Flags().BoolVar(&opts.open, "open", false, "open the page in the browser")
	cmd.Flags().IntVar(&opts.port, "port", usagePagePort, "port on loopback; 0 takes a free one")
	return cmd
}

func (a *app) serveUsagePage(ctx context.Context, opts usagePageOptions) error {
	ledger, err := a.engine.Ledger(ctx)
	if err != nil {
		return err
	}
	var gate guard.Guard
	if gate.Token, err = a.token(); err != nil {
		return err
	}
	listener, err := a.listen(opts.port)
	if err != nil && opts.anyPort {
		listener, err = a.listen(0)
	}
	if err != nil {
		return err
	}
	address := fmt.Sprintf("http://%s/?token=%s", listener.Addr(), gate.PageKey())
	a.Printf("%s", address)
	a.Notef("Serving the usage page. Ctrl-C stops.")
	if opts.open {
		if err := term.OpenAddress(address); err != nil {
			a.Notef("warning: cannot start a browser (%v); open the address yourself", err)
		}
	}
	return web.Serve(ctx, listener, web.Handler(ledger, a.pageBudget, gate))
}

func (a *app) pageBudget() web.Budget {
	settings, _ := a.config.Load() // LimitErr has its error too
	return web.Budget{Limit: (*usage.Money)(settings.Limit), Paused: settings.Paused, Zone: settings.Zone, Problem: settings.LimitErr}
}

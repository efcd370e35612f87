package cli

import (
	"context"
	"errors"
	"fmt"

	tea "charm.land/bubbletea/v2"
	"github.com/spf13/cobra"

	"github.com/gemdeck/gemdeck/cmd/internal/term"
	"github.com/gemdeck/gemdeck/server"
	"github.com/gemdeck/gemdeck/server/guard"
	"github.com/gemdeck/gemdeck/tui"
)

func (a *app) onTerminal() bool {
	return a.InIsTerminal() && a.OutIsTerminal() && a.getenv("TERM") != "dumb"
}

// runRoot is gemdeck with no command.
func (a *app) runRoot(cmd *cobra.Command, _ []string) error {
	if !a.onTerminal() {
		return cmd.Help()
	}
	hosted, stop := a.hostMCP(cmd.Context())
	wantsDemo, err := a.showDashboard(cmd.Context(), tui.Options{Config: a.dashboardConfig(), Server: hosted})
	if running := a.engine.InFlight(); running > 0 {
		a.Notef("Finishing what is already paid for (%d running). Press Ctrl-C twice to abandon it.", running)
	}
	if err = errors.Join(err, stop()); err != nil || !wantsDemo {
		return err
	}
	return a.demo(cmd.Context())
}

func (a *app) showDashboard(ctx context.Context, opts tui.Options) (wantsDemo bool, err error) {
	opts.Engine, opts.Open = a.engine, term.OpenFile
	return tui.Run(ctx, opts, tea.WithInput(a.In), tea.WithOutput(a.Out))
}

// hostMCP serves MCP over HTTP until stop, which waits for the calls in progress.
// Where it cannot, the result says why, and the dashboard is a viewer.
func (a *app) hostMCP(ctx context.Context) (hosted tui.Server, stop func() error) {
	settings, _ := a.config.Load() // the dashboard shows a mistake in them, and every call refuses it
	viewer := func(cause any) (tui.Server, func() error) {
		hosted.Problem = fmt.Sprintf("Watching only, not serving MCP: %v.", cause)
		return hosted, func() error { return nil }
	}
	at := func(address string) { hosted.Address, hosted.URL = address, "http://"+address+server.Endpoint }
	at(fmt.Sprint("127.0.0.1:", settings.Port))

	mcp, err := server.New(a.engine, server.Options{Version: a.version})
	if err == nil {
		hosted.Token, err = a.token()
	}
	if err != nil {
		return viewer(err)
	}
	listener, err := a.listen(settings.Port)
	if err != nil {
		return viewer(fmt.Sprintf("port %d is taken. Every call still shows here", settings.Port))
	}
	at(listener.Addr().String())

	ctx, cancel := context.WithCancel(ctx)
	served := make(chan error, 1)
	go func() { served <- mcp.ServeOn(ctx, listener, guard.Guard{Token: hosted.Token}) }()
	return hosted, func() error {
		cancel()
		return <-served
	}
}

package cli

import (
	"context"
	"errors"
	"fmt"

	tea "charm.land/bubbletea/v2"

	"github.com/gemdeck/gemdeck/cmd/internal/config"
	"github.com/gemdeck/gemdeck/cmd/internal/term"
	"github.com/gemdeck/gemdeck/server"
	"github.com/gemdeck/gemdeck/server/engine"
	"github.com/gemdeck/gemdeck/server/guard"
	"github.com/gemdeck/gemdeck/tui"
)

func canShowDashboard(out *printer, getenv func(string) string) bool {
	return out.InIsTerminal() && out.OutIsTerminal() && getenv("TERM") != "dumb"
}

// runDashboard is gemdeck with no command.
func runDashboard(ctx context.Context, out *printer, proc process, w *wiring) error {
	hosted, stop := hostMCP(ctx, w.engine(), w.settings, w.home, proc.version)
	wantsDemo, err := showDashboard(ctx, out, tui.Options{
		Engine: w.engine(), Config: w.dashboardConfig(), Setup: dashboardSetup{w.setupSteps(), w.home, proc.getenv}, Server: hosted, Now: proc.now,
	})
	if running := w.paidCallsInFlight(); running > 0 {
		out.Notef("Finishing what is already paid for (%d running). Press Ctrl-C twice to abandon it.", running)
	}
	if err = errors.Join(err, stop()); err != nil || !wantsDemo {
		return err
	}
	return runDemo(ctx, out, proc)
}

func showDashboard(ctx context.Context, out *printer, opts tui.Options) (wantsDemo bool, err error) {
	opts.Open = term.OpenFile
	opts.CellSize = out.CellSize
	defer out.holdNotices()()
	return tui.Run(ctx, opts, tea.WithInput(out.In), tea.WithOutput(out.Out))
}

// hostMCP serves MCP over HTTP until stop, which waits for the calls in progress.
// Where it cannot, the result says why, and the dashboard is a viewer.
func hostMCP(ctx context.Context, eng *engine.Engine, store *config.Store, home, version string) (hosted tui.Server, stop func() error) {
	settings, _ := store.Load() // the dashboard shows a mistake in them, and every call refuses it
	viewer := func(cause any) (tui.Server, func() error) {
		hosted.Problem = fmt.Sprintf("Watching only, not serving MCP: %v.", cause)
		return hosted, func() error { return nil }
	}
	at := func(address string) { hosted.Address, hosted.URL = address, "http://"+address+server.Endpoint }
	at(fmt.Sprint("127.0.0.1:", settings.Port))

	mcp, err := server.New(eng, server.Options{Version: version})
	if err == nil {
		hosted.Token, err = httpToken(home)
	}
	if err != nil {
		return viewer(err)
	}
	listener, err := listen(settings.Port)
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

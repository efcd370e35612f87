package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/gemdeck/gemdeck/cmd/internal/demo"
	"github.com/gemdeck/gemdeck/cmd/internal/exit"
	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/tui"
)

func newDemoCommand(out *printer, proc process) *cobra.Command {
	return &cobra.Command{
		Use:   "demo",
		Short: "Watch the dashboard at work, with no key and no cost",
		Long: "Runs the real server and dashboard against a simulator of the Gemini API, with scripted agents.\n" +
			"It works in a temporary folder, and uses none of your settings, keys or network.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if !canShowDashboard(out, proc.getenv) {
				return exit.Usagef("the demo is a dashboard, and needs a terminal")
			}
			return runDemo(cmd.Context(), out, proc)
		},
	}
}

// runDemo shows the dashboard of a second gemdeck, wired to a sandbox in which agents are at work.
func runDemo(ctx context.Context, out *printer, proc process) (err error) {
	sandbox, err := demo.Start()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, sandbox.Close()) }()
	proc.getenv, proc.workDir = sandbox.Getenv, sandbox.Dir()
	w := wire(proc)
	defer func() { err = errors.Join(err, w.close()) }()
	ledger, err := w.engine().Ledger(ctx)
	if err != nil {
		return err
	}
	if err := sandbox.Seed(ctx, w.settings, ledger, proc.now()); err != nil {
		return err
	}

	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	group, ctx := errgroup.WithContext(ctx)
	hosted, stopHosting := hostMCP(ctx, w.engine(), w.settings, w.home, proc.version)
	group.Go(func() error { return sandbox.PlayAgents(ctx, hosted.URL, hosted.Token) })
	_, err = showDashboard(ctx, out, tui.Options{Engine: w.engine(), Config: demoConfig{w.dashboardConfig()}, Server: hosted, Now: proc.now, Demo: true})
	cancel()
	return errors.Join(err, sandbox.StopAPI(), group.Wait(), stopHosting())
}

// demoConfig keeps the demo away from the keyring, and a real key from being lost with it.
type demoConfig struct{ dashboardConfig }

var errDemoCredentials = errors.New("the demo keeps no credentials; quit it and run `gemdeck` to add yours")

func (demoConfig) SignIn(context.Context, call.Credential) (string, []string, error) {
	return "", nil, errDemoCredentials
}

func (demoConfig) SignOut(context.Context, providers.Backend) error { return errDemoCredentials }

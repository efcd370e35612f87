package cli

import (
	"context"
	"errors"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/gemdeck/gemdeck/cmd/internal/config"
	"github.com/gemdeck/gemdeck/cmd/internal/exit"
	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/providers/simulator"
	"github.com/gemdeck/gemdeck/server"
	"github.com/gemdeck/gemdeck/server/engine"
	"github.com/gemdeck/gemdeck/tui"
)

func (a *app) demoCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "demo",
		Short: "Watch the dashboard at work, with no key and no cost",
		Long: "Runs the real server and dashboard against a simulator of the Gemini API, with scripted agents.\n" +
			"It works in a temporary folder, and uses none of your settings, keys or network.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if !a.onTerminal() {
				return exit.Usagef("the demo is a dashboard, and needs a terminal")
			}
			return a.demo(cmd.Context())
		},
	}
}

func (a *app) demo(ctx context.Context) error {
	return a.inDemo(ctx, func(ctx context.Context, sandbox *app, opts tui.Options) error {
		_, err := sandbox.showDashboard(ctx, opts)
		return err
	})
}

// inDemo calls watch with a second app, whose agents are at work, and then removes every trace of it.
func (a *app) inDemo(ctx context.Context, watch func(context.Context, *app, tui.Options) error) (err error) {
	root, err := os.MkdirTemp("", "gemdeck-demo-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(root)) }()
	listener, err := a.listen(0)
	if err != nil {
		return err
	}
	api := simulator.New(simulator.Options{})
	api.Script(demoBehaviour)
	apiServer := &http.Server{Handler: api, ReadHeaderTimeout: time.Second}
	go func() { _ = apiServer.Serve(listener) }() // it ends with Close
	defer apiServer.Close()

	environment := demoEnvironment(root, "http://"+listener.Addr().String())
	sandbox := &app{printer: a.printer, version: a.version, getenv: func(name string) string { return environment[name] }}
	if err := sandbox.wire(); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, sandbox.engine.Close()) }()
	if err := sandbox.seedDemo(ctx); err != nil {
		return err
	}

	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	group, ctx := errgroup.WithContext(ctx)
	hosted, stopHosting := sandbox.hostMCP(ctx)
	group.Go(func() error { return server.PlayDemo(ctx, hosted.URL, hosted.Token) })
	err = watch(ctx, sandbox, tui.Options{Config: demoConfig{sandbox.dashboardConfig()}, Server: hosted, Demo: true})
	cancel()
	// Nothing simulated is worth waiting for, so the calls in progress are cut off.
	return errors.Join(err, apiServer.Close(), group.Wait(), stopHosting())
}

// demoEnvironment is every variable that the demo sees. Variables outrank the
// stored settings, so nothing changed on the Settings tab can lead out of root or off the simulator.
func demoEnvironment(root, apiURL string) map[string]string {
	return map[string]string{
		"GEMDECK_HOME": filepath.Join(root, "home"), "CLAUDE_PROJECT_DIR": root, "GEMDECK_OUTPUT_DIR": filepath.Join(root, "outputs"),
		"GEMDECK_BACKEND": config.Gemini, "GEMINI_API_KEY": simulator.Key,
		"GOOGLE_GEMINI_BASE_URL": apiURL, "GOOGLE_VERTEX_BASE_URL": apiURL, "OPENROUTER_BASE_URL": apiURL,
		"GOOGLE_APPLICATION_CREDENTIALS": filepath.Join(root, "none.json"),
		"GEMDECK_WAIT_SECONDS":           "6", "PORT": "0",
	}
}

// demoBehaviour gives the simulator the pace of the real service, and its occasional failures.
func demoBehaviour(call simulator.Call) simulator.Behaviour {
	about := func(d time.Duration) time.Duration { return d + rand.N(d/2) }
	switch {
	case strings.Contains(call.Prompt, server.DemoBlocked):
		return simulator.Behaviour{Delay: about(time.Second), Fault: simulator.PromptBlocked}
	case strings.Contains(call.Prompt, server.DemoDropped):
		return simulator.Behaviour{Delay: about(2 * time.Second), Fault: simulator.Dropped}
	case call.ImageSize == "2K":
		return simulator.Behaviour{Delay: about(20 * time.Second)}
	case call.AspectRatio != "":
		return simulator.Behaviour{Delay: about(2 * time.Second)}
	}
	return simulator.Behaviour{Delay: about(time.Second)}
}

// demoConfig keeps the demo away from the keyring, and a real key from being lost with it.
type demoConfig struct{ dashboardConfig }

var errDemoCredentials = errors.New("the demo keeps no credentials; quit it and run `gemdeck` to add yours")

func (demoConfig) SignIn(context.Context, engine.Credential) (string, []string, error) {
	return "", nil, errDemoCredentials
}

func (demoConfig) SignOut(context.Context, providers.Backend) error { return errDemoCredentials }

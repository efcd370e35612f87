package cli

import (
	"context"
	"fmt"
	"net"
	"runtime/debug"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gemdeck/gemdeck/cmd/internal/exit"
	"github.com/gemdeck/gemdeck/server"
	"github.com/gemdeck/gemdeck/server/guard"
)

type serveOptions struct {
	http, noAuth bool
	port         int
	toolsets     []string
}

// portFromSettings stands for a --port that was not given.
const portFromSettings = -1

func (a *app) serveCommand() *cobra.Command {
	var opts serveOptions
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the MCP server, on stdio or over HTTP",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if !cmd.Flags().Changed("port") {
				opts.port = portFromSettings
			}
			return a.serve(cmd.Context(), opts)
		},
	}
	flags := cmd.Flags()
	flags.BoolVar(&opts.http, "http", false, "serve Streamable HTTP on loopback instead of stdio")
	flags.IntVar(&opts.port, "port", 0, "HTTP port; 0 takes a free one (default: the port setting, 3333)")
	flags.BoolVar(&opts.noAuth, "no-auth", false, "need no token: any program on this computer can then spend")
	flags.StringSliceVar(&opts.toolsets, "toolsets", nil, "offer only these tools: "+strings.Join(server.Toolsets(), ", "))
	completeFlag(cmd, "toolsets", server.Toolsets()...)
	return cmd
}

func (a *app) serve(ctx context.Context, opts serveOptions) error {
	mcp, err := server.New(a.engine, server.Options{Version: a.version, Toolsets: opts.toolsets})
	if err != nil {
		return exit.Usagef("%v", err)
	}
	// Each agent keeps a server idling all day, so give back what only starting needed.
	debug.FreeOSMemory()

	if !opts.http {
		if opts.noAuth || opts.port != portFromSettings {
			return exit.Usagef("--port and --no-auth go with --http")
		}
		if a.InIsTerminal() {
			a.Notef("Serving MCP on stdio. An agent normally starts this: `gemdeck setup` registers it. Ctrl-C stops.")
		}
		return mcp.ServeStdio(ctx, a.In, a.Out)
	}

	var gate guard.Guard
	access := "with no token"
	if !opts.noAuth {
		if gate.Token, err = a.token(); err != nil {
			return err
		}
		access = "with the bearer token from `gemdeck token`"
	}
	listener, err := a.listen(opts.port)
	if err != nil {
		return err
	}
	a.Notef("Serving MCP at http://%s%s %s", listener.Addr(), server.Endpoint, access)
	return mcp.ServeOn(ctx, listener, gate)
}

// listen opens a port on loopback, the only address that gemdeck serves on.
func (a *app) listen(port int) (net.Listener, error) {
	if port == portFromSettings {
		settings, err := a.config.Load()
		if err != nil {
			return nil, exit.Usagef("%v", err)
		}
		port = settings.Port
	}
	listener, err := net.Listen("tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(port)))
	if err != nil {
		return nil, fmt.Errorf("%w; choose another port with --port", err)
	}
	return listener, nil
}

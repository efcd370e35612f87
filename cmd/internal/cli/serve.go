package cli

import (
	"context"
	"fmt"
	"io"
	"net"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/gemdeck/gemdeck/cmd/internal/config"
	"github.com/gemdeck/gemdeck/cmd/internal/exit"
	"github.com/gemdeck/gemdeck/server"
	"github.com/gemdeck/gemdeck/server/detach"
	"github.com/gemdeck/gemdeck/server/engine"
	"github.com/gemdeck/gemdeck/server/guard"
	"github.com/gemdeck/gemdeck/server/tools"
)

type serveOptions struct {
	http, noAuth bool
	port         int
	toolsets     []string
	workFor      string // in a worker, the id of its front
}

// portFromSettings stands for a --port that was not given.
const portFromSettings = -1

func newServeCommand(out *printer, eng engineFunc, store *config.Store, home string, proc process) *cobra.Command {
	var opts serveOptions
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the MCP server, on stdio or over HTTP",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if !cmd.Flags().Changed("port") {
				opts.port = portFromSettings
			}
			return serve(cmd.Context(), out, eng, store, home, proc, opts)
		},
	}
	flags := cmd.Flags()
	flags.BoolVar(&opts.http, "http", false, "serve Streamable HTTP on loopback instead of stdio")
	flags.IntVar(&opts.port, "port", 0, "HTTP port; 0 takes a free one (default: the port setting, 3333)")
	flags.BoolVar(&opts.noAuth, "no-auth", false, "need no token: any program on this computer can then spend")
	flags.StringSliceVar(&opts.toolsets, "toolsets", nil, "offer only these tools: "+strings.Join(tools.Toolsets(), ", "))
	flags.StringVar(&opts.workFor, "work-for", "", "")
	flags.Lookup("work-for").Hidden = true
	completeFlag(cmd, "toolsets", tools.Toolsets()...)
	return cmd
}

func serve(ctx context.Context, out *printer, eng engineFunc, store *config.Store, home string, proc process, opts serveOptions) error {
	mcp, err := server.New(eng(), server.Options{Version: proc.version, Toolsets: opts.toolsets, IsWorker: proc.isCopy})
	if err != nil {
		return exit.Usagef("%v", err)
	}
	if proc.isCopy {
		eng().WorkFor(opts.workFor)
		mcp.ServeWorker(ctx, out.In, out.Out)
		// Its jobs may take a while yet, and the front must not send it more.
		return out.Out.(io.Closer).Close()
	}
	// Each agent keeps a server idling all day, so once it has greeted its client and listed it in the ledger,
	// give back what only starting needed.
	defer time.AfterFunc(3*engine.HandshakeTime, debug.FreeOSMemory).Stop()

	if !opts.http {
		if opts.noAuth || opts.port != portFromSettings {
			return exit.Usagef("--port and --no-auth go with --http")
		}
		if out.InIsTerminal() {
			out.Notef("Serving MCP on stdio. An agent normally starts this: `gemdeck setup` registers it. Ctrl-C stops.")
		}
		mcp.ServeStdio(ctx, server.Stdio{
			In: out.In, Out: out.Out, Err: out.Err,
			StartWorker: func() (detach.Copy, error) {
				return detach.Start(append(slices.Clip(proc.args), "--work-for="+eng().ServerID()))
			},
			ClientHasEnded: detach.WatchParent(),
		})
		return nil
	}

	var gate guard.Guard
	access := "with no token"
	if !opts.noAuth {
		if gate.Token, err = httpToken(home); err != nil {
			return err
		}
		access = "with the bearer token from `gemdeck token`"
	}
	if opts.port == portFromSettings {
		settings, err := store.Load()
		if err != nil {
			return exit.Usagef("%v", err)
		}
		opts.port = settings.Port
	}
	listener, err := listen(opts.port)
	if err != nil {
		return err
	}
	out.Notef("Serving MCP at http://%s%s %s", listener.Addr(), server.Endpoint, access)
	return mcp.ServeOn(ctx, listener, gate)
}

// listen opens a port on loopback, the only address that gemdeck serves on.
func listen(port int) (net.Listener, error) {
	listener, err := net.Listen("tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(port)))
	if err != nil {
		return nil, fmt.Errorf("%w; choose another port with --port", err)
	}
	return listener, nil
}

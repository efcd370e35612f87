package cli

import (
	"cmp"
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/gemdeck/gemdeck/cmd/internal/clients"
	"github.com/gemdeck/gemdeck/cmd/internal/config"
	"github.com/gemdeck/gemdeck/cmd/internal/exit"
	"github.com/gemdeck/gemdeck/cmd/internal/term"
)

// usualClient's entry has the shape that most other clients read.
const usualClient = "claude-desktop"

type setupOptions struct {
	clientOptions
	backend, budget string
	print           bool
}

func (a *app) setupCommand() *cobra.Command {
	var opts setupOptions
	cmd := &cobra.Command{
		Use:   "setup",
		Short: "Store a key, set a daily budget and register with your MCP clients",
		Example: "  gemdeck setup\n" +
			"  gemdeck setup --client codex,cursor --yes\n" +
			"  gemdeck setup --print",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.setup(cmd.Context(), opts) },
	}
	addClientFlags(cmd, &opts.clientOptions)
	flags := cmd.Flags()
	flags.StringVar(&opts.backend, "backend", "", "gemini, vertex or openrouter")
	flags.StringVar(&opts.budget, "budget", "", "daily limit in `USD`, or off (default: the stored one, else "+proposedBudget+")")
	flags.BoolVar(&opts.print, "print", false, "only print the entry, to paste into any client")
	completeFlag(cmd, "backend", config.Backends()...)
	return cmd
}

func (a *app) setup(ctx context.Context, opts setupOptions) error {
	chosen, scope, err := opts.parse()
	if err != nil {
		return err
	}
	if opts.backend, err = namedBackend(nil, opts.backend); err != nil {
		return err
	}
	launch, err := a.launch()
	if err != nil {
		return err
	}
	if opts.print {
		return a.printEntries(chosen, launch)
	}
	host, err := a.host()
	if err != nil {
		return err
	}
	if _, err := a.config.Load(); err != nil {
		return exit.Usagef("%v", err)
	}
	if opts.budget != "" {
		if opts.budget, err = a.parseBudget(opts.budget); err != nil {
			return exit.Usagef("--budget: %v", err)
		}
	} else if _, err := a.storedConfig().Get(config.KeyBudget); err != nil {
		return exit.Usagef("%v; correct it, or pass --budget", err)
	}
	if opts.asks() && !a.InIsTerminal() {
		return term.ErrNoTerminal()
	}

	// A credential that fails need not hold up the rest: `gemdeck login` mends it alone.
	ready, credentialErr := a.setupCredential(ctx, opts)
	if credentialErr != nil && (opts.asks() || ctx.Err() != nil) {
		return credentialErr
	}
	if err := a.setupBudget(ctx, opts); err != nil {
		return err
	}
	if len(chosen) == 0 {
		if chosen, err = a.chooseClients(ctx, host, scope, opts.asks()); err != nil {
			return err
		}
	}
	changed, err := a.editClients(chosen, opts.dryRun, "registered in", "would register in", func(c clients.Client) ([]clients.Change, error) {
		return host.Register(c, scope, launch)
	})
	if changed && ready {
		a.Notef("\nRestart your client and ask it for a picture.\n`gemdeck` shows the spending, and `gemdeck doctor` tests it all.")
	}
	return cmp.Or(credentialErr, err)
}

func (a *app) printEntries(chosen []clients.Client, launch clients.Launch) error {
	if len(chosen) == 0 {
		c, err := clients.Find(usualClient)
		if err != nil {
			return err
		}
		chosen = append(chosen, c)
	}
	for _, c := range chosen {
		entry, err := c.Entry(launch)
		if err != nil {
			return err
		}
		a.Printf("%s", entry)
	}
	return nil
}

// configWith returns the settings as a process sees them that has no project and only some variables.
func (a *app) configWith(passes func(variable string) bool) *config.Store {
	return config.New(a.home, a.home, func(name string) string {
		if !passes(name) {
			return ""
		}
		return a.getenv(name)
	}, a.vault.Has)
}

// storedConfig returns the settings that reach a server through any client.
func (a *app) storedConfig() *config.Store {
	return a.configWith(func(name string) bool { return name == "HOME" || name == "USERPROFILE" })
}

func (a *app) storedSetting(key string) string {
	entry, _ := a.storedConfig().Get(key) // callers have loaded the file
	return entry.Value
}

// chooseClients returns the installed clients, or the user's own choice.
func (a *app) chooseClients(ctx context.Context, host clients.Host, scope clients.Scope, ask bool) (chosen []clients.Client, err error) {
	chosen = slices.DeleteFunc(clients.All(), func(c clients.Client) bool { return !c.Has(scope) })
	if ask {
		chosen, err = a.pickClients(ctx, "Register gemdeck with (those found are ticked)", chosen, host.Installed)
	} else {
		chosen = slices.DeleteFunc(chosen, func(c clients.Client) bool { return !host.Installed(c) })
	}
	if err == nil && len(chosen) == 0 {
		a.Notef("No MCP client to register with. Name one with --client, or paste in what `gemdeck setup --print` shows.")
	}
	return chosen, err
}

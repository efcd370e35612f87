package main

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"charm.land/huh/v2"
	"github.com/spf13/cobra"

	"github.com/gemdeck/gemdeck/cmd/internal/clients"
	"github.com/gemdeck/gemdeck/cmd/internal/config"
	"github.com/gemdeck/gemdeck/usage"
)

const (
	proposedBudget = "5" // USD a day
	noBudget       = "off"
	// usualClient's entry has the shape that most other clients read.
	usualClient = "claude-desktop"
)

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
		return usageErrorf("%v", err)
	}
	if opts.budget != "" {
		if err := a.checkBudgetAnswer(opts.budget); err != nil {
			return usageErrorf("--budget: %v", err)
		}
	}
	if opts.asks() && !isTerminal(a.stdin) {
		return errNoTerminal()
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
		a.notef("\nRestart your client and ask it for a picture.\n`gemdeck` shows the spending, and `gemdeck doctor` tests it all.")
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
		a.printf("%s", entry)
	}
	return nil
}

// setupBudget stores a limit, unless there is one already and --budget gives no other.
func (a *app) setupBudget(ctx context.Context, opts setupOptions) error {
	answer := opts.budget
	if answer == "" {
		if stored := a.storedSetting(config.KeyBudget); stored != "" {
			a.printf("Daily budget: already %s", dollars(stored))
			return nil
		}
		// A limit in a variable does not reach every client.
		answer = proposedBudget
		if current, err := a.config.Get(config.KeyBudget); err == nil && current.Source == config.FromEnvironment {
			answer = current.Value
		}
		if opts.asks() {
			proposal := answer
			answer = ""
			field := huh.NewInput().Title("Daily budget, in USD").Placeholder(proposal).Value(&answer).
				Description("All your agents together stop at this. Enter accepts $" + proposal + "; \"off\" sets no limit.").
				Validate(func(typed string) error { return a.checkBudgetAnswer(cmp.Or(typed, proposal)) })
			if err := a.ask(ctx, field); err != nil {
				return err
			}
			answer = cmp.Or(answer, proposal)
		}
	}

	limit, shown := &answer, "no limit"
	if isNoBudget(answer) {
		limit = nil
	} else if usd, err := a.config.Check(config.KeyBudget, answer); err == nil {
		shown = dollars(usd)
	}
	if opts.dryRun {
		a.printf("Daily budget: would set %s", shown)
		return nil
	}
	if err := a.config.SetAll(map[string]*string{config.KeyBudget: limit}); err != nil {
		return err
	}
	a.printf("Daily budget: %s (`gemdeck budget` changes it)", shown)
	return nil
}

// dollars spells a valid budget setting as every other view does.
func dollars(setting string) string {
	amount, err := usage.ParseMoney(setting)
	if err != nil {
		return setting
	}
	return amount.String()
}

func isNoBudget(answer string) bool { return strings.EqualFold(strings.TrimSpace(answer), noBudget) }

func (a *app) checkBudgetAnswer(answer string) error {
	if isNoBudget(answer) {
		return nil
	}
	if _, err := a.config.Check(config.KeyBudget, answer); err != nil {
		return errors.New("give US dollars with no comma, such as 5 or 0.50, or " + noBudget)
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
		a.notef("No MCP client to register with. Name one with --client, or paste in what `gemdeck setup --print` shows.")
	}
	return chosen, err
}

package cli

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/gemdeck/gemdeck/cmd/internal/clients"
	"github.com/gemdeck/gemdeck/cmd/internal/exit"
	"github.com/gemdeck/gemdeck/cmd/internal/setup"
	"github.com/gemdeck/gemdeck/cmd/internal/term"
	"github.com/gemdeck/gemdeck/providers"
)

// setupPrompts takes the user through setup's steps on the command line.
type setupPrompts struct {
	out   *printer
	steps setup.Steps

	clientOptions
	backend string
	answers map[string]*answerFlag
	print   bool
}

func newSetupCommand(out *printer, steps setup.Steps, home string, getenv func(string) string) *cobra.Command {
	s := &setupPrompts{out: out, steps: steps}
	cmd := &cobra.Command{
		Use:   "setup",
		Short: "Store a key, set limits and register with your MCP clients",
		Example: "  gemdeck setup\n" +
			"  gemdeck setup --client codex,cursor --yes\n" +
			"  gemdeck setup --print",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return s.run(cmd.Context(), home, getenv) },
	}
	addClientFlags(cmd, &s.clientOptions)
	flags := cmd.Flags()
	flags.StringVar(&s.backend, "backend", "", providers.BackendChoices(nil))
	s.answers = addAnswerFlags(cmd)
	flags.BoolVar(&s.print, "print", false, "only print the entry, to paste into any client")
	completeFlag(cmd, "backend", providers.Backends()...)
	return cmd
}

func (s *setupPrompts) run(ctx context.Context, home string, getenv func(string) string) error {
	chosen, scope, err := s.parse()
	if err != nil {
		return err
	}
	backend, err := namedBackend(nil, s.backend)
	if err != nil {
		return err
	}
	launch, err := setup.Launch(home, getenv)
	if err != nil {
		return err
	}
	if s.print {
		entries, err := setup.Entries(chosen, launch)
		for _, entry := range entries {
			s.out.Printf("%s", entry)
		}
		return err
	}
	host, err := setup.Host(home)
	if err != nil {
		return err
	}
	if _, err := s.steps.Settings.Load(); err != nil {
		return exit.Usagef("%v", err)
	}
	if err := s.checkAnswers(); err != nil {
		return err
	}
	if s.asks() && !s.out.InIsTerminal() {
		return term.ErrNoTerminal()
	}

	// A credential that fails need not hold up the rest: `gemdeck login` fixes it alone.
	ready, credentialErr := s.chooseCredential(ctx, backend)
	if credentialErr != nil && (s.asks() || ctx.Err() != nil) {
		return credentialErr
	}
	if err := s.answerQuestions(ctx); err != nil {
		return err
	}
	if len(chosen) == 0 {
		if chosen, err = s.chooseClients(ctx, host, scope); err != nil {
			return err
		}
	}
	changed, err := printEdits(s.out, setup.Register(host, chosen, scope, launch, s.dryRun), s.dryRun, "registered in", "would register in")
	if changed && ready {
		s.out.Notef("\nRestart your client and ask it for a picture.\n`gemdeck` shows the spending, and `gemdeck doctor` tests it all.")
	}
	return cmp.Or(credentialErr, err)
}

// chooseClients returns the installed clients, or the user's own choice.
func (s *setupPrompts) chooseClients(ctx context.Context, host clients.Host, scope clients.Scope) (chosen []clients.Client, err error) {
	if s.asks() {
		chosen, err = pickClients(ctx, s.out, "Register gemdeck with (those found are ticked)", setup.Supported(scope), host.Installed)
	} else {
		chosen = setup.Installed(host, scope)
	}
	if err == nil && len(chosen) == 0 {
		s.out.Notef("No MCP client to register with. Name one with --client, or paste in what `gemdeck setup --print` shows.")
	}
	return chosen, err
}

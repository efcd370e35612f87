package cli

import (
	"cmp"
	"context"

	"charm.land/huh/v2"
	"github.com/spf13/cobra"

	"github.com/gemdeck/gemdeck/cmd/internal/config"
	"github.com/gemdeck/gemdeck/cmd/internal/exit"
	"github.com/gemdeck/gemdeck/cmd/internal/secrets"
	"github.com/gemdeck/gemdeck/server/engine"
)

const openRouterKeyPage = "https://openrouter.ai/keys"

type loginOptions struct {
	config.Credential
	stdin, dryRun bool
}

func (a *app) loginCommand() *cobra.Command {
	var opts loginOptions
	cmd := &cobra.Command{
		Use:   "login [gemini|vertex|openrouter]",
		Short: "Test a credential at no cost, and store it",
		Example: "  gemdeck login\n" +
			"  gemdeck login openrouter --stdin < key.txt\n" +
			"  gemdeck login vertex --project my-project",
		Args:      cobra.MaximumNArgs(1),
		ValidArgs: config.Backends(),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if opts.Backend, err = namedBackend(args, opts.Backend); err != nil {
				return err
			}
			return a.login(cmd.Context(), opts)
		},
	}
	flags := cmd.Flags()
	addBackendFlag(cmd, &opts.Backend)
	flags.BoolVar(&opts.stdin, "stdin", false, "read the key from standard input")
	flags.BoolVar(&opts.dryRun, "dry-run", false, "only test the credential")
	flags.StringVar(&opts.Project, "project", "", "Vertex AI: Google Cloud project id")
	flags.StringVar(&opts.Location, "location", "", "Vertex AI: location (default global)")
	flags.StringVar(&opts.File, "credentials", "", "Vertex AI: Google credentials `file` (default gcloud's)")
	a.addJSONFlag(cmd)
	return cmd
}

func addBackendFlag(cmd *cobra.Command, backend *string) {
	cmd.Flags().StringVar(backend, "backend", "", "the same as the argument")
	completeFlag(cmd, "backend", config.Backends()...)
}

// namedBackend returns the backend that the argument or the flag names, or "".
func namedBackend(args []string, flag string) (string, error) {
	if flag != "" {
		args = append(args, flag)
	}
	if len(args) == 0 {
		return "", nil
	}
	if len(args) > 1 {
		return "", exit.Usagef("name the backend once")
	}
	backend, err := config.ParseBackend(args[0])
	if err != nil { // not quoted, since it may be a key
		return "", exit.Usagef("the backend %v; a key is never an argument", err)
	}
	return backend, nil
}

func (a *app) login(ctx context.Context, opts loginOptions) error {
	c, err := a.gatherCredential(ctx, opts)
	if err != nil {
		return err
	}
	result := &signIn{Backend: c.Backend, Warnings: []string{}}
	progress, stop := a.Spin()
	progress("Testing the credential")
	if opts.dryRun {
		_, err = a.verifyCredential(ctx, c)
	} else {
		result, err = a.storeCredential(ctx, c)
	}
	stop()
	if err == nil {
		a.show(result, func() { a.printSignIn(result) })
	}
	return err
}

func (a *app) gatherCredential(ctx context.Context, opts loginOptions) (c config.Credential, err error) {
	c = opts.Credential
	vertexFlags := c.Project+c.Location+c.File != ""
	if vertexFlags {
		c.Backend = cmp.Or(c.Backend, config.Vertex)
	}
	c.Backend = cmp.Or(c.Backend, config.Gemini)
	switch vertex := c.Backend == config.Vertex; {
	case vertexFlags && !vertex:
		return c, exit.Usagef("--project, --location and --credentials are for vertex; %s takes a key", c.Backend)
	case vertex && opts.stdin:
		return c, exit.Usagef("Vertex AI takes no key; pass --project, and --credentials for a service account's file")
	case a.InIsTerminal() && c.Project == "":
		return a.askCredential(ctx, c)
	case vertex:
		return c, nil
	case opts.stdin:
		c.Key, err = promptFrom(ctx, a.printer, nil)
		return c, err
	}
	return c, exit.Usagef("there is no terminal to ask on; pipe the key in and pass --stdin")
}

// askCredential asks on the terminal for what c's backend needs. A key is masked.
func (a *app) askCredential(ctx context.Context, c config.Credential) (config.Credential, error) {
	key := huh.NewInput().EchoMode(huh.EchoModePassword).Value(&c.Key).Validate(func(text string) error {
		_, err := config.CleanKey(text)
		return err
	})
	setting := func(name string, value *string) *huh.Input {
		return huh.NewInput().Value(value).Validate(func(text string) error {
			_, err := a.config.Check(name, text)
			return err
		})
	}
	var fields []huh.Field
	switch c.Backend {
	case config.Vertex:
		c = a.withVertexDefaults(c)
		fields = append(fields,
			setting(config.KeyVertexProject, &c.Project).Title("Google Cloud project id"),
			setting(config.KeyVertexLocation, &c.Location).Title("Location"),
			huh.NewInput().Value(&c.File).Title("Credentials file").
				Description("Leave it empty after `gcloud auth application-default login`."),
		)
	case config.OpenRouter:
		fields = append(fields, key.Title("OpenRouter API key").Description("Get one at "+openRouterKeyPage))
	default:
		fields = append(fields, key.Title("Gemini API key").Description("Get one at "+engine.KeyPage))
	}
	err := a.Ask(ctx, fields...) // fills c, so it comes first
	return c, err
}

func (a *app) printSignIn(result *signIn) {
	switch result.StoredIn {
	case "":
		a.Printf("The %s credential works. Nothing was stored.", result.Backend)
	case secrets.InKeyring:
		a.Printf("The %s key works, and is stored in the keyring.", result.Backend)
	case secrets.InFile:
		a.Printf("The %s key works, and is stored in an encrypted file under %s.", result.Backend, a.home)
	default:
		a.Printf("The %s credential works, and is stored in %s.", result.Backend, a.config.Path())
	}
	a.Warn(result.Warnings)
}

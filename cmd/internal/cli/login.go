package cli

import (
	"cmp"
	"context"
	"slices"

	"charm.land/huh/v2"
	"github.com/spf13/cobra"

	"github.com/gemdeck/gemdeck/cmd/internal/config"
	"github.com/gemdeck/gemdeck/cmd/internal/credentials"
	"github.com/gemdeck/gemdeck/cmd/internal/exit"
	"github.com/gemdeck/gemdeck/cmd/internal/secrets"
	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/server/call"
)

// maxKeyInput bounds what --stdin reads. No key comes near it.
const maxKeyInput = 1 << 20

type loginOptions struct {
	call.Credential
	stdin, dryRun bool
}

func newLoginCommand(out *printer, store *config.Store, creds *credentials.Store, home string) *cobra.Command {
	var opts loginOptions
	var backendFlag string
	cmd := &cobra.Command{
		Use:   "login " + backendArgument(),
		Short: "Test a credential at no cost, and store it",
		Example: "  gemdeck login\n" +
			"  gemdeck login openrouter --stdin < key.txt\n" +
			"  gemdeck login vertex --project my-project",
		Args:      cobra.MaximumNArgs(1),
		ValidArgs: stringsOf(providers.Backends()),
		RunE: func(cmd *cobra.Command, args []string) error {
			backend, err := namedBackend(args, backendFlag)
			if err != nil {
				return err
			}
			opts.Backend = backend
			return login(cmd.Context(), out, store, creds, home, opts)
		},
	}
	flags := cmd.Flags()
	addBackendFlag(cmd, &backendFlag)
	flags.BoolVar(&opts.stdin, "stdin", false, "read the key from standard input")
	flags.BoolVar(&opts.dryRun, "dry-run", false, "only test the credential")
	cloud := projectBackend().Title
	flags.StringVar(&opts.Project, "project", "", cloud+": Google Cloud project id")
	flags.StringVar(&opts.Location, "location", "", cloud+": location (default global)")
	flags.StringVar(&opts.File, "credentials", "", cloud+": Google credentials `file` (default gcloud's)")
	out.addJSONFlag(cmd)
	return cmd
}

func login(ctx context.Context, out *printer, store *config.Store, creds *credentials.Store, home string, opts loginOptions) error {
	c, err := gatherCredential(ctx, out, store, creds, opts)
	if err != nil {
		return err
	}
	result := &credentials.Result{Backend: c.Backend, Warnings: []string{}}
	progress, stop := out.Spin()
	progress("Testing the credential")
	if opts.dryRun {
		_, err = creds.Verify(ctx, c)
	} else {
		result, err = creds.Save(ctx, c)
	}
	stop()
	if err == nil {
		out.show(result, func() { printSignIn(out, store, home, result) })
	}
	return err
}

func gatherCredential(ctx context.Context, out *printer, store *config.Store, creds *credentials.Store, opts loginOptions) (c call.Credential, err error) {
	c = opts.Credential
	projectFlags := c.Project+c.Location+c.File != ""
	if projectFlags {
		c.Backend = cmp.Or(c.Backend, projectBackend().Name)
	}
	c.Backend = cmp.Or(c.Backend, providers.Gemini)
	switch backend := c.Backend.Descriptor(); {
	case projectFlags && !backend.UsesProject:
		return c, exit.Usagef("--project, --location and --credentials are for %s; %s takes a key", projectBackend().Name, c.Backend)
	case backend.UsesProject && opts.stdin:
		return c, exit.Usagef("%s takes no key; pass --project, and --credentials for a service account's file", backend.Title)
	case out.InIsTerminal() && c.Project == "":
		return askCredential(ctx, out, store, creds, c)
	case backend.UsesProject:
		return c, nil
	case opts.stdin:
		c.Key, err = out.ReadInput(ctx, maxKeyInput)
		return c, err
	}
	return c, exit.Usagef("there is no terminal to ask on; pipe the key in and pass --stdin")
}

// askCredential asks on the terminal for what c's backend needs. A key is masked.
func askCredential(ctx context.Context, out *printer, store *config.Store, creds *credentials.Store, c call.Credential) (call.Credential, error) {
	key := huh.NewInput().EchoMode(huh.EchoModePassword).Value(&c.Key).Validate(func(text string) error {
		_, err := config.CleanKey(text)
		return err
	})
	setting := func(name string, value *string) *huh.Input {
		return huh.NewInput().Value(value).Validate(func(text string) error {
			_, err := store.Check(name, text)
			return err
		})
	}
	var fields []huh.Field
	if backend := c.Backend.Descriptor(); backend.UsesProject {
		c = creds.WithProjectDefaults(c)
		fields = append(fields,
			setting(config.KeyVertexProject, &c.Project).Title("Google Cloud project id"),
			setting(config.KeyVertexLocation, &c.Location).Title("Location"),
			huh.NewInput().Value(&c.File).Title("Credentials file").
				Description("Leave it empty after `gcloud auth application-default login`."),
		)
	} else {
		fields = append(fields, key.Title(backend.CredentialName).Description("Get one at "+backend.KeyPage))
	}
	err := out.Ask(ctx, fields...) // fills c, so it comes first
	return c, err
}

func printSignIn(out *printer, store *config.Store, home string, result *credentials.Result) {
	switch result.StoredIn {
	case "":
		out.Printf("The %s credential works. Nothing was stored.", result.Backend)
	case secrets.InKeyring:
		out.Printf("The %s key works, and is stored in the keyring.", result.Backend)
	case secrets.InFile:
		out.Printf("The %s key works, and is stored in an encrypted file under %s.", result.Backend, home)
	default:
		out.Printf("The %s credential works, and is stored in %s.", result.Backend, store.Path())
	}
	out.Warn(result.Warnings)
}

// projectBackend is the backend that --project, --location and --credentials are for.
func projectBackend() providers.Descriptor {
	all := providers.Descriptors()
	return all[slices.IndexFunc(all, func(d providers.Descriptor) bool { return d.UsesProject })]
}

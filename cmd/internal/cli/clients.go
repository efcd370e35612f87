package cli

import (
	"context"
	"slices"
	"strings"

	"charm.land/huh/v2"
	"github.com/spf13/cobra"

	"github.com/gemdeck/gemdeck/cmd/internal/clients"
	"github.com/gemdeck/gemdeck/cmd/internal/exit"
	"github.com/gemdeck/gemdeck/cmd/internal/setup"
)

// clientOptions are the flags that setup and remove share.
type clientOptions struct {
	ids         []string
	scope       string
	yes, dryRun bool
}

func addClientFlags(cmd *cobra.Command, opts *clientOptions) {
	flags := cmd.Flags()
	flags.StringSliceVar(&opts.ids, "client", nil, "only these clients: "+strings.Join(clients.IDs(), ", "))
	flags.StringVar(&opts.scope, "scope", string(clients.User), "user, or project for the current folder alone")
	flags.BoolVarP(&opts.yes, "yes", "y", false, "do not ask")
	flags.BoolVar(&opts.dryRun, "dry-run", false, "say what would change, and change nothing")
	completeFlag(cmd, "client", clients.IDs()...)
	completeFlag(cmd, "scope", clients.User, clients.Project)
}

// parse returns the clients named, if any, and the scope.
func (opts clientOptions) parse() ([]clients.Client, clients.Scope, error) {
	scope := clients.Scope(strings.ToLower(strings.TrimSpace(opts.scope)))
	if scope != clients.User && scope != clients.Project {
		return nil, "", exit.Usagef("--scope must be user or project, not %q", opts.scope)
	}
	var named []clients.Client
	for _, id := range opts.ids {
		c, err := clients.Find(id)
		if err != nil {
			return nil, "", exit.Usagef("%v", err)
		}
		if !c.Has(scope) {
			return nil, "", exit.Usagef("%s has no project settings: use --scope user", c.Name)
		}
		named = append(named, c)
	}
	return named, scope, nil
}

// asks reports whether the command is to put questions to the user.
func (opts clientOptions) asks() bool { return !opts.yes && !opts.dryRun }

// pickClients lets the user choose among the clients offered.
func pickClients(ctx context.Context, out *printer, title string, offered []clients.Client, ticked func(clients.Client) bool) ([]clients.Client, error) {
	var ids []string
	if err := out.Ask(ctx, clientPicker(title, offered, ticked).Value(&ids)); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(slices.Clone(offered), func(c clients.Client) bool { return !slices.Contains(ids, c.ID) }), nil
}

func clientPicker(title string, offered []clients.Client, ticked func(clients.Client) bool) *huh.MultiSelect[string] {
	var options []huh.Option[string]
	for _, c := range offered {
		options = append(options, huh.NewOption(c.Name, c.ID).Selected(ticked(c)))
	}
	// Left to itself, Huh takes the title's line from the list and hides the last client.
	return huh.NewMultiSelect[string]().Title(title).Height(1 + len(options)).Filterable(false).Options(options...)
}

// printEdits tells of each edit, and reports whether any file changed. The verbs tell what is and would be done.
func printEdits(out *printer, edits []setup.Edit, dryRun bool, did, would string) (changed bool, failure error) {
	for _, edit := range edits {
		name := edit.Client.Name
		switch {
		case edit.Err != nil:
			out.Notef("%s: left alone: %v\n  Put that right, then run this again.", name, edit.Err)
			failure = exit.Reported(exit.Failure)
			continue
		case edit.Path == "":
			out.Printf("%s: not registered", name)
		case !edit.Needed:
			out.Printf("%s: already %s %s", name, did, edit.Path)
		case dryRun:
			out.Printf("%s: %s %s", name, would, edit.Path)
		default:
			changed = true
			out.Printf("%s: %s %s", name, did, edit.Path)
		}
		if edit.Backup != "" {
			out.Printf("  backup: %s", edit.Backup)
		}
		if edit.Disabled {
			out.Notef("  The entry is switched off there: switch it on in %s to use it.", name)
		}
	}
	return changed, failure
}

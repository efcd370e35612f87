package cli

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"charm.land/huh/v2"
	"github.com/spf13/cobra"

	"github.com/gemdeck/gemdeck/cmd/internal/clients"
	"github.com/gemdeck/gemdeck/cmd/internal/exit"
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

func (a *app) host() (clients.Host, error) {
	h := clients.Host{OS: runtime.GOOS, Environ: os.Environ(), Backups: filepath.Join(a.home, "backups")}
	var err error
	if h.Home, err = os.UserHomeDir(); err == nil {
		h.Project, err = os.Getwd()
	}
	if err != nil {
		return h, fmt.Errorf("cannot look for MCP clients: %w", err)
	}
	return h, nil
}

// launch returns how a client starts this program, with this home.
func (a *app) launch() (clients.Launch, error) {
	path, err := os.Executable()
	if err != nil {
		return clients.Launch{}, fmt.Errorf("cannot tell where gemdeck is installed: %w", err)
	}
	if strings.Contains(path, string(filepath.Separator)+"go-build") {
		return clients.Launch{}, exit.Usagef("`go run` leaves no program for a client to start: run `go install ./cmd/gemdeck`, then `gemdeck setup`")
	}
	// A link on PATH survives an upgrade that replaces its target.
	if link, err := exec.LookPath("gemdeck"); err == nil && filepath.IsAbs(link) && isThisProgram(link) {
		path = link
	}
	launch := clients.Launch{Command: path, Args: []string{"serve"}}
	// Clients strip variables, and a second home would be a second budget.
	if a.getenv("GEMDECK_HOME") != "" {
		launch.Env = map[string]string{"GEMDECK_HOME": a.home}
	}
	return launch, nil
}

func isThisProgram(path string) bool {
	self, _ := os.Executable() // without it, the next step fails
	mine, err := os.Stat(self)
	theirs, theirErr := os.Stat(path)
	return err == nil && theirErr == nil && os.SameFile(mine, theirs)
}

// pickClients lets the user choose among the clients offered.
func (a *app) pickClients(ctx context.Context, title string, offered []clients.Client, ticked func(clients.Client) bool) ([]clients.Client, error) {
	var ids []string
	if err := a.Ask(ctx, clientPicker(title, offered, ticked).Value(&ids)); err != nil {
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

// editClients carries out each client's plan, going on past a failure, and
// reports whether any file changed. The verbs tell what is and would be done.
func (a *app) editClients(chosen []clients.Client, dryRun bool, did, would string, plan func(clients.Client) ([]clients.Change, error)) (changed bool, failure error) {
	fail := func(c clients.Client, err error) {
		a.Notef("%s: left alone: %v\n  Put that right, then run this again.", c.Name, err)
		failure = exit.Reported(exit.Failure)
	}
	for _, c := range chosen {
		changes, err := plan(c)
		if err != nil {
			fail(c, err)
		} else if len(changes) == 0 {
			a.Printf("%s: not registered", c.Name)
		}
		for _, change := range changes {
			switch {
			case !change.Needed():
				a.Printf("%s: already %s %s", c.Name, did, change.Path)
			case dryRun:
				a.Printf("%s: %s %s", c.Name, would, change.Path)
			default:
				backup, err := change.Apply()
				if err != nil {
					fail(c, err)
					continue
				}
				changed = true
				a.Printf("%s: %s %s", c.Name, did, change.Path)
				if backup != "" {
					a.Printf("  backup: %s", backup)
				}
			}
			if change.Disabled {
				a.Notef("  The entry is switched off there: switch it on in %s to use it.", c.Name)
			}
		}
	}
	return changed, failure
}

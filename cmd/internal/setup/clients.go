package setup

import (
	"slices"

	"github.com/gemdeck/gemdeck/cmd/internal/clients"
)

// defaultClient's entry has the shape that most other clients read.
const defaultClient = "claude-desktop"

// Supported lists the clients that have settings at scope.
func Supported(scope clients.Scope) []clients.Client {
	return slices.DeleteFunc(clients.All(), func(c clients.Client) bool { return !c.Has(scope) })
}

// Installed lists those of the [Supported] clients that are on the host.
func Installed(host clients.Host, scope clients.Scope) []clients.Client {
	return slices.DeleteFunc(Supported(scope), func(c clients.Client) bool { return !host.Installed(c) })
}

// Registered lists the clients that have gemdeck in their settings at scope.
func Registered(host clients.Host, scope clients.Scope) []clients.Client {
	registrations := host.Registrations()
	return slices.DeleteFunc(clients.All(), func(c clients.Client) bool {
		return !slices.ContainsFunc(registrations, func(r clients.Registration) bool { return r.Client.ID == c.ID && r.Scope == scope })
	})
}

// Entries returns each client's entry as text to paste, or one that suits most when there is no client.
func Entries(chosen []clients.Client, launch clients.Launch) ([]string, error) {
	if len(chosen) == 0 {
		c, err := clients.Find(defaultClient)
		if err != nil {
			return nil, err
		}
		chosen = append(chosen, c)
	}
	var entries []string
	for _, c := range chosen {
		entry, err := c.Entry(launch)
		if err != nil {
			return nil, err
		}
		entries = append(entries, entry)
	}
	return entries, nil
}

// An Edit tells what became of one file of a client. Path is empty when the client had none to change.
type Edit struct {
	Client clients.Client
	Path   string
	// Needed is set when the file was not yet as wanted.
	Needed bool
	// Disabled is set when the client has gemdeck's entry switched off.
	Disabled bool
	// Backup is the copy of the file as it was, if one was made.
	Backup string
	Err    error
}

// Register puts gemdeck in each client's settings, going on past a failure. A dry run writes nothing.
func Register(host clients.Host, chosen []clients.Client, scope clients.Scope, launch clients.Launch, dryRun bool) []Edit {
	return apply(chosen, dryRun, func(c clients.Client) ([]clients.Change, error) { return host.Register(c, scope, launch) })
}

// Remove undoes [Register].
func Remove(host clients.Host, chosen []clients.Client, scope clients.Scope, dryRun bool) []Edit {
	return apply(chosen, dryRun, func(c clients.Client) ([]clients.Change, error) { return host.Remove(c, scope) })
}

func apply(chosen []clients.Client, dryRun bool, plan func(clients.Client) ([]clients.Change, error)) (edits []Edit) {
	for _, c := range chosen {
		changes, err := plan(c)
		if err != nil || len(changes) == 0 {
			edits = append(edits, Edit{Client: c, Err: err})
		}
		for _, change := range changes {
			edit := Edit{Client: c, Path: change.Path, Needed: change.Needed(), Disabled: change.Disabled}
			if edit.Needed && !dryRun {
				edit.Backup, edit.Err = change.Apply()
			}
			edits = append(edits, edit)
		}
	}
	return edits
}

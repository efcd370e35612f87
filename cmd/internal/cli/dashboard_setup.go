package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gemdeck/gemdeck/cmd/internal/clients"
	"github.com/gemdeck/gemdeck/cmd/internal/setup"
	"github.com/gemdeck/gemdeck/tui"
)

// dashboardSetup presents setup's steps as a [tui.Setup].
type dashboardSetup struct {
	setup.Steps
	home   string
	getenv func(string) string
}

func (s dashboardSetup) NextQuestion() (next *tui.Question, err error) {
	questions, err := s.Questions()
	if i := slices.IndexFunc(questions, func(q setup.Question) bool { return q.Stored == "" }); i >= 0 {
		q := questions[i]
		next = &tui.Question{Key: q.Key, Title: q.Title, Help: q.Help, Proposal: q.Proposal, Yes: q.Yes}
	}
	return next, err
}

func (s dashboardSetup) Clients() (list []tui.Client, err error) {
	host, err := setup.Host(s.home)
	if err != nil {
		return nil, err
	}
	for _, c := range setup.Supported(clients.User) {
		list = append(list, tui.Client{ID: c.ID, Name: c.Name, Installed: host.Installed(c)})
	}
	return list, nil
}

func (s dashboardSetup) Register(ids []string) (string, error) {
	host, hostErr := setup.Host(s.home)
	launch, launchErr := setup.Launch(s.home, s.getenv)
	if err := errors.Join(hostErr, launchErr); err != nil {
		return "", err
	}
	chosen := slices.DeleteFunc(setup.Supported(clients.User), func(c clients.Client) bool { return !slices.Contains(ids, c.ID) })
	var names []string
	var failures []error
	for _, edit := range setup.Register(host, chosen, clients.User, launch, false) {
		switch {
		case edit.Err != nil:
			failures = append(failures, fmt.Errorf("%s was left alone: %w", edit.Client.Name, edit.Err))
		case edit.Disabled:
			names = append(names, edit.Client.Name+" (where its entry is switched off)")
		default:
			names = append(names, edit.Client.Name)
		}
	}
	return "Registered with " + strings.Join(slices.Compact(names), ", ") + ". Restart your agent and ask it for a picture.", errors.Join(failures...)
}

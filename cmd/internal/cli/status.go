package cli

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/gemdeck/gemdeck/cmd/internal/clients"
	"github.com/gemdeck/gemdeck/cmd/internal/doctor"
	"github.com/gemdeck/gemdeck/cmd/internal/setup"
	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/engine"
)

// statusReport is get_status's result, and what only the owner needs to know.
type statusReport struct {
	*engine.Status
	Version string         `json:"version"`
	Home    string         `json:"home"`
	Clients []clientStatus `json:"clients"`
}

// clientStatus is a registration, or an installed client that has none. It
// leaves out arguments and variables, where a user may have put a key.
type clientStatus struct {
	Client     string        `json:"client"`
	Registered bool          `json:"registered"`
	Scope      clients.Scope `json:"scope,omitempty"`
	Path       string        `json:"path,omitempty"`
	Command    string        `json:"command,omitempty"`
	Disabled   bool          `json:"disabled,omitempty"`
	Problem    string        `json:"problem,omitempty"`
}

func newStatusCommand(out *printer, eng engineFunc, home, version string) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Show the credentials, defaults, budget and registered clients",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return showStatus(cmd.Context(), out, eng, home, version) },
	}
	out.addJSONFlag(cmd)
	return cmd
}

func showStatus(ctx context.Context, out *printer, eng engineFunc, home, version string) error {
	status, err := eng().GetStatus(ctx, engine.GetStatusRequest{})
	if err != nil {
		return err
	}
	host, err := setup.Host(home)
	if err != nil {
		status.Warnings = append(status.Warnings, err.Error())
	}
	report := statusReport{Status: status, Version: version, Home: home, Clients: []clientStatus{}}
	if err == nil {
		report.Clients = clientStatuses(host)
	}
	out.show(report, func() {
		out.PrintTable(report.rows())
		out.Warn(status.Warnings)
	})
	return nil
}

func clientStatuses(host clients.Host) []clientStatus {
	statuses, listed := []clientStatus{}, map[string]bool{}
	for _, r := range host.Registrations() {
		status := clientStatus{Client: r.Client.ID, Registered: r.Err == nil, Scope: r.Scope, Path: r.Path, Command: r.Command, Disabled: r.Disabled}
		if r.Err != nil {
			status.Problem = r.Err.Error()
		}
		statuses, listed[r.Client.ID] = append(statuses, status), true
	}
	for _, c := range clients.All() {
		if !listed[c.ID] && host.Installed(c) {
			statuses = append(statuses, clientStatus{Client: c.ID})
		}
	}
	return statuses
}

func (r statusReport) rows() [][]string {
	var rows [][]string
	section := func(title string, lines ...[]string) {
		for _, line := range lines {
			rows, title = append(rows, append([]string{title}, line...)), ""
		}
	}
	var credentials, models, registered [][]string
	for _, backend := range providers.Backends() {
		about, name := r.Credentials[backend], string(backend)
		if backend == r.Backend {
			name += " (default)"
		}
		text := cmp.Or(about.Problem, "none")
		if about.Configured {
			text = "from " + about.Source
		}
		credentials = append(credentials, []string{name, text})
	}
	for _, task := range call.Tasks() {
		models = append(models, []string{string(task), fmt.Sprintf("%s (%s)", r.Defaults[task].Model, r.Defaults[task].Source)})
	}
	for _, c := range r.Clients {
		registered = append(registered, []string{c.Client, c.summary()})
	}
	if len(registered) == 0 {
		registered = [][]string{{"none", "run `gemdeck setup`"}}
	}
	section("Credentials", credentials...)
	section("Models", models...)
	section("Budget", []string{"today", doctor.SummarizeBudget(r.Budget)})
	section("Folders", []string{"home", r.Home}, []string{"outputs", r.OutputDir})
	section("Clients", registered...)
	return rows
}

func (c clientStatus) summary() string {
	switch {
	case c.Problem != "":
		return c.Problem
	case !c.Registered:
		return "not registered; run `gemdeck setup --client " + c.Client + "`"
	case c.Disabled:
		return fmt.Sprintf("%s (%s, switched off)", c.Path, c.Scope)
	}
	return fmt.Sprintf("%s (%s)", c.Path, c.Scope)
}

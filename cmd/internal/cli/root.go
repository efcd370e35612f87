package cli

import (
	"github.com/spf13/cobra"

	"github.com/gemdeck/gemdeck/cmd/internal/doctor"
)

func newRootCommand(out *printer, proc process, w *wiring) *cobra.Command {
	root := &cobra.Command{
		Use:   "gemdeck",
		Short: "Gemini's models for coding agents, within your limits",
		Long: "gemdeck lets coding agents see, hear and create through Gemini, while you watch and cap the bill.\n" +
			"On a terminal, gemdeck alone opens the dashboard.",
		Version:       proc.version,
		SilenceErrors: true,
		SilenceUsage:  true,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if !canShowDashboard(out, proc.getenv) {
				return cmd.Help()
			}
			return runDashboard(cmd.Context(), out, proc, w)
		},
	}
	root.SetIn(out.In)
	root.SetOut(out.Out)
	root.SetErr(out.Err)

	eng := w.engine
	newDoctor := func() *doctor.Doctor {
		return &doctor.Doctor{Home: w.home, Settings: w.settings, Credentials: w.credentials, Engine: eng(), Getenv: proc.getenv, Now: proc.now}
	}
	addGroup(root, "Make and understand:", append(newToolCommands(out, eng, proc), newJobsCommand(out, eng, proc.now), newHistoryCommand(out, eng, proc))...)
	addGroup(root, "Watch the spending:",
		newStatsCommand(out, eng),
		newBudgetCommand(out, eng, w.settings, proc.now),
		newUsagePageCommand(out, eng, w.settings, w.home),
		newDemoCommand(out, proc),
		newModelsCommand(out, eng, w.settings),
	)
	addGroup(root, "Serve and set up:",
		newSetupCommand(out, w.setupSteps(), w.home, proc.getenv),
		newStatusCommand(out, eng, w.home, proc.version),
		newDoctorCommand(out, newDoctor),
		newRemoveCommand(out, w.home),
		newServeCommand(out, eng, w.settings, w.home, proc),
		newLoginCommand(out, w.settings, w.credentials, w.home),
		newLogoutCommand(out, w.credentials),
		newConfigCommand(out, eng, w.settings),
		newTokenCommand(out, w.home),
		newPruneCommand(out, eng),
	)
	return root
}

func addGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title})
	for _, command := range commands {
		command.GroupID = title
		root.AddCommand(command)
	}
}

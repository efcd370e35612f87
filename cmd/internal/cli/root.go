package cli

import (
	"github.com/spf13/cobra"
)

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "gemdeck",
		Short: "Gemini's models for coding agents, within a daily budget",
		Long: "gemdeck lets coding agents see, hear and create through Gemini, while you watch and cap the bill.\n" +
			"On a terminal, gemdeck alone opens the dashboard.",
		Version:           a.version,
		SilenceErrors:     true,
		SilenceUsage:      true,
		PersistentPreRunE: func(*cobra.Command, []string) error { return a.wire() },
		RunE:              a.runRoot,
	}
	root.SetIn(a.In)
	root.SetOut(a.Out)
	root.SetErr(a.Err)

	out, eng := a.printer, a.running.Load
	addGroup(root, "Make and understand:",
		newGenerateCommand(out, eng),
		newImageCommand(out, eng),
		newAnalyzeCommand(out, eng),
		newTextCommand(out, eng),
		newSpeakCommand(out, eng),
		newVideoCommand(out, eng),
		a.jobsCommand(),
	)
	addGroup(root, "Watch the spending:",
		a.statsCommand(),
		a.budgetCommand(),
		a.usagePageCommand(),
		a.demoCommand(),
		a.modelsCommand(),
	)
	addGroup(root, "Serve and set up:",
		a.setupCommand(),
		a.statusCommand(),
		a.doctorCommand(),
		a.removeCommand(),
		a.serveCommand(),
		a.loginCommand(),
		a.logoutCommand(),
		a.configCommand(),
		a.tokenCommand(),
		a.pruneCommand(),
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

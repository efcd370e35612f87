package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/engine"
	"github.com/gemdeck/gemdeck/server/tools"
)

// cliClient names the command line in the ledger.
const cliClient = "cli"

// newToolCommands returns the commands that the tool table declares.
func newToolCommands(out *printer, eng engineFunc) []*cobra.Command {
	image := &cobra.Command{
		Use:   "image",
		Short: "Edit and convert images on this computer, for free",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	out.addJSONFlag(image)
	commands := []*cobra.Command{image}
	for _, tool := range tools.WithCommands() {
		if cmd := newToolCommand(out, eng, tool); tool.Command.Parent == image.Name() {
			image.AddCommand(cmd)
		} else {
			out.addJSONFlag(cmd)
			commands = append(commands, cmd)
		}
	}
	return commands
}

func newToolCommand(out *printer, eng engineFunc, tool tools.Tool) *cobra.Command {
	least, takesMore := tool.Operands()
	cmd := &cobra.Command{
		Use: tool.Command.Use, Short: tool.Command.Short, Long: tool.Command.Long, Example: tool.Command.Example,
		Args: cobra.ExactArgs(least),
	}
	if takesMore {
		cmd.Args = cobra.MinimumNArgs(least)
	}
	parse := addToolFlags(cmd, out, tool)
	if cmd.Flags().Lookup("model") != nil {
		_ = cmd.RegisterFlagCompletionFunc("model", completeModel(eng))
	}
	cmd.RunE = func(cmd *cobra.Command, operands []string) error {
		parsed, err := parse(operands)
		if err != nil {
			return err
		}
		result, err := runCall(cmd.Context(), out, eng(), parsed)
		if err != nil {
			return err
		}
		return out.showResult(result)
	}
	return cmd
}

// runCall runs a tool as the command line, with a spinner when stderr is a terminal.
func runCall(ctx context.Context, out *printer, e *engine.Engine, parsed tools.Call) (any, error) {
	progress, stop := out.Spin()
	defer stop()
	return parsed.Run(ctx, e, call.Caller{Client: cliClient, Progress: progress})
}

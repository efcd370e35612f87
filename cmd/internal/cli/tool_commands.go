package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/gemdeck/gemdeck/cmd/internal/exit"
	"github.com/gemdeck/gemdeck/server/detach"
	"github.com/gemdeck/gemdeck/server/engine"
	"github.com/gemdeck/gemdeck/server/tools"
)

// cliClient names the command line in the ledger.
const cliClient = "cli"

// newToolCommands returns the commands that the tool table declares.
func newToolCommands(out *printer, eng engineFunc, proc process) []*cobra.Command {
	image := &cobra.Command{
		Use:   "image",
		Short: "Edit and convert images on this computer, for free",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	out.addJSONFlag(image)
	commands := []*cobra.Command{image}
	for _, tool := range tools.WithCommands() {
		if cmd := newToolCommand(out, eng, proc, tool); tool.Command.Parent == image.Name() {
			image.AddCommand(cmd)
		} else {
			out.addJSONFlag(cmd)
			commands = append(commands, cmd)
		}
	}
	return commands
}

func newToolCommand(out *printer, eng engineFunc, proc process, tool tools.Tool) *cobra.Command {
	least, takesMore := tool.Operands()
	cmd := &cobra.Command{
		Use: tool.Command.Use, Short: tool.Command.Short, Long: tool.Command.Long, Example: tool.Command.Example,
		Args: cobra.ExactArgs(least),
	}
	if takesMore {
		cmd.Args = cobra.MinimumNArgs(least)
	}
	flags := addToolFlags(cmd, tool)
	isPaid := cmd.Flags().Lookup("model") != nil
	if isPaid {
		_ = cmd.RegisterFlagCompletionFunc("model", completeModel(eng))
	}
	cmd.RunE = func(cmd *cobra.Command, operands []string) error {
		line := tools.Line{Flags: flags, Operands: operands, IsPiped: out.InIsRedirected()}
		if proc.isCopy {
			return runAsCopy(cmd.Context(), out, func(ctx context.Context, stdin string) error {
				line.IsPiped, line.ReadStdin = true, func(bool) (string, error) { return stdin, nil }
				parsed, err := tool.ParseLine(line)
				if err != nil {
					return err
				}
				return runCall(ctx, out, eng(), parsed)
			})
		}
		var stdin string
		line.ReadStdin = func(asked bool) (_ string, err error) {
			stdin, err = readPrompt(cmd.Context(), out, asked)
			return stdin, err
		}
		parsed, err := tool.ParseLine(line)
		if err != nil {
			return err
		}
		if isPaid && !cmd.Flags().Changed("dry-run") && mayDetach(out, proc.args) {
			if process, err := detach.Start(proc.args); err == nil {
				return followCopy(cmd.Context(), out, process, stdin)
			}
		}
		return runCall(cmd.Context(), out, eng(), parsed)
	}
	return cmd
}

func readPrompt(ctx context.Context, out *printer, asked bool) (string, error) {
	if !asked && out.InIsTerminal() {
		return "", exit.Usagef("give the prompt as an argument, or pipe it in")
	}
	return out.ReadInput(ctx, engine.MaxPromptBytes+1)
}

// runCall runs a tool as the command line, with a spinner when stderr is a terminal, and shows its result.
func runCall(ctx context.Context, out *printer, e *engine.Engine, parsed tools.Call) error {
	by, stop := shellCaller(out, e)
	result, err := parsed.Run(ctx, e, by)
	stop()
	if err != nil {
		return err
	}
	return out.showResult(result)
}

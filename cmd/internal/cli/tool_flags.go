package cli

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gemdeck/gemdeck/cmd/internal/exit"
	"github.com/gemdeck/gemdeck/server/engine"
)

func addModelFlags(cmd *cobra.Command, out *printer, eng engineFunc, opts *engine.ModelOptions) {
	flags := cmd.Flags()
	flags.StringVarP(&opts.Model, "model", "m", "", "model id; gemdeck models lists them")
	flags.StringVar(&opts.Backend, "backend", "", "gemini, vertex or openrouter")
	flags.BoolVar(&opts.ConfirmPaid, "confirm-paid", false, "accept the price of a premium model")
	flags.BoolVar(&opts.DryRun, "dry-run", false, "check and price the call, and send nothing")
	completeFlag(cmd, "backend", engine.Backends()...)
	_ = cmd.RegisterFlagCompletionFunc("model", completeModel(eng))
	out.addJSONFlag(cmd)
}

func addOutputFlags(cmd *cobra.Command, opts *engine.OutputOptions) {
	flags := cmd.Flags()
	flags.StringVarP(&opts.OutputPath, "out", "o", "", "file to write, whose extension decides the format, or a folder")
	flags.IntVar(&opts.Quality, "quality", 0, "1 to 100, for lossy formats")
	opts.Overwrite = addOverwriteFlag(cmd)
}

func addOverwriteFlag(cmd *cobra.Command) *bool {
	return cmd.Flags().Bool("overwrite", true, "replace a media file that is there, keeping a copy")
}

func addSchemaFlag(cmd *cobra.Command, schema *json.RawMessage) {
	cmd.Flags().Func("json-schema", "JSON Schema that the answer must follow, as `JSON` text", func(value string) error {
		*schema = json.RawMessage(value)
		return nil
	})
}

// promptFrom joins the arguments, or reads stdin when there are none or just "-".
func promptFrom(ctx context.Context, out *printer, args []string) (string, error) {
	if len(args) > 1 || len(args) == 1 && args[0] != "-" {
		return strings.Join(args, " "), nil
	}
	if len(args) == 0 && out.InIsTerminal() {
		return "", exit.Usagef("give the prompt as an argument, or pipe it in")
	}
	return out.ReadInput(ctx, engine.MaxPromptBytes+1)
}

// cliClient names the command line in the ledger.
const cliClient = "cli"

// callEngine runs an operation as the command line, with a spinner when stderr is a terminal.
func callEngine[Request, Result any](ctx context.Context, out *printer, operation func(context.Context, engine.Caller, Request) (Result, error), req Request) (Result, error) {
	progress, stop := out.Spin()
	defer stop()
	return operation(ctx, engine.Caller{Client: cliClient, Progress: progress}, req)
}

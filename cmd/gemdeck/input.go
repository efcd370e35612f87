package main

import (
	"context"
	"encoding/json"
	"io"
	"os"
	"strings"

	"charm.land/huh/v2"
	"github.com/spf13/cobra"

	"github.com/gemdeck/gemdeck/server/engine"
)

// promptFrom joins the arguments, or reads stdin when there are none or just "-".
func (a *app) promptFrom(ctx context.Context, args []string) (string, error) {
	if len(args) > 1 || len(args) == 1 && args[0] != "-" {
		return strings.Join(args, " "), nil
	}
	if len(args) == 0 && isTerminal(a.stdin) {
		return "", usageErrorf("give the prompt as an argument, or pipe it in")
	}
	// Closing a blocked stdin does not wake its reader, so Ctrl-C leaves this one behind.
	var prompt []byte
	read := make(chan error, 1)
	go func() {
		var err error
		prompt, err = io.ReadAll(io.LimitReader(a.stdin, engine.MaxPromptBytes+1))
		read <- err
	}()
	select {
	case err := <-read:
		return string(prompt), err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

// isRedirected reports whether a shell's | or < feeds the stream. Node gives each child a socket that may never close.
func isRedirected(stream any) bool {
	f, ok := stream.(*os.File)
	if !ok {
		return false
	}
	info, err := f.Stat()
	return err == nil && info.Mode().Type()&^os.ModeNamedPipe == 0
}

// confirm asks a yes-or-no question, unless --yes has answered it.
func (a *app) confirm(ctx context.Context, question string, yes bool) (bool, error) {
	if yes {
		return true, nil
	}
	if !isTerminal(a.stdin) {
		return false, errNoTerminal()
	}
	err := a.ask(ctx, huh.NewConfirm().Title(question).Value(&yes))
	return yes && err == nil, err
}

// ask puts questions on the terminal. Leaving them unanswered cancels the command.
func (a *app) ask(ctx context.Context, fields ...huh.Field) error {
	if huh.NewForm(huh.NewGroup(fields...)).WithInput(a.stdin).WithOutput(a.stderr).RunWithContext(ctx) != nil {
		return &engine.Error{Code: engine.Cancelled, Message: "cancelled"}
	}
	return nil
}

func errNoTerminal() error {
	return usageErrorf("there is no terminal to ask on; pass --yes to go ahead")
}

func (a *app) addJSONFlag(cmd *cobra.Command) {
	cmd.PersistentFlags().BoolVar(&a.json, "json", false, "print the result as JSON, as the MCP tool would")
}

func (a *app) addModelFlags(cmd *cobra.Command, opts *engine.ModelOptions) {
	flags := cmd.Flags()
	flags.StringVarP(&opts.Model, "model", "m", "", "model id; gemdeck models lists them")
	flags.StringVar(&opts.Backend, "backend", "", "gemini, vertex or openrouter")
	flags.BoolVar(&opts.ConfirmPaid, "confirm-paid", false, "accept the price of a premium model")
	flags.BoolVar(&opts.DryRun, "dry-run", false, "check and price the call, and send nothing")
	completeFlag(cmd, "backend", engine.Backends()...)
	_ = cmd.RegisterFlagCompletionFunc("model", a.completeModel)
	a.addJSONFlag(cmd)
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

func completeFlag[T ~string](cmd *cobra.Command, flag string, choices ...T) {
	_ = cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(stringsOf(choices), cobra.ShellCompDirectiveNoFileComp))
}

func stringsOf[T ~string](values []T) []string {
	out := make([]string, len(values))
	for i, value := range values {
		out[i] = string(value)
	}
	return out
}

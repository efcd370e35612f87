package cli

import (
	"github.com/spf13/cobra"

	"github.com/gemdeck/gemdeck/server/engine"
)

func newTextCommand(out *printer, eng engineFunc) *cobra.Command {
	var req engine.GenerateTextRequest
	var temperature float64
	cmd := &cobra.Command{
		Use:   "text [PROMPT]",
		Short: "Ask a model for text",
		Long:  "Ask a model for text. Whatever is piped in follows PROMPT, or is the prompt.",
		Example: `  gemdeck text "Name three uses for a brick"
  git diff | gemdeck text "Write a commit message for this diff"`,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if req.Prompt, err = promptFrom(cmd.Context(), out, args); err != nil {
				return err
			}
			if len(args) > 0 && out.InIsRedirected() {
				piped, err := promptFrom(cmd.Context(), out, nil)
				if err != nil {
					return err
				} else if piped != "" {
					req.Prompt += "\n\n" + piped
				}
			}
			if cmd.Flags().Changed("temperature") {
				req.Temperature = &temperature
			}
			result, err := callEngine(cmd.Context(), out, eng().GenerateText, req)
			if err == nil {
				out.showText(result)
			}
			return err
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&req.System, "system", "", "system instruction")
	flags.Float64Var(&temperature, "temperature", 1, "0 to 2")
	flags.IntVar(&req.MaxOutputTokens, "max-output-tokens", 0, "longest answer, thinking included (default 8192)")
	flags.BoolVar(&req.Grounding, "grounding", false, "let the model search the web, at extra cost")
	addSchemaFlag(cmd, &req.JSONSchema)
	addModelFlags(cmd, out, eng, &req.ModelOptions)
	return cmd
}

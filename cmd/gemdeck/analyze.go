package main

import (
	"github.com/spf13/cobra"

	"github.com/gemdeck/gemdeck/server/engine"
)

func (a *app) analyzeCommand() *cobra.Command {
	var req engine.AnalyzeImageRequest
	cmd := &cobra.Command{
		Use:     "analyze FILE...",
		Short:   "Describe images, or answer a question about them",
		Example: `  gemdeck analyze before.png after.png --prompt "What changed?"`,
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			req.Images = args
			if req.Prompt == "-" {
				if req.Prompt, err = a.promptFrom(cmd.Context(), []string{"-"}); err != nil {
					return err
				}
			}
			result, err := callEngine(cmd.Context(), a, a.engine.AnalyzeImage, req)
			if err == nil {
				a.showText(result)
			}
			return err
		},
	}
	cmd.Flags().StringVarP(&req.Prompt, "prompt", "p", "", "what to ask; - reads it from stdin")
	addSchemaFlag(cmd, &req.JSONSchema)
	a.addModelFlags(cmd, &req.ModelOptions)
	return cmd
}

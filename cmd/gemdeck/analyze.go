package main

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gemdeck/gemdeck/server/engine"
)

func (a *app) analyzeCommand() *cobra.Command {
	var req engine.AnalyzeMediaRequest
	cmd := &cobra.Command{
		Use:   "analyze FILE...",
		Short: "Describe or transcribe images, sound, a video or a PDF",
		Long: "Ask about one sound, video, PDF or YouTube link, or about up to 10 images. The content decides which it is.\n" +
			"Without --prompt you get a transcript, a list of scenes, a summary or a description.",
		Example: `  gemdeck analyze meeting.m4a > transcript.txt
  gemdeck analyze demo.mp4 --start 1:30 --end 2:00 --prompt "What goes wrong?"
  gemdeck analyze before.png after.png --prompt "What changed?"`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if req.Prompt == "-" {
				if req.Prompt, err = a.promptFrom(cmd.Context(), []string{"-"}); err != nil {
					return err
				}
			}
			result, err := a.analyze(cmd.Context(), args, req)
			if err == nil {
				a.showText(result)
			}
			return err
		},
	}
	flags := cmd.Flags()
	flags.StringVarP(&req.Prompt, "prompt", "p", "", "what to ask; - reads it from stdin")
	flags.StringVar(&req.Start, "start", "", "where in a video to start, as seconds or `MM:SS`")
	flags.StringVar(&req.End, "end", "", "where in a video to end, as seconds or `MM:SS`")
	addSchemaFlag(cmd, &req.JSONSchema)
	a.addModelFlags(cmd, &req.ModelOptions)
	return cmd
}

func (a *app) analyze(ctx context.Context, files []string, req engine.AnalyzeMediaRequest) (*engine.TextResult, error) {
	switch last := files[len(files)-1]; {
	case len(files) == 1:
		req.File = files[0]
		return callEngine(ctx, a, a.engine.AnalyzeFile, req)
	case req.Prompt == "" && strings.Contains(last, " ") && !strings.ContainsAny(last, `/\`) && len(filepath.Ext(last)) < 2:
		return nil, usageErrorf("%.60q is not a file's name; a question goes in --prompt", last)
	case req.Start != "" || req.End != "":
		return nil, usageErrorf("--start and --end apply to one video, and %d files were given", len(files))
	}
	return callEngine(ctx, a, a.engine.AnalyzeImage,
		engine.AnalyzeImageRequest{Images: files, Prompt: req.Prompt, JSONSchema: req.JSONSchema, ModelOptions: req.ModelOptions})
}

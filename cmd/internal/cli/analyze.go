package cli

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gemdeck/gemdeck/cmd/internal/exit"
	"github.com/gemdeck/gemdeck/server/engine"
)

func newAnalyzeCommand(out *printer, eng engineFunc) *cobra.Command {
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
				if req.Prompt, err = promptFrom(cmd.Context(), out, []string{"-"}); err != nil {
					return err
				}
			}
			result, err := analyze(cmd.Context(), out, eng, args, req)
			if err == nil {
				out.showText(result)
			}
			return err
		},
	}
	flags := cmd.Flags()
	flags.StringVarP(&req.Prompt, "prompt", "p", "", "what to ask; - reads it from stdin")
	flags.StringVar(&req.Start, "start", "", "where in a video to start, as seconds or `MM:SS`")
	flags.StringVar(&req.End, "end", "", "where in a video to end, as seconds or `MM:SS`")
	addSchemaFlag(cmd, &req.JSONSchema)
	addModelFlags(cmd, out, eng, &req.ModelOptions)
	return cmd
}

func analyze(ctx context.Context, out *printer, eng engineFunc, files []string, req engine.AnalyzeMediaRequest) (*engine.TextResult, error) {
	switch last := files[len(files)-1]; {
	case len(files) == 1:
		req.File = files[0]
		return callEngine(ctx, out, eng().AnalyzeFile, req)
	case req.Prompt == "" && strings.Contains(last, " ") && !strings.ContainsAny(last, `/\`) && len(filepath.Ext(last)) < 2:
		return nil, exit.Usagef("%.60q is not a file's name; a question goes in --prompt", last)
	case req.Start != "" || req.End != "":
		return nil, exit.Usagef("--start and --end apply to one video, and %d files were given", len(files))
	}
	return callEngine(ctx, out, eng().AnalyzeImage,
		engine.AnalyzeImageRequest{Images: files, Prompt: req.Prompt, JSONSchema: req.JSONSchema, ModelOptions: req.ModelOptions})
}

package tools

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/engine"
)

// analyzeFiles is the one command of the four analyze tools, with the flags of them all.
func analyzeFiles() Tool {
	params := []param{listOf(path("files", "")).required().operand()}
	for _, tool := range []Tool{analyzeImage(), analyzeAudio(), analyzeVideo(), analyzeDocument()} {
		for _, p := range tool.params {
			if !p.shell.isOperand && p.name != "preview" && !slices.ContainsFunc(params, func(q param) bool { return q.name == p.name }) {
				params = append(params, p)
			}
		}
	}
	params = append(params, boolean("sound_only", "").help("listen to a video without watching it, for a fraction of the tokens"))
	return Tool{
		Name: "analyze",
		Command: Command{
			Use: "analyze FILE...", Short: "Describe or transcribe images, sound, a video or a PDF",
			Long: "Ask about one sound, video, PDF or YouTube link, or about up to 10 images. The content decides which it is.\n" +
				"Without --prompt you get a transcript, a list of scenes, a summary or a description.",
			Example: `  gemdeck analyze meeting.m4a > transcript.txt
  gemdeck analyze demo.mp4 --start 1:30 --end 2:00 --prompt "What goes wrong?"
  gemdeck analyze before.png after.png --prompt "What changed?"
  gemdeck analyze photos --each --prompt "Write alt text" --out alt.csv`,
		},
		params: params,
		action: jobAction(runAnalyzeFiles),
	}
}

type analyzeFilesRequest struct {
	Files []string `json:"files"`
	Each  bool     `json:"each"`
	engine.AnalyzeFileRequest
}

func runAnalyzeFiles(e *engine.Engine, ctx context.Context, by call.Caller, req analyzeFilesRequest) (any, error) { //nolint:revive // shaped like a method
	switch last := req.Files[len(req.Files)-1]; {
	case req.Each:
		return e.AnalyzeEach(ctx, by, engine.AnalyzeEachRequest{Sources: req.Files, AnalyzeFileRequest: req.AnalyzeFileRequest})
	case len(req.Files) == 1:
		req.File = last
		return e.AnalyzeFile(ctx, by, req.AnalyzeFileRequest)
	case req.Prompt == "" && strings.Contains(last, " ") && !strings.ContainsAny(last, `/\`) && len(filepath.Ext(last)) < 2:
		return nil, invalid(fmt.Sprintf("%.60q is not a file's name; a question goes in --prompt", last))
	case req.Start != "" || req.End != "" || req.SoundOnly:
		return nil, invalid(fmt.Sprintf("--start, --end and --sound-only apply to one video, and %d files were given", len(req.Files)))
	}
	return e.AnalyzeImage(ctx, by, req.ForImages(req.Files...))
}

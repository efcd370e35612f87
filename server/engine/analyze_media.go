package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"

	"github.com/gemdeck/gemdeck/providers"
)

// AnalyzeMediaRequest asks a model about one sound, video or PDF.
type AnalyzeMediaRequest struct {
	// File may also be a YouTube link, or on Vertex AI a gs:// address.
	File string `json:"file"`
	// Prompt defaults to asking for a transcript, a list of scenes, or a summary.
	Prompt     string          `json:"prompt"`
	JSONSchema json.RawMessage `json:"json_schema"`
	// Start and End clip a video, in seconds or as MM:SS.
	Start string `json:"start"`
	End   string `json:"end"`
	ModelOptions
}

// analysis is what sets the kinds of media apart.
type analysis struct {
	needs  providers.Capability
	prompt string
}

func analysisOf(kind providers.Modality) analysis {
	switch kind {
	case providers.Audio:
		return analysis{providers.CanAnalyzeAudio,
			"Transcribe this recording word for word, in its own language. Label the speakers if there are several. If nobody speaks, describe the sound."}
	case providers.Video:
		return analysis{providers.CanAnalyzeVideo,
			"List the scenes of this video, one a line, each starting with its time as [MM:SS], with what is seen and said. End with a short summary."}
	}
	return analysis{providers.CanAnalyzePDF, "Summarize this document: its purpose, its main points, and its key figures with their page numbers."}
}

// AnalyzeAudio returns what a model says about a sound file.
func (e *Engine) AnalyzeAudio(ctx context.Context, by Caller, req AnalyzeMediaRequest) (*TextResult, error) {
	return e.analyze(ctx, by, providers.Audio, req, nil)
}

// AnalyzeVideo returns what a model says about a video.
func (e *Engine) AnalyzeVideo(ctx context.Context, by Caller, req AnalyzeMediaRequest) (*TextResult, error) {
	return e.analyze(ctx, by, providers.Video, req, nil)
}

// AnalyzeDocument returns what a model says about a PDF.
func (e *Engine) AnalyzeDocument(ctx context.Context, by Caller, req AnalyzeMediaRequest) (*TextResult, error) {
	return e.analyze(ctx, by, providers.Document, req, nil)
}

// AnalyzeFile is whichever analysis suits the file's content, that of an image included.
func (e *Engine) AnalyzeFile(ctx context.Context, by Caller, req AnalyzeMediaRequest) (*TextResult, error) {
	settings, err := e.settings()
	if err != nil {
		return nil, err
	}
	m, err := openMedium(ctx, e.scope(settings, by), req.File)
	if err != nil {
		return nil, AsError(err)
	}
	defer m.close()
	switch {
	case m.kind == "":
		return nil, invalid("%s holds %s, which the models do not read; give an image, a PDF, sound (%s) or video (%s)",
			m.name, m.part.MIME, extensionsOf(providers.Audio), extensionsOf(providers.Video))
	case m.kind != providers.Video && req.Start+req.End != "":
		return nil, invalid("start and end apply only to a video, and %s holds %s", m.name, m.part.MIME)
	case m.kind == providers.Image:
		return e.AnalyzeImage(ctx, by, AnalyzeImageRequest{Images: []string{req.File}, Prompt: req.Prompt, JSONSchema: req.JSONSchema, ModelOptions: req.ModelOptions})
	}
	return e.analyze(ctx, by, m.kind, req, m)
}

// analyze asks about m, or about the request's file when m is nil.
func (e *Engine) analyze(ctx context.Context, by Caller, kind providers.Modality, req AnalyzeMediaRequest, m *medium) (*TextResult, error) {
	return perform(ctx, e, by, "analyze_"+string(kind), func(ctx context.Context, c *call) (*TextResult, error) {
		start, end, err := parseClip(req.Start, req.End)
		if err != nil {
			return nil, err
		}
		if err := checkSchema(req.JSONSchema); err != nil {
			return nil, err
		}
		usual := analysisOf(kind)
		if err := c.pickModel(ctx, TaskAnalyze, req.ModelOptions, usual.needs); err != nil {
			return nil, err
		}
		if m == nil {
			if m, err = openMedium(ctx, c.scope, req.File); err != nil {
				return nil, err
			}
			defer m.close()
		}
		m.part.Start, m.part.End = start, end
		if err := cmp.Or(m.check(kind, c.model.backend), c.model.checkLength(m)); err != nil {
			return nil, err
		}
		prompt := providers.Part{Text: cmp.Or(strings.TrimSpace(req.Prompt), usual.prompt)}
		request := providers.Request{Parts: []providers.Part{prompt}, JSONSchema: req.JSONSchema}
		tokens, err := c.prepare(ctx, m)
		if err != nil {
			return nil, err
		}
		expected := c.model.expectedMedium(kind, tokens)
		expected.Input += c.model.expectedInput(request, 0).Input
		request.Parts, request.MaxOutputTokens = []providers.Part{m.part, prompt}, int(expected.Output)
		return c.ask(ctx, request, expected, slowTimeout)
	})
}

// prepare uploads a medium that is too large to go inline, and returns the most
// tokens that it can be billed as. Nothing leaves for a call that is sure to be refused.
func (c *call) prepare(ctx context.Context, m *medium) (tokens int64, err error) {
	tokens, measured := c.model.mediumTokens(m)
	if c.model.dryRun && !measured {
		c.warn("the tokens in %s are not known until the service counts them, so this estimate is an upper bound", m.name)
	}
	if c.model.dryRun || c.model.needsConsent() {
		return tokens, nil
	}
	uploader, canUpload := c.model.provider.(providers.Uploader)
	needsUpload := canUpload && c.model.backend == providers.Gemini && m.part.Data != nil && m.part.Data.Size() > safeInlineBytes
	if measured && !needsUpload {
		return tokens, nil
	}
	var least int64
	if measured {
		least = tokens
	}
	if err := c.couldAfford(ctx, c.model.expectedMedium(m.kind, least)); err != nil {
		return 0, err
	}
	if needsUpload {
		if m.part.URI, err = c.upload(ctx, uploader, m); err != nil {
			return 0, err
		}
		m.part.Data = nil
	}
	if measured {
		return tokens, nil
	}
	return c.countTokens(ctx, m, tokens)
}

package engine

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/gemdeck/gemdeck/imaging/program"
	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/input"
	"github.com/gemdeck/gemdeck/server/models"
	"github.com/gemdeck/gemdeck/server/words"
)

// AnalyzeMediaRequest asks a model about one sound, video or PDF.
type AnalyzeMediaRequest struct {
	// File may also be a YouTube link, or on Vertex AI a gs:// address.
	File string `json:"file"`
	// Prompt defaults to asking for a transcript, a list of scenes, or a summary.
	Prompt string `json:"prompt"`
	// Start and End clip a video, in seconds or as MM:SS.
	Start string `json:"start"`
	End   string `json:"end"`
	words.AnswerOptions
	models.ModelOptions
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
func (e *Engine) AnalyzeAudio(ctx context.Context, by call.Caller, req AnalyzeMediaRequest) (*TextResult, error) {
	return e.analyze(ctx, by, providers.Audio, req, nil)
}

// AnalyzeVideo returns what a model says about a video.
func (e *Engine) AnalyzeVideo(ctx context.Context, by call.Caller, req AnalyzeMediaRequest) (*TextResult, error) {
	return e.analyze(ctx, by, providers.Video, req, nil)
}

// AnalyzeDocument returns what a model says about a PDF.
func (e *Engine) AnalyzeDocument(ctx context.Context, by call.Caller, req AnalyzeMediaRequest) (*TextResult, error) {
	return e.analyze(ctx, by, providers.Document, req, nil)
}

// AnalyzeFileRequest asks a model about a file of any kind.
type AnalyzeFileRequest struct {
	AnalyzeMediaRequest
	// Locate applies to an image, and SoundOnly to a video.
	Locate    bool `json:"locate"`
	SoundOnly bool `json:"sound_only"`
}

// ForImages returns the same question about pictures.
func (req AnalyzeFileRequest) ForImages(images ...string) AnalyzeImageRequest {
	return AnalyzeImageRequest{Images: images, Prompt: req.Prompt, Locate: req.Locate, AnswerOptions: req.AnswerOptions, ModelOptions: req.ModelOptions}
}

// AnalyzeFile is whichever analysis suits the file's content, that of an image
// included. A folder or a glob stands for its pictures.
func (e *Engine) AnalyzeFile(ctx context.Context, by call.Caller, req AnalyzeFileRequest) (*TextResult, error) {
	settings, err := e.settings()
	if err != nil {
		return nil, err
	}
	in := input.Loader{Scope: e.scope(settings, by)}
	m, err := input.OpenMedium(ctx, in.Scope, req.File)
	if err != nil && in.IsPattern(req.File) {
		m, err = &input.Medium{Name: req.File, Kind: providers.Image, Part: providers.Part{MIME: "pictures"}}, nil
	}
	if err != nil {
		return nil, call.AsError(err)
	}
	defer m.Close()
	kind := m.Kind
	if req.SoundOnly || kind == providers.Video && isTranscriptionModel(req.Model) {
		kind = providers.Audio
	}
	switch {
	case m.Kind == "":
		return nil, call.Invalid("%s holds %s, which the models do not read; give an image, a PDF, sound (%s) or video (%s)",
			m.Name, m.Part.MIME, input.ExtensionsOf(providers.Audio), input.ExtensionsOf(providers.Video))
	case kind != providers.Video && req.Start+req.End != "":
		return nil, call.Invalid("start and end apply only to a video that is watched, and %s is read as %s", m.Name, kind)
	case kind == providers.Image:
		return e.analyzeImage(ctx, by, req.ForImages(req.File), m.Download())
	case req.Locate:
		return nil, call.Invalid("locate applies only to images, and %s holds %s", m.Name, m.Part.MIME)
	case m.Download() == nil: // the call opens a file itself, as when it is named
		return e.analyze(ctx, by, kind, req.AnalyzeMediaRequest, nil)
	}
	return e.analyze(ctx, by, kind, req.AnalyzeMediaRequest, m)
}

// analyze asks about m, or about the request's file when m is nil.
func (e *Engine) analyze(ctx context.Context, by call.Caller, kind providers.Modality, req AnalyzeMediaRequest, m *input.Medium) (*TextResult, error) {
	return performPaid(ctx, e, by, "analyze_"+string(kind), req, func(ctx context.Context, c *paidCall) (*TextResult, error) {
		if m != nil {
			c.in.Scope.Note(req.File, m.Download())
		}
		start, end, err := input.ParseClip(req.Start, req.End)
		if err != nil {
			return nil, err
		}
		order, err := words.Plan(c.Call, c.out, req.AnswerOptions, kind)
		if err != nil {
			return nil, err
		}
		if err := c.pickModel(ctx, call.TaskAnalyze, req.ModelOptions, analysisOf(kind).needs); err != nil {
			return nil, err
		}
		if m == nil {
			if m, err = input.OpenMedium(ctx, c.in.Scope, req.File); err != nil {
				return nil, err
			}
			defer m.Close()
		}
		m.Part.Start, m.Part.End = start, end
		q, err := c.aboutMedium(ctx, order, kind, req, m)
		if err != nil {
			return nil, err
		}
		result, err := c.ask(ctx, order, q)
		if err != nil {
			return nil, err
		}
		return c.deliverText(ctx, order, result)
	})
}

// aboutMedium readies a medium as the kind wanted, and returns the question about it.
func (c *paidCall) aboutMedium(ctx context.Context, order *words.Order, kind providers.Modality, req AnalyzeMediaRequest, m *input.Medium) (q question, err error) {
	usual := analysisOf(kind)
	if order.WantsSubtitles() {
		usual.prompt = words.SubtitlePrompt
	}
	if err := m.Ready(ctx, c.Call, kind, c.model.Backend); err != nil {
		return q, err
	}
	transcribes := c.model.Facts().Can(providers.CanTranscribe)
	if err := cmp.Or(c.checkSoundOnly(m, kind), c.model.CheckLength(m), c.checkTranscription(req, transcribes)); err != nil {
		return q, err
	}
	about := func(tokens int64) *question {
		q := &question{medium: c.model.ExpectedMedium(m, tokens)}
		if q.Parts = []providers.Part{m.Part}; transcribes {
			q.Transcription = c.transcription(m, tokens)
		} else {
			q.Parts = append(q.Parts, providers.Part{Text: cmp.Or(strings.TrimSpace(req.Prompt), usual.prompt)})
		}
		return q
	}
	tokens, err := c.prepare(ctx, order, m, about)
	if err != nil {
		return q, err
	}
	order.Length = m.Length
	return *about(tokens), nil
}

// checkSoundOnly judges a video that was wanted for its sound, and could not be parted from its pictures.
func (c *paidCall) checkSoundOnly(m *input.Medium, wanted providers.Modality) error {
	if m.Kind == wanted {
		return nil
	}
	_, why := program.FFmpeg.Find()
	if m.Part.Data == nil {
		why = errors.New("the service fetches it itself")
	}
	if c.model.Facts().Can(providers.CanAnalyzeAudio) && !c.model.Facts().Can(providers.CanAnalyzeVideo) {
		return call.Invalid("%s takes only sound, and %s is a video whose sound cannot be taken out: %v. Or make a sound file: ffmpeg -i FILE -vn out.m4a", c.model.ID, m.Name, why)
	}
	c.Warn("the whole video is sent, at several times the tokens of its sound, because %v", why)
	return nil
}

// prepare uploads a medium that is too large to go inline, and returns the most
// tokens that it can be billed as. Nothing leaves for a call that is sure to be refused,
// nor, if its price is known, before it is approved.
func (c *paidCall) prepare(ctx context.Context, order *words.Order, m *input.Medium, about func(tokens int64) *question) (tokens int64, err error) {
	tokens, measured := c.model.MediumTokens(m)
	if c.model.DryRun && !measured {
		c.Warn("the tokens in %s are not known until the service counts them, so this estimate is an upper bound", m.Name)
	}
	if c.model.DryRun || c.tab.SureToLackConsent() {
		return tokens, nil
	}
	uploader, canUpload := c.tab.Uploader()
	needsUpload := canUpload && m.Part.Data != nil && m.Part.Data.Size() > input.SafeInlineBytes
	if measured && !needsUpload {
		return tokens, nil
	}
	var least int64
	if measured {
		least = tokens
	}
	expected, _, err := c.estimate(order, about(least))
	switch {
	case err != nil:
	case measured:
		err = c.tab.Admit(ctx, []providers.Usage{expected})
	default:
		err = c.tab.CheckAffordable(ctx, expected)
	}
	if err != nil {
		return 0, err
	}
	if needsUpload {
		if m.Part.URI, err = c.engine.uploads.Send(ctx, c.Call, uploader, c.model.Account, m); err != nil {
			return 0, err
		}
		m.Part.Data = nil
	}
	if measured {
		return tokens, nil
	}
	return c.countTokens(ctx, m, tokens)
}

// countTokens asks the service what a medium comes to, at no cost. It returns
// bound when the service cannot say.
func (c *paidCall) countTokens(ctx context.Context, m *input.Medium, bound int64) (int64, error) {
	counter, ok := c.tab.TokenCounter()
	if !ok {
		return bound, nil
	}
	c.Progress("Measuring the %s", m.Kind)
	counting, cancel := context.WithTimeout(ctx, call.QuickTimeout)
	defer cancel()
	tokens, err := counter.CountTokens(counting, c.model.ID, []providers.Part{m.Part})
	failure, _ := errors.AsType[*providers.Error](err)
	switch {
	case ctx.Err() != nil:
		return 0, ctx.Err()
	case failure != nil && failure.Kind == providers.BadCredential:
		return 0, err
	case tokens <= 0: // the paid request says whether anything is really wrong
		return bound, nil
	case tokens > c.model.Window() && m.Part.Start == 0: // a count may ignore a clip
		return 0, call.Invalid("%s comes to %s tokens, and %s reads at most %s; send a part of it",
			m.Name, humanize.Comma(tokens), c.model.ID, humanize.Comma(c.model.Window()))
	}
	return min(tokens, c.model.Window()), nil
}

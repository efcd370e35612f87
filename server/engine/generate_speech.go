package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"mime"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/media"
	"github.com/gemdeck/gemdeck/server/models"
	"github.com/gemdeck/gemdeck/server/output"
	"github.com/gemdeck/gemdeck/server/spend"
)

const (
	// DefaultVoice speaks when a call names none.
	DefaultVoice = "Kore"
	// maxSpeechRunes is about what fits in the 11 minutes that a model can speak.
	maxSpeechRunes = 10_000
	// Ordinary speech takes under 2 tokens a byte. The cap allows for numbers, pauses and a slow style.
	speechTokensPerByte, leastSpeechTokens = 8, 750
	usualSampleRate                        = 24_000
)

// GenerateSpeechRequest asks for text to be read aloud, word for word.
type GenerateSpeechRequest struct {
	Text  string `json:"text"`
	Voice string `json:"voice"`
	// Style says how to speak, and is not spoken.
	Style      string `json:"style"`
	OutputPath string `json:"output_path"`
	Overwrite  *bool  `json:"overwrite"`
	models.ModelOptions
}

// GenerateSpeech saves the text, spoken, as a WAV file.
func (e *Engine) GenerateSpeech(ctx context.Context, by call.Caller, req GenerateSpeechRequest) (*output.RecordingResult, error) {
	return performPaid(ctx, e, by, "generate_speech", req, func(ctx context.Context, c *paidCall) (*output.RecordingResult, error) {
		text := strings.TrimSpace(strings.TrimPrefix(req.Text, "\ufeff"))
		if n := utf8.RuneCountInString(text); n == 0 || n > maxSpeechRunes {
			return nil, call.Invalid("text must have from 1 to %d characters, not %d; speak a longer text in parts", maxSpeechRunes, n)
		}
		file, overwrite, err := c.out.PlanRecording(req.OutputPath, "wav", req.Overwrite)
		if err != nil {
			return nil, err
		}
		if err := c.pickModel(ctx, call.TaskSpeech, req.ModelOptions, providers.CanSpeak); err != nil {
			return nil, err
		}
		if !c.model.Backend.Descriptor().Speaks {
			return nil, call.Invalid("backend %s cannot speak; use backend %s", c.model.Backend,
				providers.BackendChoices(func(d providers.Descriptor) bool { return d.Speaks }))
		}
		request := providers.Request{
			Parts: []providers.Part{{Text: text}}, Output: providers.Audio, Voice: voiceName(req.Voice), Style: req.Style,
			MaxOutputTokens: min(leastSpeechTokens+speechTokensPerByte*len(text), cmp.Or(c.model.Facts().MaxOutputTokens, 16_384)),
		}
		expected := c.model.ExpectedInput(request, 0)
		expected.OutputAudio = int64(request.MaxOutputTokens)
		holds, err := c.tab.Hold(ctx, expected, 1)
		if err != nil || req.DryRun {
			return &output.RecordingResult{}, err
		}
		c.Progress("Speaking with %s", c.model.ID)
		got, err := c.generate(ctx, holds[0], call.SlowTimeout, request)
		if err != nil {
			return nil, err
		}
		defer got.discard()
		return c.deliverSpeech(ctx, got, file, overwrite, c.payer(holds[0]))
	})
}

// voiceName spells a built-in voice as the API does, and leaves the id of a custom one alone.
func voiceName(typed string) string {
	name := cmp.Or(strings.TrimSpace(typed), DefaultVoice)
	if strings.ContainsFunc(name, func(r rune) bool { return r > unicode.MaxASCII || !unicode.IsLetter(r) }) {
		return name
	}
	return strings.ToUpper(name[:1]) + strings.ToLower(name[1:])
}

func (c *paidCall) deliverSpeech(ctx context.Context, got *answer, file output.File, overwrite bool, paidBy *output.Payer) (*output.RecordingResult, error) {
	if code := spend.MissingOutputCode(providers.Audio, got.Reply); code != "" {
		return nil, refusal(code, "speech", got.Reply)
	}
	content := got.spools[got.Media[0].Slot]
	if wav, _ := media.ParseWAV(content.Data()); !wav.Whole || len(got.Media) > 1 {
		joined := c.out.NewSpool()
		defer joined.Discard()
		if err := joinSpeech(joined, got); err != nil {
			return nil, c.out.RescueParts(ctx, got.media(), paidBy, err)
		}
		content = joined
	}
	result, err := c.out.SaveRecording(ctx, content, file, overwrite, paidBy)
	if result.Truncated = got.Finish != providers.Stopped; result.Truncated {
		c.Warn("the speech is cut off (%s); speak the rest in another call", excerpt(got.Reason))
	}
	return result, err
}

// joinSpeech writes one WAV file from speech that came in pieces, or as bare samples.
func joinSpeech(w io.Writer, got *answer) error {
	var pieces []io.Reader
	var size int64
	var rate uint64
	for _, medium := range got.Media {
		samples := got.spools[medium.Slot].Data()
		kind, params, _ := mime.ParseMediaType(medium.MIME)
		if wav, ok := media.ParseWAV(samples); wav.Cut {
			return errors.New("only a part of the model's speech came")
		} else if ok {
			samples, rate = wav.Samples, uint64(wav.BytesPerSecond/2)
		} else if kind == "audio/l16" || kind == "audio/pcm" {
			rate, _ = strconv.ParseUint(params["rate"], 10, 32)
		} else {
			return fmt.Errorf("the model's speech came as %q, not as WAV", medium.MIME)
		}
		if samples.Size() == 0 {
			return errors.New("the model's speech came without any sound")
		}
		pieces, size = append(pieces, samples), size+samples.Size()
	}
	if _, err := w.Write(media.WAVHeader(size, uint32(cmp.Or(rate, usualSampleRate)))); err != nil {
		return err
	}
	_, err := io.Copy(w, io.MultiReader(pieces...))
	return err
}

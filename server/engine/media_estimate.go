package engine

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/server/files"
)

const (
	// Google's pages give both rates.
	soundTokensPerSecond, leanSoundTokensPerSecond = 32, 25
	// A video is read at one frame a second.
	frameTokens, gemini2FrameTokens = 70, 258
	// transcriptTokensPerSecond leaves room for fast speech with speakers and times.
	transcriptTokensPerSecond = 8
	// leanestBytesPerSecond is below the lowest bit rate of MP3, AAC and Opus.
	leanestBytesPerSecond = 500
	// pageTokens covers a page's picture and more text than a newspaper's page holds.
	pageTokens  = 10_000
	usualWindow = 1 << 20
)

func (m *model) window() int64 { return int64(cmp.Or(m.facts().MaxInputTokens, usualWindow)) }

func (m *model) tokensPerSecond(kind providers.Modality) int64 {
	switch {
	case kind == providers.Audio:
		return soundTokensPerSecond
	case strings.HasPrefix(m.facts().ID, "gemini-2"):
		return soundTokensPerSecond + gemini2FrameTokens
	}
	return soundTokensPerSecond + frameTokens
}

// span is the most that the part asked about can last, or zero when that is unknown.
func (m *medium) span() time.Duration {
	end := cmp.Or(m.part.End, m.length)
	if m.length > 0 {
		end = min(end, m.length)
	}
	return max(0, end-m.part.Start)
}

// checkLength refuses a recording that cannot fit in the model's window, even at the lowest rate.
func (m *model) checkLength(of *medium) error {
	rate := int64(leanSoundTokensPerSecond)
	if of.kind == providers.Video {
		rate = m.tokensPerSecond(of.kind) - soundTokensPerSecond // it may be silent
	}
	if of.length == 0 || int64(of.span()/time.Second)*rate <= m.window() {
		return nil
	}
	advice := "split it"
	if of.kind == providers.Video {
		advice = "give start and end"
	}
	return invalid("%s lasts %v, and %s takes about %v at a time; %s", of.name, of.length.Round(time.Second),
		m.ID, (time.Duration(m.window()/m.tokensPerSecond(of.kind)) * time.Second).Truncate(time.Minute), advice)
}

// mediumTokens bounds a medium's tokens without asking the service. When the
// medium could not be measured, the bound is far above the likely count.
func (m *model) mediumTokens(of *medium) (tokens int64, measured bool) {
	var seconds int64
	switch span := of.span(); {
	case of.kind == providers.Video && m.facts().Status == providers.Listed: // other vendors take many times Google's tokens for a frame
		return m.window(), false
	case of.kind == providers.Document && of.part.Data != nil:
		return min(cmp.Or(int64(files.CountPages(of.part.Data))*pageTokens, m.window()), m.window()), false
	case span > 0:
		seconds, measured = int64(span/time.Second)+2, true // either end may be rounded outwards
	case of.kind == providers.Audio && of.part.Data != nil && of.part.MIME != "audio/flac": // FLAC stores silence in almost nothing
		seconds = of.part.Data.Size()/leanestBytesPerSecond + 1
	default:
		return m.window(), false
	}
	return min(seconds*m.tokensPerSecond(of.kind), m.window()), measured
}

// expectedMedium returns the usage of a medium of so many tokens, and of an answer long enough to transcribe it.
func (m *model) expectedMedium(kind providers.Modality, tokens int64) providers.Usage {
	expected := providers.Usage{Output: defaultOutputTokens}
	if kind != providers.Document {
		perSecond := m.tokensPerSecond(kind)
		expected.InputAudio = tokens * soundTokensPerSecond / perSecond
		expected.Output += tokens / perSecond * transcriptTokensPerSecond
	}
	expected.Input = tokens - expected.InputAudio
	expected.Output = min(expected.Output, int64(cmp.Or(m.facts().MaxOutputTokens, 65_536)))
	return expected
}

// countTokens asks the service what a medium comes to, at no cost. It returns
// bound when the service cannot say.
func (c *call) countTokens(ctx context.Context, m *medium, bound int64) (int64, error) {
	counter, ok := c.model.provider.(providers.TokenCounter)
	if !ok {
		return bound, nil
	}
	c.progress("Measuring the %s", m.kind)
	counting, cancel := context.WithTimeout(ctx, quickTimeout)
	defer cancel()
	tokens, err := counter.CountTokens(counting, c.model.ID, []providers.Part{m.part})
	failure, _ := errors.AsType[*providers.Error](err)
	switch {
	case ctx.Err() != nil:
		return 0, ctx.Err()
	case failure != nil && failure.Kind == providers.BadCredential:
		return 0, err
	case tokens <= 0: // the paid request says whether anything is really wrong
		return bound, nil
	case tokens > c.model.window() && m.part.Start == 0: // a count may ignore a clip
		return 0, invalid("%s comes to %s tokens, and %s reads at most %s; send a part of it",
			m.name, humanize.Comma(tokens), c.model.ID, humanize.Comma(c.model.window()))
	}
	return min(tokens, c.model.window()), nil
}

package models

import (
	"cmp"
	"strings"
	"time"

	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/input"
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
	pageTokens = 10_000
	// answerTokensPerPage leaves room to write out a full page.
	answerTokensPerPage = 800
	usualWindow         = 1 << 20
)

// Window is the most tokens that the model reads at once.
func (m *Model) Window() int64 { return int64(cmp.Or(m.Facts().MaxInputTokens, usualWindow)) }

func (m *Model) tokensPerSecond(kind providers.Modality) int64 {
	switch {
	case kind == providers.Audio:
		return soundTokensPerSecond
	case strings.HasPrefix(m.Facts().ID, "gemini-2"):
		return soundTokensPerSecond + gemini2FrameTokens
	}
	return soundTokensPerSecond + frameTokens
}

// LongestSound returns the most that a sound of so many tokens lasts.
func LongestSound(tokens int64) time.Duration {
	return time.Duration(tokens/leanSoundTokensPerSecond) * time.Second
}

// CheckLength refuses a recording that cannot fit in the model's window, even at the lowest rate.
func (m *Model) CheckLength(of *input.Medium) error {
	rate := int64(leanSoundTokensPerSecond)
	if of.Kind == providers.Video {
		rate = m.tokensPerSecond(of.Kind) - soundTokensPerSecond // it may be silent
	}
	if of.Length == 0 || int64(of.Span()/time.Second)*rate <= m.Window() {
		return nil
	}
	advice := "split it"
	if of.Kind == providers.Video {
		advice = "give start and end"
	}
	return call.Invalid("%s lasts %v, and %s takes about %v at a time; %s", of.Name, of.Length.Round(time.Second),
		m.ID, (time.Duration(m.Window()/m.tokensPerSecond(of.Kind)) * time.Second).Truncate(time.Minute), advice)
}

// MediumTokens bounds a medium's tokens without asking the service. When the
// medium could not be measured, the bound is far above the likely count.
func (m *Model) MediumTokens(of *input.Medium) (tokens int64, measured bool) {
	var seconds int64
	switch span := of.Span(); {
	case of.Kind == providers.Video && m.Facts().Status == providers.Listed: // other vendors take many times Google's tokens for a frame
		return m.Window(), false
	case of.Kind == providers.Document && of.Part.Data != nil:
		return min(cmp.Or(int64(of.Pages)*pageTokens, m.Window()), m.Window()), false
	case span > 0:
		seconds, measured = int64(span/time.Second)+2, of.Measured || of.Part.End > 0 // either end may be rounded outwards
	case of.Kind == providers.Audio && of.Part.Data != nil && of.Part.MIME != "audio/flac": // FLAC stores silence in almost nothing
		seconds = of.Part.Data.Size()/leanestBytesPerSecond + 1
	default:
		return m.Window(), false
	}
	return min(seconds*m.tokensPerSecond(of.Kind), m.Window()), measured
}

// ExpectedMedium returns the usage of a medium of so many tokens, and of an answer long enough to transcribe it.
func (m *Model) ExpectedMedium(of *input.Medium, tokens int64) providers.Usage {
	expected := providers.Usage{Output: DefaultOutputTokens}
	switch {
	case of.Kind == providers.Document && of.Pages > 0:
		expected.Output += int64(of.Pages) * answerTokensPerPage
	case of.Kind == providers.Document:
		expected.Output += tokens
	default:
		perSecond := m.tokensPerSecond(of.Kind)
		expected.InputAudio = tokens * soundTokensPerSecond / perSecond
		expected.Output += tokens / perSecond * transcriptTokensPerSecond
	}
	expected.Input = tokens - expected.InputAudio
	expected.Output = min(expected.Output, int64(cmp.Or(m.Facts().MaxOutputTokens, 65_536)))
	return expected
}

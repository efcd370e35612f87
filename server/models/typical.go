package models

import (
	"math"
	"slices"

	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/usage"
)

// A Group is the models that do one kind of work, and whose typical calls can be compared.
type Group struct {
	Title string
	// Typical describes the call that [Info.Typical] prices.
	Typical string
	needs   providers.Capability
}

// Groups lists the groups in the order to show them. The last takes any other model.
func Groups() []Group {
	return []Group{
		{"Pictures", "one 1K picture", providers.CanGenerateImage},
		{"Text and analysis", "2,000 tokens in, 1,000 out", providers.CanText},
		{"Speech", "one minute", providers.CanSpeak},
		{"Transcription", "ten minutes", providers.CanTranscribe},
		{"Video", "8 seconds at 720p", providers.CanGenerateVideo},
		{"Other", "2,000 tokens in, 1,000 out", ""},
	}
}

// Group returns the model's place in [Groups].
func (m Info) Group() int { return groupOf(m.Capabilities) }

func groupOf(can []providers.Capability) int {
	return slices.IndexFunc(Groups(), func(g Group) bool { return g.needs == "" || slices.Contains(can, g.needs) })
}

// typicalCost prices the call that the model's group describes.
func typicalCost(m *providers.Model, price providers.Price) usage.Money {
	const prompt, videoSeconds = 100, 8
	used := providers.Usage{Input: 2000, Output: 1000}
	switch Groups()[groupOf(m.Capabilities)].needs {
	case providers.CanGenerateImage:
		used = providers.Usage{Input: prompt, OutputImage: max(m.ImageTokens[UsualImageSize], UsualImageTokens)}
	case providers.CanSpeak:
		used = providers.Usage{Input: 2 * prompt, OutputAudio: 60 * leanSoundTokensPerSecond}
	case providers.CanTranscribe:
		used = providers.Usage{InputAudio: 600 * soundTokensPerSecond, Output: 2000}
	case providers.CanGenerateVideo:
		if usd := price.Rates()["second_720p"]; usd > 0 {
			return usage.Money(math.Round(videoSeconds * usd * float64(usage.Dollar)))
		}
		used = providers.Usage{Input: prompt, OutputVideo: videoSeconds * m.VideoTokens["720p"]}
	}
	return usage.Money(price.Cost(used))
}

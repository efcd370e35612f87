package simulator

import (
	"cmp"
	"slices"
	"strings"
)

// kind is what a model makes.
type kind int

const (
	textModel kind = iota
	imageModel
	speechModel
	transcriptionModel
	omniModel
	veoModel
)

// rates are nano-dollars per token, so 300 is $0.30 per million.
type rates struct {
	input, audioInput, cached, output int64
	media                             int64 // image, audio or video output
}

const searchPrice = 14_000_000

type model struct {
	id         string
	kind       kind
	rates      rates
	longRates  rates // for prompts over 200,000 tokens
	maxOutput  int64
	studioOnly bool
	thinking   string // the levels that it takes
	maxUnary   int64  // output tokens after which a reply asks to be continued
	flex       bool
	halfPrice  bool   // is reached in the flex tier or a batch
	location   string // the only one on Vertex AI, if set
	regional   bool   // is reached off the global endpoint, which costs a tenth more

	// sizes are tokens per picture, Omni's tokens per second, or Veo's nano-dollars per second.
	sizes       map[string]int64
	seconds     []int // the lengths of video on offer
	inputImage  int64 // tokens per picture given, if not 1,120
	maxImages   int
	panoramas   bool // has the 4:1 and 8:1 ratios
	noSampling  bool // rejects temperature and its kin
	noGrounding bool
	layers      bool // has alpha and masks
}

// models is the simulator's own price list, as of 2027-01-02.
func models() []model {
	const threeLevels, fourLevels = "low medium high", "minimal low medium high"
	return []model{
		{id: "gemini-3.5-flash-lite", rates: rates{input: 300, cached: 30, output: 2500}, thinking: fourLevels, flex: true},
		{id: "gemini-3.1-flash-lite", rates: rates{input: 250, audioInput: 500, cached: 25, output: 1500}, thinking: fourLevels, flex: true},
		{id: "gemini-3.8-flash", rates: rates{input: 1500, cached: 150, output: 7500}, thinking: threeLevels, flex: true},
		{id: "gemini-3.6-flash", rates: rates{input: 1500, cached: 150, output: 7500}, thinking: fourLevels, flex: true, studioOnly: true},
		{id: "gemini-helium", rates: rates{input: 1500, cached: 75, output: 7500}, thinking: fourLevels + " xhigh"},
		{id: "gemini-4-hydrogen", rates: rates{input: 1500, cached: 75, output: 7500}, thinking: threeLevels + " xhigh", maxUnary: 32768},
		{id: "gemini-4-neon", rates: rates{input: 3000, cached: 150, output: 15000}, thinking: threeLevels + " xhigh", maxUnary: 32768, studioOnly: true},
		{id: "gemini-4-argon", rates: rates{input: 4000, cached: 200, output: 20000}, thinking: threeLevels, maxUnary: 32768},
		{id: "gemini-4-carbon", rates: rates{input: 4000, cached: 200, output: 20000}, thinking: threeLevels, maxUnary: 32768},
		{id: "gemini-3.1-pro-preview", rates: rates{input: 2000, cached: 200, output: 12000}, thinking: threeLevels, flex: true,
			longRates: rates{input: 4000, cached: 400, output: 18000}},
		{id: "gemini-3-flash-preview", rates: rates{input: 500, audioInput: 1000, cached: 50, output: 3000}, thinking: fourLevels, flex: true},
		{id: "gemini-2.5-flash-lite", rates: rates{input: 100, audioInput: 300, cached: 10, output: 400}, flex: true, studioOnly: true},
		{id: UnlistedModel, rates: rates{input: 1000, cached: 100, output: 5000}, thinking: fourLevels},

		{id: "gemini-nano-banana-3", kind: imageModel, rates: rates{input: 1500, output: 7500, media: 30000}, thinking: "minimal medium high",
			sizes: map[string]int64{"1K": 1120, "2K": 1680, "4K": 3780, "8K": 11340}, panoramas: true, location: "global", layers: true},
		{id: "gemini-nano-banana-2.1", kind: imageModel, rates: rates{input: 1500, output: 7500, media: 30000}, thinking: "minimal medium high", maxOutput: 32768,
			sizes: map[string]int64{"1K": 1120, "2K": 1680, "4K": 3780}, panoramas: true, location: "global", noSampling: true},
		{id: "gemini-3.1-flash-lite-image", kind: imageModel, rates: rates{input: 250, output: 1500, media: 30000}, thinking: "minimal high", maxOutput: 4096,
			sizes: map[string]int64{"1K": 1120}, location: "global", noGrounding: true},
		{id: "gemini-3.1-flash-image", kind: imageModel, rates: rates{input: 500, output: 3000, media: 60000}, thinking: "minimal high", maxOutput: 32768,
			sizes: map[string]int64{"512": 747, "1K": 1120, "2K": 1680, "4K": 2520}, panoramas: true},
		{id: "gemini-3-pro-image", kind: imageModel, rates: rates{input: 2000, output: 12000, media: 120000}, maxOutput: 32768,
			sizes: map[string]int64{"1K": 1120, "2K": 1120, "4K": 2000}, inputImage: 560, location: "global"},
		{id: "gemini-2.5-flash-image", kind: imageModel, rates: rates{input: 300, output: 2500, media: 30000}, maxOutput: 32768,
			sizes: map[string]int64{"1K": 1290}, inputImage: 258, maxImages: 3, noGrounding: true},

		{id: "gemini-3.8-flash-tts", kind: speechModel, rates: rates{input: 1000, media: 18000}, maxOutput: 16384, noGrounding: true},
		{id: "gemini-3.8-flash-lite-tts", kind: speechModel, rates: rates{input: 1000, media: 12000}, maxOutput: 16384, noGrounding: true},
		{id: "gemini-transcribe-1", kind: transcriptionModel, rates: rates{input: 1250, output: 7500}, noGrounding: true},
		{id: "gemini-omni-1.2-flash", kind: omniModel, rates: rates{input: 1500, output: 9000, media: 12000}, studioOnly: true, maxImages: 6,
			sizes: map[string]int64{"360p": 1931, "720p": 5792, "1080p": 8688, "4k": 17376}, seconds: []int{3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15}},
		veo("veo-3.1-generate-001", map[string]int64{"720p": 400e6, "1080p": 400e6, "4k": 600e6}),
		veo("veo-3.1-fast-generate-001", map[string]int64{"720p": 100e6, "1080p": 120e6, "4k": 300e6}),
		veo("veo-3.1-lite-generate-001", map[string]int64{"720p": 50e6, "1080p": 80e6}),
	}
}

func veo(id string, perSecond map[string]int64) model {
	return model{id: id, kind: veoModel, sizes: perSecond, seconds: []int{4, 6, 8}, maxImages: 1, location: "us-central1"}
}

// UnlistedModel is a text model that only the simulator serves. It stands for
// one released after gemdeck's catalogue was written.
const UnlistedModel = "gemini-5-preview"

// findModel returns the model that answers to an id.
func findModel(id string) (model, bool) {
	switch id {
	case "gemini-flash-lite-latest", "gemini-2.5-flash":
		id = "gemini-3.5-flash-lite"
	case "gemini-flash-latest", "gemini-2.5-pro", "gemini-3.7-flash":
		id = "gemini-3.8-flash"
	case "gemini-pro-latest":
		id = "gemini-3.1-pro-preview"
	case "gemini-3.5-flash":
		id = "gemini-3.6-flash"
	case "gemini-omni-1.1-flash":
		id = "gemini-omni-1.2-flash"
	}
	all := models()
	i := slices.IndexFunc(all, func(m model) bool { return m.id == id })
	if i < 0 {
		return model{}, false
	}
	return all[i], true
}

// successor names the replacement of an id that is not served, if it once was.
func successor(id string) string {
	switch {
	case strings.HasPrefix(id, "imagen-"), strings.HasSuffix(id, "-image-preview"):
		return "gemini-nano-banana-2.1"
	case strings.HasPrefix(id, "veo-"), id == "gemini-omni-flash-preview":
		return "gemini-omni-1.2-flash"
	case strings.Contains(id, "preview") && strings.Contains(id, "tts"):
		return "gemini-3.8-flash-lite-tts"
	case strings.HasPrefix(id, "gemini-1."), strings.HasPrefix(id, "gemini-2.0"), id == "gemini-3-pro-preview":
		return "gemini-3.8-flash"
	}
	return ""
}

func (m model) outputLimit() int64 { return cmp.Or(m.maxOutput, 65536) }

func (m model) inputLimit() int64 {
	switch m.kind {
	case textModel, transcriptionModel:
		return 1 << 20
	case speechModel:
		return 8192
	default:
		return 131072
	}
}

func (m model) ratesFor(u Usage) rates {
	if u.input() > 200_000 {
		return cmp.Or(m.longRates, m.rates)
	}
	return m.rates
}

// cost prices a call in nano-dollars.
func (m model) cost(u Usage) int64 {
	r := m.ratesFor(u)
	tokens := (u.Text+u.Image+u.Video+u.Document)*r.input +
		u.Audio*cmp.Or(r.audioInput, r.input) +
		u.Cached*cmp.Or(r.cached, r.input) +
		(u.OutputText+u.Thoughts)*r.output +
		(u.OutputImage+u.OutputAudio+u.OutputVideo)*r.media
	if m.regional {
		tokens += (tokens + 9) / 10
	}
	if m.halfPrice {
		tokens = (tokens + 1) / 2
	}
	return tokens + u.Searches*searchPrice
}

package providers

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"
)

// Status is where a model stands in its life.
type Status string

// The statuses of the catalogue's models.
const (
	Stable     Status = "stable"
	Preview    Status = "preview"
	Deprecated Status = "deprecated"
	Floating   Status = "alias"  // Google moves the id from model to model
	Routed     Status = "routed" // Google answers with, and bills as, the Replacement
	Retired    Status = "retired"
	Custom     Status = "custom" // known only from the user's settings
)

// Model is one entry of the [Catalogue]. It is shared: treat it as read-only.
// A limit of zero is unknown.
type Model struct {
	ID           string
	Purpose      string // what to choose it for, in a line
	Aliases      []string
	Capabilities []Capability
	Backends     []Backend
	Status       Status
	ShutdownDate string // YYYY-MM-DD, when one is announced
	Replacement  string
	FreeTier     bool
	// VertexLocation is the only Vertex AI location that serves the model, if there is just one.
	VertexLocation string

	MaxInputTokens  int
	MaxOutputTokens int // of one request, thoughts included
	// IgnoresTemperature is set for models that ignore or refuse it.
	IgnoresTemperature bool

	ThinkingLevels  []ThinkingLevel // empty when it cannot be told
	DefaultThinking ThinkingLevel
	// Slow is set for models that can think for a quarter of an hour.
	Slow bool
	// Economy is the tier in which Google sells the model at half price.
	Economy Tier
	// CacheWritesBilledFrom is the day (YYYY-MM-DD) from which writing a prompt to the cache costs extra, which no reply counts.
	CacheWritesBilledFrom string
	// MaxSpeakerSeconds is the longest recording whose speakers a transcription tells apart.
	MaxSpeakerSeconds int

	ImageTokens         map[string]int64 // for one picture, by size
	AspectRatios        []string
	MaxReferenceImages  int
	TokensPerInputImage int64
	// MinMaskPixels and MaxMaskPixels bound the two pictures of a native mask.
	// They are of one size, the base opaque and the mask a PNG of two colours,
	// and the request has neither an ImageSize nor an AspectRatio.
	MinMaskPixels, MaxMaskPixels int
	UpscaleSizes                 []string

	VideoTokens  map[string]int64 // for one second, by resolution; zero when billed by the second
	VideoSeconds []int            // the lengths on offer
	// MaxSecondsToLastFrame bounds a video whose prompt has the tag <LAST_FRAME>.
	MaxSecondsToLastFrame int

	Prices []DatedPrice // oldest first
}

// DatedPrice is a price and the UTC day (YYYY-MM-DD) on which it starts. The
// first price of a model has no day.
type DatedPrice struct {
	From string
	Price
}

// Can reports whether the model is known to have the capability.
func (m *Model) Can(c Capability) bool { return m != nil && slices.Contains(m.Capabilities, c) }

// PriceOn returns the price in force on a day, or false for a nil or unpriced model.
func (m *Model) PriceOn(day time.Time) (Price, bool) {
	if m == nil {
		return Price{}, false
	}
	for _, dated := range slices.Backward(m.Prices) {
		if dated.From <= dateOf(day) {
			return dated.Price, true
		}
	}
	return Price{}, false
}

func dateOf(t time.Time) string { return t.UTC().Format(time.DateOnly) }

// Premium reports whether using the model needs the user's say-so: video, Pro
// images, and text dearer than $10 per million output tokens.
func (m *Model) Premium(day time.Time) bool {
	price, _ := m.PriceOn(day)
	return m.Can(CanGenerateVideo) || price.Premium()
}

// Premium reports whether these are the rates of a premium model.
func (p Price) Premium() bool {
	return p.Output > 10*nanosPerDollar || p.OutputImage > 100*nanosPerDollar
}

// ImageSizes returns the sizes on offer, smallest first.
func (m *Model) ImageSizes() []string {
	if m == nil {
		return nil
	}
	return slices.SortedFunc(maps.Keys(m.ImageTokens), func(a, b string) int { return cmp.Compare(SizeScale(a), SizeScale(b)) })
}

// FitImage returns the aspect ratio nearest to width by height, and the
// smallest size that covers those pixels, or else the largest. For a model
// whose sizes are unknown it chooses among those that most image models offer.
func (m *Model) FitImage(width, height int) (aspectRatio, size string) {
	ratios, sizes := commonRatios(), m.ImageSizes()
	if m != nil && len(m.AspectRatios) > 0 {
		ratios = m.AspectRatios
	}
	if len(sizes) == 0 {
		sizes = []string{"1K", "2K", "4K"}
	}
	distance := func(ratio string) float64 {
		w, h := pixelsAt1K(ratio)
		return math.Abs(math.Log(w / h * float64(height) / float64(width)))
	}
	aspectRatio = slices.MinFunc(ratios, func(a, b string) int { return cmp.Compare(distance(a), distance(b)) })
	w, h := pixelsAt1K(aspectRatio)
	for _, size = range sizes {
		if scale := SizeScale(size); w*scale >= float64(width) && h*scale >= float64(height) {
			break
		}
	}
	return aspectRatio, size
}

func commonRatios() []string {
	return []string{"1:1", "2:3", "3:2", "3:4", "4:3", "4:5", "5:4", "9:16", "16:9", "21:9"}
}

// pixelsAt1K returns the sides of a 1K picture: about a megapixel, in the
// sizes that Google documents.
func pixelsAt1K(ratio string) (width, height float64) {
	w, h, ok := parseRatio(ratio)
	if !ok {
		return 1024, 1024
	}
	long, short := 1024*math.Sqrt(max(w, h)/min(w, h)), 1024*math.Sqrt(min(w, h)/max(w, h))
	switch [2]float64{max(w, h), min(w, h)} {
	case [2]float64{3, 2}:
		long, short = 1264, 848
	case [2]float64{4, 3}:
		long, short = 1200, 896
	case [2]float64{5, 4}:
		long, short = 1152, 928
	case [2]float64{16, 9}:
		long, short = 1376, 768
	case [2]float64{21, 9}:
		long, short = 1584, 672
	}
	if w < h {
		return short, long
	}
	return long, short
}

// Location returns the Vertex AI location to send the model's requests to. It
// leaves the global endpoint when it must, but never a region that the user
// chose, since that choice may be about where their data is kept.
func (m *Model) Location(configured string) (string, error) {
	configured = cmp.Or(configured, "global")
	switch {
	case m == nil || m.VertexLocation == "":
		return configured, nil
	case configured == "global" || configured == m.VertexLocation:
		return m.VertexLocation, nil
	}
	return "", Errorf(ModelUnavailable, "Vertex AI serves %s only in the location %s, not in %s. Set GCP_LOCATION=global, or use backend gemini.",
		m.ID, m.VertexLocation, configured)
}

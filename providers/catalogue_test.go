package providers

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func day(date string) time.Time {
	t, _ := time.Parse(time.DateOnly, date)
	return t
}

func catalogue(t *testing.T, overrides map[string]Override) *Catalogue {
	t.Helper()
	c, err := NewCatalogue(overrides)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestEveryModelIsPricedAndEveryReplacementServes(t *testing.T) {
	c := catalogue(t, nil)
	for _, m := range c.Models() {
		if price, ok := m.PriceOn(day(c.Date())); !ok || len(price.Rates()) < 2 || len(m.Capabilities) == 0 {
			t.Errorf("%s has rates %v and capabilities %v", m.ID, price.Rates(), m.Capabilities)
		}
	}
	for id, m := range c.byName {
		if next, ok := c.Find(m.Replacement); m.Replacement != "" && (!ok || next.Status == Retired || next.Status == Routed) {
			t.Errorf("%s is replaced by %s, which does not serve", id, m.Replacement)
		}
	}
}

func TestResolve(t *testing.T) {
	c := catalogue(t, nil)
	for _, tc := range []struct {
		id                     string
		backend                Backend
		sent, pricedAs, saying string
	}{
		{" Models/Gemini-3.8-Flash", Vertex, "gemini-3.8-flash", "gemini-3.8-flash", ""},
		{"nano-banana-pro-preview", Gemini, "gemini-3-pro-image", "gemini-3-pro-image", ""},
		{"gemini-nano-banana-2.1", OpenRouter, "google/gemini-nano-banana-2.1", "gemini-nano-banana-2.1", ""},
		{"gemini-2.5-pro", Gemini, "gemini-2.5-pro", "gemini-3.8-flash", "bills it as"},
		{"gemini-3.5-flash", Vertex, "gemini-3.5-flash", "gemini-3.5-flash", ""},
		{"gemini-flash-latest", Gemini, "gemini-flash-latest", "gemini-flash-latest", "dearest"},
		{"gemini-2.5-flash-image", Gemini, "gemini-2.5-flash-image", "gemini-2.5-flash-image", "2027-03-15"},
		{"models/Gemini-99", Vertex, "gemini-99", "", ""},
		{"google/models/gemini-3-pro-image", Gemini, "gemini-3-pro-image", "gemini-3-pro-image", ""},
		{"/models//models/gemini-3-pro-image/", Gemini, "gemini-3-pro-image", "gemini-3-pro-image", ""},
		{"projects/p/locations/global/publishers/google/models/gemini-3-pro-image", Vertex, "gemini-3-pro-image", "gemini-3-pro-image", ""},
		{"gemini-3-pro-image@001", Vertex, "gemini-3-pro-image@001", "gemini-3-pro-image", ""},
		{"google/gemini-3-pro-image:nitro", OpenRouter, "google/gemini-3-pro-image:nitro", "gemini-3-pro-image", ""},
		{"gemini-helium", Vertex, "gemini-helium", "gemini-helium", ""},
		{"acme/vision", OpenRouter, "acme/vision", "", ""},
		{"gemini-2.5-flash-image-preview", Gemini, "", "", "gemini-nano-banana-2.1"},
		{"gemini-1.5-pro-002", Gemini, "", "", "gemini-3.5-flash-lite"},
		{"gemini-2.0-flash-exp-image-generation", Gemini, "", "", "gemini-nano-banana-2.1"},
		{"imagen-3.0-fast-generate-001", Vertex, "", "", "gemini-nano-banana-2.1"},
		{"veo-3.1-generate-001", Gemini, "", "", "backend vertex, or the model gemini-omni-1.2-flash"},
		{"gemini-3.8-flash-tts", OpenRouter, "", "", "backend gemini."},
	} {
		choice, err := c.Resolve(tc.id, tc.backend, day("2027-01-02"))
		said, pricedAs := strings.Join(choice.Warnings, " "), ""
		if failure, ok := errors.AsType[*Error](err); ok && failure.Kind == ModelUnavailable {
			said = failure.Message
		}
		if choice.Model != nil {
			pricedAs = choice.Model.ID
		}
		if choice.ID != tc.sent || pricedAs != tc.pricedAs || !strings.Contains(said, tc.saying) || (said == "") != (tc.saying == "") {
			t.Errorf("%q on %s: sent %q, priced as %q, saying %q", tc.id, tc.backend, choice.ID, pricedAs, said)
		}
	}
	if _, err := c.Resolve("gemini-2.5-flash-image", Gemini, day("2027-03-15")); err == nil {
		t.Error("a model resolved on its shutdown date")
	}
}

func TestAnIDThatCouldNameAnotherModelIsRefused(t *testing.T) {
	for _, id := range []string{"x/../gemini-3-pro-image", "gemini-3-pro-imag%65", "gemini-3-pro-image:generateContent?", "gemini-3-pro-image#", "/"} {
		if choice, err := catalogue(t, nil).Resolve(id, Gemini, day("2027-01-02")); err == nil {
			t.Errorf("%q would be sent as %q", id, choice.ID)
		}
	}
}

func TestUncountedCacheWritesAreWarnedOf(t *testing.T) {
	for _, tc := range []struct {
		backend  Backend
		day      string
		warnings int
	}{{Vertex, "2027-01-11", 0}, {Vertex, "2027-01-12", 1}, {Gemini, "2027-01-12", 0}} {
		if choice, _ := catalogue(t, nil).Resolve("gemini-4-argon", tc.backend, day(tc.day)); len(choice.Warnings) != tc.warnings {
			t.Errorf("%+v: %q", tc, choice.Warnings)
		}
	}
}

func TestAThinkingModelGetsRoomAndTime(t *testing.T) {
	for _, tc := range []struct {
		id              string
		level           ThinkingLevel
		tokens, minutes int
	}{
		{"gemini-3.5-flash-lite", "", 8192, 2},
		{"gemini-3.5-flash-lite", ThinkHigh, 32768, 10},
		{"gemini-helium", "", 32768, 20},
		{"gemini-4-neon", ThinkXHigh, 32768, 20},
		{"unknown", "", 24576, 10},
	} {
		m, _ := catalogue(t, nil).Find(tc.id)
		if tokens, wait := m.OutputCap(8192, tc.level), m.Timeout(tc.level); tokens != tc.tokens || int(wait.Minutes()) != tc.minutes {
			t.Errorf("%+v: %d tokens in %v", tc, tokens, wait)
		}
	}
}

func TestCost(t *testing.T) {
	c := catalogue(t, map[string]Override{
		"Gemini-99":      {Input: new(1.0), Output: new(2.0)},
		"gemini-4-neon":  {Output: new(20.0)},
		"gemini-banana9": {Like: "gemini-3-pro-image"},
	})
	for _, tc := range []struct {
		id, day, location string
		usage             Usage
		usd               float64
	}{
		{"gemini-3-pro-image", "2027-01-02", "global", Usage{Input: 326, Output: 340, OutputImage: 2000, Thinking: 337}, 0.248776},
		{"gemini-3.8-flash", "2026-12-31", "", Usage{Input: 1e6, Output: 1e6}, 4.5},
		{"gemini-3.8-flash", "2027-01-01", "", Usage{Input: 1e6, Output: 1e6}, 9},
		{"gemini-3.8-flash", "2027-01-01", "europe-west4", Usage{Input: 1e6, Output: 1e6}, 9.9},
		{"gemini-3.1-pro-preview", "2027-01-02", "", Usage{Input: 200_000}, 0.4},
		{"gemini-3.1-pro-preview", "2027-01-02", "", Usage{Input: 200_000, Cached: 100_000, SearchQueries: 2}, 0.868},
		{"gemini-3.1-flash-lite", "2027-01-02", "", Usage{InputAudio: 1e6, CachedAudio: 1e6}, 0.55},
		{"gemini-3.5-flash-lite", "2027-01-02", "", Usage{InputAudio: 1e6}, 0.3},
		{"gemini-3.8-flash-tts", "2027-01-02", "", Usage{Output: 1e6}, 18},
		{"gemini-pro-latest", "2027-01-02", "", Usage{Input: 1e6, Output: 1e6}, 24},
		{"gemini-2.5-flash", "2027-01-02", "", Usage{Output: 1e6}, 2.5},
		{"gemini-99", "2027-01-02", "", Usage{Input: 1e6, Thinking: 1e6}, 3},
		{"gemini-4-neon", "2027-01-02", "", Usage{Input: 1e6, Output: 1e6}, 23},
	} {
		m, _ := c.Find(tc.id)
		price, _ := m.PriceOn(day(tc.day))
		if got := price.At(Vertex, tc.location).Cost(tc.usage); got != Nanos(tc.usd) {
			t.Errorf("%s on %s, %+v: %d nano-dollars, want $%v", tc.id, tc.day, tc.usage, got, tc.usd)
		}
	}
	m, _ := c.Find("gemini-banana9")
	if _, priced := m.PriceOn(time.Now()); priced || !m.Can(CanGenerateImage) {
		t.Errorf("like copied the wrong things: %+v", m)
	}
	if m, _ := catalogue(t, nil).Find("gemini-4-neon"); m.Prices[0].Output != Nanos(15) {
		t.Error("an override changed the built-in catalogue")
	}
}

func TestCostNeverFallsAsUsageGrows(t *testing.T) {
	models := catalogue(t, nil).Models()
	rapid.Check(t, func(t *rapid.T) {
		price, _ := rapid.SampledFrom(models).Draw(t, "model").PriceOn(time.Now())
		u := rapid.Make[Usage]().Draw(t, "usage")
		more := u
		more.Thinking = rapid.Int64Min(u.Thinking).Draw(t, "thinking")
		if low, high := price.Cost(u), price.Cost(more); low < 0 || high < low {
			t.Fatalf("cost went from %d to %d", low, high)
		}
	})
}

func TestBadOverrides(t *testing.T) {
	for want, o := range map[string]Override{
		"both input and output": {Input: new(1.0)},
		"-1 is not a rate":      {Input: new(-1.0), Output: new(1.0)},
		"NaN is not a rate":     {Input: new(math.NaN()), Output: new(1.0)},
		"not a current":         {Like: "gemini-2.0-flash"},
		"needs output_image":    {Like: "gemini-3-pro-image", Input: new(1.0), Output: new(1.0)},
	} {
		if _, err := NewCatalogue(map[string]Override{"new": o}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestPremium(t *testing.T) {
	var premium []string
	for _, m := range catalogue(t, nil).Models() {
		if m.Premium(day("2027-01-02")) && !m.Can(CanGenerateVideo) {
			premium = append(premium, strings.TrimPrefix(m.ID, "gemini-"))
		}
	}
	want := []string{"4-neon", "4-argon", "4-carbon", "3.1-pro-preview", "flash-latest", "pro-latest", "3-pro-image"}
	if !slices.Equal(premium, want) {
		t.Errorf("premium: %v", premium)
	}
}

func TestFitImage(t *testing.T) {
	c := catalogue(t, nil)
	for _, tc := range []struct {
		id            string
		width, height int
		ratio, size   string
	}{
		{"gemini-nano-banana-2.1", 1200, 630, "16:9", "1K"},
		{"gemini-nano-banana-2.1", 1920, 1080, "16:9", "2K"},
		{"gemini-nano-banana-2.1", 1025, 1024, "1:1", "2K"},
		{"gemini-nano-banana-2.1", 728, 90, "8:1", "1K"},
		{"gemini-nano-banana-2.1", 9000, 12000, "3:4", "4K"},
		{"gemini-3-pro-image", 728, 90, "21:9", "1K"},
		{"gemini-3.1-flash-image", 64, 64, "1:1", "512"},
		{"unknown", 1080, 1920, "9:16", "2K"},
	} {
		m, _ := c.Find(tc.id)
		if ratio, size := m.FitImage(tc.width, tc.height); ratio != tc.ratio || size != tc.size {
			t.Errorf("%+v: got %s at %s", tc, ratio, size)
		}
	}
}

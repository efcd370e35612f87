package svg

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gemdeck/gemdeck/imaging/program"
)

func wrap(body string) string {
	return `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 10 10">` + body + `</svg>`
}

func drawn(t *testing.T, document string, side int) (*image.RGBA, error) {
	t.Helper()
	d, err := Parse([]byte(document))
	if err != nil {
		return nil, err
	}
	return d.Draw(t.Context(), side, side)
}

func needRenderer(t *testing.T) {
	t.Helper()
	if !program.RSVGConvert.Installed() && os.Getenv("CI") == "" {
		t.Skip("rsvg-convert is not installed")
	}
}

func TestExportsLookAsLibrsvgDrawsThem(t *testing.T) {
	needRenderer(t)
	paths, _ := filepath.Glob("testdata/*.svg")
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			source, _ := os.ReadFile(path)
			d, err := Parse(source)
			if err != nil || !Sniff(bytes.NewReader(source)) {
				t.Fatalf("not recognised: %v", err)
			}
			width, height := int(4*d.size.x), int(4*d.size.y)
			file, err := program.DrawSVG(t.Context(), source, width, height)
			if err != nil {
				t.Fatal(err)
			}
			want, _ := png.Decode(bytes.NewReader(file))
			t.Setenv("PATH", "")
			got, err := d.Draw(t.Context(), width, height)
			if err != nil {
				t.Fatal(err)
			}
			var squares float64
			for y := range height {
				for x := range width {
					a, b := got.RGBAAt(x, y), color.RGBAModel.Convert(want.At(x, y)).(color.RGBA)
					for _, pair := range [][2]uint8{{a.R, b.R}, {a.G, b.G}, {a.B, b.B}, {a.A, b.A}} {
						squares += math.Pow(float64(pair[0])-float64(pair[1]), 2)
					}
				}
			}
			if likeness := 10 * math.Log10(255*255*float64(4*width*height)/squares); likeness < 38 {
				t.Errorf("%.1f dB", likeness)
			}
		})
	}
}

func TestTheSizeComesFromTheRoot(t *testing.T) {
	for attributes, want := range map[string]image.Point{
		`width="1in" height="72pt"`:                      {96, 96},
		`viewBox="0,0,24,12"`:                            {24, 12},
		`width="48" viewBox="0 0 24 12"`:                 {48, 24},
		`width="100%" height="100%" viewBox="5 5 30 20"`: {30, 20},
		`width="2em" height="1em"`:                       {32, 16},
	} {
		width, height, err := Measure(strings.NewReader("\ufeff<svg " + attributes + ">"))
		if err != nil || image.Pt(int(width+0.5), int(height+0.5)) != want {
			t.Errorf("%s: %g×%g, %v", attributes, width, height, err)
		}
	}
}

func TestWhatBrowsersDrawAndLibrsvgDoesNot(t *testing.T) {
	const square = `<rect width="10" height="10" `
	for name, document := range map[string]string{
		"variable":   wrap(`<style>:root{--brand: red}</style>` + square + `fill="var(--brand, blue)"/>`),
		"fallback":   wrap(square + `fill="var(--fill-0, #f00)"/>`),
		"alpha mask": wrap(`<mask id="m" style="mask-type:alpha">` + square + `/></mask>` + square + `fill="red" mask="url(#m)"/>`),
		"background": `<svg viewBox="0 0 10 10" style="background-color: red"/>`,
	} {
		if got, err := drawn(t, document, 4); err != nil || got.RGBAAt(2, 2) != (color.RGBA{255, 0, 0, 255}) {
			t.Errorf("%s: %v, %v", name, got, err)
		}
	}
}

const shadowed = `<filter id="f"><feOffset dx="5"/></filter><rect width="10" height="10" fill="red" filter="url(#f)"/>`

func TestWhatCannotBeDrawnRightIsRefusedByName(t *testing.T) {
	t.Setenv("PATH", "")
	for body, feature := range map[string]string{
		`<text>Acme</text>`: "text",
		shadowed:            "filter",
		`<pattern id="p"/><rect width="5" height="5" fill="url(#p)"/>`:       "pattern",
		`<path d="M0 0h5" marker-end="url(#m)"/>`:                            "markers",
		`<g style="mix-blend-mode:multiply"/>`:                               "blend mode",
		`<foreignObject/>`:                                                   "foreignObject",
		`<switch><foreignObject/><text>A label that is cut…</text></switch>`: "foreignObject",
		`<circle r="1"><animate attributeName="r"/></circle>`:                "animation",
		`<g style="transform:rotate(5deg)"/>`:                                "CSS property transform",
		`<rect width="5" height="5" fill="octarine"/>`:                       "octarine",
		`<image href="photo.png"/>`:                                          "another file",
		`<pattern><image href="file:///photo.png"/></pattern>`:               "another file",
		`<g filter="url(effects.svg#glow)"/>`:                                "another file",
		`<pattern><use href="tiles.svg#a"/></pattern>`:                       "another file",
		`<use href="sprites.svg#logo"/>`:                                     "another file",
		`<style>@import "more.css";</style>`:                                 "@import",
	} {
		_, err := drawn(t, wrap(body), 4)
		if unsupported, ok := errors.AsType[*UnsupportedError](err); !ok || !strings.Contains(unsupported.Feature, feature) {
			t.Errorf("%s: got %v, want a refusal of %s", body, err, feature)
		}
	}
}

func TestAnInstalledRendererDrawsTheRest(t *testing.T) {
	needRenderer(t)
	got, err := drawn(t, wrap(shadowed), 20)
	if err != nil || got.RGBAAt(4, 10).A != 0 || got.RGBAAt(15, 10).R != 255 {
		t.Errorf("the filter was not applied: %v", err)
	}
}

func TestSizeAndNestingAreBounded(t *testing.T) {
	var doubling strings.Builder
	for i := range 25 {
		fmt.Fprintf(&doubling, `<g id="u%d"><use href="#u%[2]d"/><use href="#u%[2]d"/></g>`, i+1, i)
	}
	for name, c := range map[string]struct{ document, want string }{
		"deep":           {wrap(strings.Repeat("<g>", 100) + strings.Repeat("</g>", 100)), "nested"},
		"uses itself":    {wrap(`<g id="a"><use href="#a"/></g>`), "refers to itself"},
		"clips itself":   {wrap(`<clipPath id="a" clip-path="url(#a)"/><g clip-path="url(#a)"/>`), "refers to itself"},
		"masks itself":   {wrap(`<mask id="a"><g mask="url(#a)"/></mask><g mask="url(#a)"/>`), "refers to itself"},
		"symbol":         {wrap(`<symbol id="a" mask="url(#b)"/><mask id="b"><use href="#a"/></mask><use href="#a"/>`), "refers to itself"},
		"gradient":       {wrap(`<linearGradient id="a" href="#a"/><rect width="1" height="1" fill="url(#a)"/>`), "refers to itself"},
		"doubling":       {wrap(`<defs><rect id="u0" width="1" height="1"/>` + doubling.String() + `</defs><use href="#u25"/>`), "elements"},
		"dashes":         {wrap(`<path d="M0 0h9" stroke="red" stroke-dasharray="1e-9"/>`), "too complex"},
		"nested entity":  {`<!DOCTYPE svg [<!ENTITY a "aa"><!ENTITY b "&a;&a;">]>` + wrap("&b;"), "entity"},
		"outside entity": {`<!DOCTYPE svg [<!ENTITY a SYSTEM "other.txt">]>` + wrap("&a;"), "entity"},
		"cut short":      {wrap(`<rect/>`)[:65], "not well-formed"},
		"no size":        {`<svg><rect width="1" height="1"/></svg>`, "no size"},
	} {
		if _, err := drawn(t, c.document, 4); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func FuzzDraw(f *testing.F) {
	paths, _ := filepath.Glob("testdata/*.svg")
	for _, path := range paths {
		source, _ := os.ReadFile(path)
		f.Add(string(source))
	}
	f.Add(wrap(`<path d="M-1e300 0L1e300 1e-300A0.0001 1e308 0 1 1 5 5z" stroke="red" stroke-width="1e30"/><circle r="1e-30" stroke="red"/>`))
	f.Fuzz(func(t *testing.T, document string) {
		t.Setenv("PATH", "")
		if got, err := drawn(t, document, 16); err == nil && got.Rect.Dx() != 16 {
			t.Errorf("drawn at %v", got.Rect)
		}
	})
}

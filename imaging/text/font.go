package text

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"log"
	"math"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/go-text/typesetting/font"
	"github.com/go-text/typesetting/font/opentype"
	"github.com/go-text/typesetting/fontscan"
	"golang.org/x/image/font/gofont/gobold"
	"golang.org/x/image/font/gofont/gomono"
	"golang.org/x/image/font/gofont/goregular"
)

// A Font is one face. It caches its glyphs, so only one goroutine may use it.
type Font struct {
	face *font.Face
	// aspect is the weight and slant to look for in a font that stands in for this one.
	aspect font.Aspect
}

// ReadFont reads a TrueType, OpenType or WOFF file, or the first face of a collection.
func ReadFont(file *io.SectionReader) (Font, error) {
	face, err := readFace(file, 0)
	if err != nil {
		return Font{}, fmt.Errorf("it cannot be read as a TTF, OTF, TTC or WOFF font (%w); for WOFF2, run woff2_decompress on it first", err)
	}
	return Font{face, face.Describe().Aspect}, nil
}

func readFace(file font.Resource, index int) (*font.Face, error) {
	loaders, err := opentype.NewLoaders(file)
	if err != nil {
		return nil, err
	}
	if index >= len(loaders) {
		return nil, errors.New("the collection lacks that face")
	}
	parsed, err := font.NewFont(loaders[index])
	if err != nil {
		return nil, err
	}
	return font.NewFace(parsed), nil
}

// A Library finds fonts. Only one goroutine may use it.
type Library struct {
	// IndexDir is where the index of the system's fonts is cached. If it is empty, they are not used.
	IndexDir string

	found     map[string]Font
	installed []fontscan.Footprint
	scanned   bool
	opened    map[fontscan.Location]*font.Face
}

// Find returns the font of a name: "sans" (also for ""), "bold" and "mono" are
// embedded, and any other is an installed family with an optional style, such as
// "Inter Bold". Of a list as CSS writes it, the first that exists is taken.
func (l *Library) Find(names string) (Font, error) {
	if f, known := l.found[names]; known {
		return f, nil
	}
	for name := range strings.SplitSeq(names, ",") {
		name = plainName(name)
		f, ok := embedded(name)
		if !ok {
			f, ok = l.findInstalled(name)
		}
		if ok {
			if l.found == nil {
				l.found = map[string]Font{}
			}
			l.found[names] = f
			return f, nil
		}
	}
	return Font{}, fmt.Errorf("no font named %q is installed; use sans, bold, mono or the path of a font file", names)
}

// plainName drops what varies between spellings of a font's name.
func plainName(name string) string {
	return strings.ToLower(strings.NewReplacer(" ", "", "-", "", "_", "", `"`, "", "'", "").Replace(name))
}

func embedded(name string) (Font, bool) {
	var data []byte
	switch name {
	case "", "sans", "sansserif", "systemui", "regular", "default":
		data = goregular.TTF
	case "bold", "sansbold", "sansserifbold", "boldsans":
		data = gobold.TTF
	case "mono", "monospace":
		data = gomono.TTF
	default:
		return Font{}, false
	}
	f, err := ReadFont(io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))))
	return f, err == nil
}

func (l *Library) findInstalled(name string) (Font, bool) {
	styled, styledAspect := splitStyle(name)
	// The whole name goes first: Arial Black is a family, and Inter Black a weight.
	for _, want := range []font.Description{{Family: name, Aspect: regular()}, {Family: styled, Aspect: styledAspect}} {
		families := []string{want.Family}
		if want.Family == "serif" {
			families = []string{"georgia", "timesnewroman", "notoserif", "liberationserif", "dejavuserif"}
		}
		for _, family := range families {
			if face := l.nearest(want.Aspect, func(f *fontscan.Footprint) bool { return plainName(f.Family) == family }); face != nil {
				face = font.NewFace(face.Font) // a variable font is one file for every weight
				face.SetVariations([]font.Variation{{Tag: opentype.MustNewTag("wght"), Value: float32(want.Aspect.Weight)}})
				return Font{face, want.Aspect}, true
			}
		}
	}
	return Font{}, false
}

func regular() font.Aspect {
	return font.Aspect{Style: font.StyleNormal, Weight: font.WeightNormal, Stretch: font.StretchNormal}
}

// splitStyle takes the weight and the slant off the end of a plain name.
func splitStyle(name string) (family string, aspect font.Aspect) {
	parts := regexp.MustCompile(`(?s)^(.*?)(thin|extralight|light|regular|medium|semibold|bold|extrabold|black)?(italic|oblique)?$`).FindStringSubmatch(name)
	weights := []string{"thin", "extralight", "light", "regular", "medium", "semibold", "bold", "extrabold", "black"}
	aspect = regular()
	aspect.Weight = font.Weight(100 * (1 + slices.Index(weights, cmp.Or(parts[2], "regular"))))
	if parts[3] != "" {
		aspect.Style = font.StyleItalic
	}
	return parts[1], aspect
}

// nearest opens the installed font that is most like want, among those that suit. It is nil if none does.
func (l *Library) nearest(want font.Aspect, suits func(*fontscan.Footprint) bool) *font.Face {
	if !l.scanned && l.IndexDir != "" {
		l.scanned, l.opened = true, map[fontscan.Location]*font.Face{}
		l.installed, _ = fontscan.SystemFonts(log.New(io.Discard, "", 0), l.IndexDir) // a computer may have no fonts
	}
	var suitable []*fontscan.Footprint
	for i := range l.installed {
		// The Last Resort font has a box for every character.
		if f := &l.installed[i]; !strings.Contains(f.Family, "lastresort") && suits(f) {
			suitable = append(suitable, f)
		}
	}
	distance := func(f *fontscan.Footprint) float64 {
		d := math.Abs(float64(f.Aspect.Weight-want.Weight)) + 1000*math.Abs(float64(f.Aspect.Stretch-want.Stretch))
		if f.Aspect.Style != want.Style {
			d += 1000
		}
		if !strings.Contains(f.Family, "sans") || strings.Contains(f.Family, "mono") {
			d++ // among equals, one that goes with the embedded font
		}
		return d
	}
	slices.SortStableFunc(suitable, func(a, b *fontscan.Footprint) int { return cmp.Compare(distance(a), distance(b)) })
	for _, f := range suitable {
		if face := l.open(f.Location); face != nil {
			return face
		}
	}
	return nil
}

// open returns nil for a font that cannot be read, so that the next best is tried.
func (l *Library) open(at fontscan.Location) *font.Face {
	if _, tried := l.opened[at]; !tried {
		l.opened[at] = nil
		if file, err := os.Open(at.File); err == nil {
			defer file.Close()
			l.opened[at], _ = readFace(file, int(at.Index))
		}
	}
	return l.opened[at]
}

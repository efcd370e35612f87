// Package text shapes, wraps and draws text.
//
// A [Library] finds a [Font], and [Library.Set] lays text out as a [Block],
// whose size is known before it is drawn. No font is read until it is needed.
package text

import (
	"errors"
	"fmt"
	"image"
	"math"
	"strings"
	"unicode"

	"github.com/go-text/typesetting/di"
	"github.com/go-text/typesetting/font"
	"github.com/go-text/typesetting/shaping"
	"golang.org/x/image/math/fixed"
	"golang.org/x/text/unicode/norm"
)

// The most that one block holds.
const (
	MaxSize   = 2000 // pixels to the em
	MaxLength = 10_000
)

// maxClusterRunes is past what any script needs. More marks on one letter would take minutes to draw over each other.
const maxClusterRunes = 32

// lineSpacing is the least distance between baselines, in ems.
const lineSpacing = 1.2

// Align is where a line sits between the block's sides.
type Align int

// The alignments. Start is the side that the paragraph is read from.
const (
	Start Align = iota
	Left
	Center
	Right
)

// Style is how text is set.
type Style struct {
	Font Font
	// Size is in pixels to the em, as in CSS.
	Size float64
	// Width is where lines wrap, and 0 is nowhere.
	Width int
	// FillWidth makes the block Width wide, rather than as wide as its longest line.
	FillWidth bool
	Align     Align
}

// A Block is text that has been laid out.
type Block struct {
	// Size holds every line. Ink may reach a little past it, as an italic's does.
	Size image.Point
	// BrokeWord reports that a word was wider than the block.
	BrokeWord bool
	glyphs    []glyph
	em        float32
}

// A glyph has its origin on the baseline, in pixels from the block's top left corner.
type glyph struct {
	face *font.Face
	id   font.GID
	x, y float32
	ink  image.Rectangle // from the origin
}

// A line has its glyphs from left to right, starting at 0.
type line struct {
	glyphs                 []glyph
	width, ascent, descent float32
	rightToLeft, brokeWord bool
}

// Set lays text out. A character that no font has is an error.
func (l *Library) Set(text string, style Style) (*Block, error) {
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\u2028", "\n", "\u2029", "\n", "\t", "    ").Replace(norm.NFC.String(text))
	switch length := len([]rune(text)); {
	case strings.TrimSpace(text) == "":
		return nil, errors.New("the text is empty")
	case length > MaxLength:
		return nil, fmt.Errorf("the text has %d characters, over the limit of %d", length, MaxLength)
	case !(style.Size >= 1 && style.Size <= MaxSize):
		return nil, fmt.Errorf("size must be from 1 to %d pixels, not %g", MaxSize, style.Size)
	}
	s := setter{Style: style, faces: fallbacks{library: l, aspect: style.Font.aspect, faces: []*font.Face{style.Font.face}}}
	var lines []line
	for paragraph := range strings.SplitSeq(strings.Trim(text, "\n"), "\n") {
		wrapped, err := s.paragraph([]rune(paragraph))
		if err != nil {
			return nil, err
		}
		lines = append(lines, wrapped...)
	}
	return style.stack(lines), nil
}

// Fit sets text at the largest whole size, up to the style's, at which it is at
// most height tall and no word is broken. If none fits, it is set at the smallest.
func (l *Library) Fit(text string, style Style, height int) (best *Block, err error) {
	for low, high := 1, max(1, int(style.Size)); low <= high; {
		size := (low + high + 1) / 2
		style.Size = float64(size)
		block, err := l.Set(text, style)
		if err != nil {
			return nil, err
		}
		if size == 1 || block.Size.Y <= height && !block.BrokeWord {
			best, low = block, size+1
		} else {
			high = size - 1
		}
	}
	return best, nil
}

func (s Style) stack(lines []line) *Block {
	block := &Block{em: float32(s.Size)}
	var width, top float32
	for _, l := range lines {
		width = max(width, l.width)
	}
	if s.FillWidth {
		width = max(width, float32(s.Width))
	}
	for _, l := range lines {
		var left float32
		switch {
		case s.Align == Center:
			left = (width - l.width) / 2
		case s.Align == Right, s.Align == Start && l.rightToLeft:
			left = width - l.width
		}
		height := max(l.ascent+l.descent, lineSpacing*block.em)
		baseline := float32(math.Round(float64(top + (height+l.ascent-l.descent)/2))) // on a pixel, so that it is sharp
		for _, g := range l.glyphs {
			g.x, g.y = g.x+left, g.y+baseline
			block.glyphs = append(block.glyphs, g)
		}
		top += height
		block.BrokeWord = block.BrokeWord || l.brokeWord
	}
	block.Size = image.Pt(int(math.Ceil(float64(width))), int(math.Ceil(float64(top))))
	return block
}

// A setter shapes the paragraphs of one block.
type setter struct {
	Style
	faces     fallbacks
	segmenter shaping.Segmenter
	shaper    shaping.HarfbuzzShaper
	wrapper   shaping.LineWrapper
}

func (s *setter) paragraph(text []rune) ([]line, error) {
	if len(text) == 0 {
		return []line{{}}, nil
	}
	levels, base := embeddingLevels(text)
	runs, err := s.shape(text, levels)
	if err != nil {
		return nil, err
	}
	const unwrapped = 1 << 24 // wider than any picture, and within 26.6 fixed point
	width := unwrapped
	if s.Width > 0 {
		width = min(s.Width, unwrapped)
	}
	config := shaping.WrapConfig{Direction: directionOf(base), DisableTrailingWhitespaceTrim: true}
	wrapped, _ := s.wrapper.WrapParagraph(config, width, text, shaping.NewSliceIterator(runs))
	breaks := lineBreaks(text)
	var lines []line
	for _, runs := range wrapped {
		if len(runs) == 0 {
			continue
		}
		last := runs[len(runs)-1].Runes
		end := last.Offset + last.Count
		l := newLine(visualOrder(runs, levels), visibleLength(text[:end]))
		l.rightToLeft, l.brokeWord = base == 1, !breaks[end]
		lines = append(lines, l)
	}
	return lines, nil
}

// shape returns runs of one level, script and face each, in the order of the text.
func (s *setter) shape(text []rune, levels []level) (runs []shaping.Output, err error) {
	faces := s.faces.facesOf(text)
	for start, end := 0, 0; start < len(text); start = end {
		for end < len(text) && levels[end] == levels[start] && faces[end] == faces[start] {
			end++
		}
		whole := shaping.Input{Text: text, RunStart: start, RunEnd: end, Direction: directionOf(levels[start]), Size: fixed.Int26_6(s.Size * 64)}
		for _, input := range s.segmenter.Split(whole, oneFace{faces[start]}) {
			run := s.shaper.Shape(input)
			for _, g := range run.Glyphs {
				if g.RunesCount() > maxClusterRunes {
					return nil, fmt.Errorf("%q carries more than %d marks", text[g.TextIndex()], maxClusterRunes-1)
				}
				if r := text[g.TextIndex()]; !drawable(run.Face, g.GlyphID) && !unicode.IsSpace(r) {
					cluster := text[g.TextIndex():][:max(1, g.RunesCount())]
					return nil, fmt.Errorf("no font on this computer can draw %q (%U); give font the path of one that can", string(cluster), r)
				}
			}
			runs = append(runs, run)
		}
	}
	return runs, nil
}

func directionOf(l level) di.Direction {
	if l%2 == 1 {
		return di.DirectionRTL
	}
	return di.DirectionLTR
}

func visibleLength(text []rune) int {
	for len(text) > 0 && unicode.IsSpace(text[len(text)-1]) {
		text = text[:len(text)-1]
	}
	return len(text)
}

// newLine places the glyphs of the text before end, which leaves out the spaces that a line ends in.
func newLine(runs []shaping.Output, end int) (l line) {
	for _, run := range runs {
		l.ascent, l.descent = max(l.ascent, pixels(run.LineBounds.Ascent)), max(l.descent, -pixels(run.LineBounds.Descent))
		for _, g := range run.Glyphs {
			if g.TextIndex() >= end {
				continue
			}
			if g.GlyphID != 0 && g.Width != 0 {
				ink := image.Rect(g.XBearing.Floor(), -g.YBearing.Ceil(), (g.XBearing + g.Width).Ceil(), -(g.YBearing + g.Height).Floor())
				l.glyphs = append(l.glyphs, glyph{run.Face, g.GlyphID, l.width + pixels(g.XOffset), -pixels(g.YOffset), ink})
			}
			l.width += pixels(g.Advance)
		}
	}
	return l
}

func pixels(v fixed.Int26_6) float32 { return float32(v) / 64 }

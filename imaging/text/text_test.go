package text

import (
	"bytes"
	"image"
	"image/color"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/go-text/typesetting/font"
	"github.com/go-text/typesetting/shaping"
	"golang.org/x/image/font/gofont/goitalic"
	"pgregory.net/rapid"
)

func set(t interface{ Fatal(...any) }, text string, style Style) *Block {
	var fonts Library
	if style.Font.face == nil {
		style.Font, _ = fonts.Find("")
	}
	block, err := fonts.Set(text, style)
	if err != nil {
		t.Fatal(err)
	}
	return block
}

// inked returns the rectangle that drawing touches.
func inked(block *Block) (box image.Rectangle) {
	paper := image.NewAlpha(block.Bounds().Inset(-20))
	block.Draw(paper, image.Point{}, color.Black)
	for i, alpha := range paper.Pix {
		if at := paper.Rect.Min.Add(image.Pt(i%paper.Stride, i/paper.Stride)); alpha > 0 {
			box = box.Union(image.Rectangle{Min: at, Max: at.Add(image.Pt(1, 1))})
		}
	}
	return box
}

func TestWrappingKeepsEveryLetterWithinTheWidth(t *testing.T) {
	var fonts Library
	sans, _ := fonts.Find("sans")
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringMatching(`[a-eWé]{1,12}([ \n][a-eWé]{1,12}){0,8}`).Draw(t, "text")
		style := Style{Font: sans, Size: 16, Width: rapid.IntRange(20, 300).Draw(t, "width")}
		block := set(t, text, style)
		if letters := len([]rune(strings.Join(strings.Fields(text), ""))); len(block.glyphs) != letters || block.Size.X > style.Width {
			t.Fatalf("%d glyphs for %d letters, %d wide", len(block.glyphs), letters, block.Size.X)
		}
		if ink := inked(block); ink.Empty() || !ink.In(block.Bounds()) {
			t.Fatalf("ink %v, bounds %v", ink, block.Bounds())
		}
	})
}

func TestAlignment(t *testing.T) {
	for align, middle := range map[Align]int{Start: 10, Left: 10, Center: 100, Right: 190} {
		ink := inked(set(t, "Hi  ", Style{Size: 20, Width: 200, FillWidth: true, Align: align}))
		if off := (ink.Min.X+ink.Max.X)/2 - middle; off < -3 || off > 3 {
			t.Errorf("alignment %d put the ink at %v", align, ink)
		}
	}
}

func TestSpellingsOfOneTextLookAlike(t *testing.T) {
	want := set(t, "café\nau lait", Style{Size: 20})
	for _, text := range []string{"cafe\u0301\nau lait", "café\r\nau lait\r\n", "\ufeffcafé\nau lait"} {
		if got := set(t, text, Style{Size: 20}); got.Size != want.Size || inked(got) != inked(want) {
			t.Errorf("%q is %v, want %v", text, got.Size, want.Size)
		}
	}
}

func TestFitIsTheLargestSizeThatFits(t *testing.T) {
	var fonts Library
	bold, _ := fonts.Find("Bold")
	style := Style{Font: bold, Size: 200, Width: 300}
	block, err := fonts.Fit("A headline of several words", style, 100)
	if err != nil || block.Size.Y > 100 || block.BrokeWord {
		t.Fatal(block, err)
	}
	style.Size = float64(block.em) + 1
	if larger := set(t, "A headline of several words", style); larger.Size.Y <= 100 && !larger.BrokeWord {
		t.Errorf("size %g would fit too", style.Size)
	}
}

func TestRefusals(t *testing.T) {
	var fonts Library
	sans, _ := fonts.Find(`"No Such Font", sans-serif`)
	for text, want := range map[string]string{"a 日 b": "U+65E5", "\x07": "U+0007", "x" + strings.Repeat("\u0301", 40): "marks", " \n": "empty", strings.Repeat("a", MaxLength+1): "limit"} {
		if _, err := fonts.Set(text, Style{Font: sans, Size: 12}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.10q: got %v, want %s", text, err, want)
		}
	}
	if _, err := fonts.Find("No Such Font"); err == nil {
		t.Error("another font stood in for an unknown one")
	}
	if _, err := ReadFont(io.NewSectionReader(strings.NewReader("wOF2 and so on"), 0, 14)); err == nil {
		t.Error("junk was read as a font")
	}
}

func TestAFontFileIsUsed(t *testing.T) {
	italic, err := ReadFont(io.NewSectionReader(bytes.NewReader(goitalic.TTF), 0, int64(len(goitalic.TTF))))
	if err != nil {
		t.Fatal(err)
	}
	if slanted, upright := inked(set(t, "I", Style{Font: italic, Size: 80})), inked(set(t, "I", Style{Size: 80})); slanted.Dx() <= upright.Dx() {
		t.Errorf("the italic covers %v, the upright %v", slanted, upright)
	}
}

func TestAStandInDrawsOnlyWhatTheFontLacks(t *testing.T) {
	var fonts Library
	sans, _ := fonts.Find("sans")
	narrow, _ := fonts.Find("mono")
	narrow.face.Cmap = withoutRune{narrow.face.Cmap, 'b'}
	faces := (&fallbacks{library: &fonts, faces: []*font.Face{narrow.face}}).facesOf([]rune("ab\u200d a"))
	if want := []*font.Face{narrow.face, sans.face, sans.face, narrow.face, narrow.face}; !slices.Equal(faces, want) {
		t.Errorf("got %p, want %p", faces, want)
	}
}

type withoutRune struct {
	font.Cmap
	missing rune
}

func (c withoutRune) Lookup(r rune) (font.GID, bool) {
	if r == c.missing {
		return 0, false
	}
	return c.Cmap.Lookup(r)
}

func TestVisualOrder(t *testing.T) {
	// Capitals stand for Hebrew letters.
	for logical, want := range map[string]string{
		"ab CD ef":         "ab DC ef",
		"ab CD 12 EF gh":   "ab FE 12 DC gh",
		"ab CD 1.5% ef":    "ab 1.5% DC ef",
		"AB cd 12 EF.":     ".FE cd 12 BA",
		"12 AB, cd ef, GH": "HG ,cd ef ,BA 12",
	} {
		text := []rune(strings.Map(func(r rune) rune {
			if r >= 'A' && r <= 'Z' {
				return r - 'A' + 'א'
			}
			return r
		}, logical))
		levels, _ := embeddingLevels(text)
		runs := make(shaping.Line, len(text))
		for i := range runs {
			runs[i].Runes = shaping.Range{Offset: i, Count: 1}
		}
		var got []byte
		for _, run := range visualOrder(runs, levels) {
			got = append(got, logical[run.Runes.Offset])
		}
		if string(got) != want {
			t.Errorf("%q shows as %q, want %q", logical, got, want)
		}
	}
}

func TestSplitStyle(t *testing.T) {
	for name, want := range map[string]float32{"Inter": 400, "Inter-SemiBold": 600, "Inter Bold Italic": 700, "inter extra light": 200} {
		if family, aspect := splitStyle(plainName(name)); family != "inter" || float32(aspect.Weight) != want {
			t.Errorf("%s is %s at %v", name, family, aspect)
		}
	}
}

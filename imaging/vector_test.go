package imaging_test

import (
	"errors"
	"image"
	"io"
	"strings"
	"testing"

	"github.com/gemdeck/gemdeck/imaging"
	"github.com/gemdeck/gemdeck/imaging/imagingtest"
)

func document(text string) *io.SectionReader {
	return io.NewSectionReader(strings.NewReader(text), 0, int64(len(text)))
}

func TestVectorArtKeepsItsExactProportionsAtAnySize(t *testing.T) {
	file := document("<!--" + strings.Repeat(" licence", 1000) + `--><svg viewBox="0 0 24 7.4"><rect width="12" height="7.4"/></svg>`)
	own, err := imaging.Probe(file)
	if err != nil || own.Size() != image.Pt(24, 7) {
		t.Fatalf("%+v, %v", own, err)
	}
	img, _, err := imagingtest.Decode(imaging.DrawnAt(file, imaging.Scaling{Width: 240}.DrawnSize(own.Aspect)))
	if err != nil || img.Bounds().Size() != image.Pt(240, 74) {
		t.Fatalf("%v, %v", img, err)
	}
	_, _, _, inside := img.At(119, 30).RGBA()
	if _, _, _, outside := img.At(120, 30).RGBA(); inside != 0xffff || outside != 0 {
		t.Errorf("the edge is soft: %d, %d", inside, outside)
	}
}

func TestAnSVGThatCannotBeDrawnIsNotCalledDamaged(t *testing.T) {
	t.Setenv("PATH", "")
	_, _, err := imagingtest.Decode(document(`<svg viewBox="0 0 9 9"><text>Acme</text></svg>`))
	if rare, ok := errors.AsType[*imaging.UnsupportedError](err); !ok || !strings.Contains(rare.Kind, "text") || !strings.HasPrefix(rare.Command, "rsvg-convert") {
		t.Errorf("got %v", err)
	}
}

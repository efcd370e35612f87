package input_test

import (
	"encoding/binary"
	"image"
	"image/color"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/gemdeck/gemdeck/imaging"
	"github.com/gemdeck/gemdeck/providers/simulator"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/engine"
	"github.com/gemdeck/gemdeck/server/engine/enginetest"
)

func look(r *enginetest.Rig, images ...string) (*engine.TextResult, simulator.Call) {
	r.T.Helper()
	result, err := r.AnalyzeImage(r.T.Context(), call.Caller{}, engine.AnalyzeImageRequest{Images: images})
	r.Check(err)
	calls := r.API.Calls()
	return result, calls[len(calls)-1]
}

func TestALongScreenshotGoesInPartsAndIsPricedSo(t *testing.T) {
	r := enginetest.New(t)
	r.Set(func(s *call.Settings) { s.MaxLongEdge = 128 })
	for _, size := range []image.Point{{80, 1000}, {1000, 80}} {
		r.WritePicture("page.png", enginetest.Gradient(size.X, size.Y))
		result, sent := look(r, "page.png")
		length := 0
		for _, part := range sent.Media {
			_, info := r.Decoded(part.Data)
			if length += max(info.Width, info.Height); min(info.Width, info.Height) != 80 {
				t.Errorf("a part of %v was shrunk to %v", size, info.Size())
			}
		}
		if in := result.Inputs[0]; length <= 1000 || in.Parts != len(sent.Media) || image.Pt(in.Width, in.Height) != size {
			t.Errorf("%d pixels were sent in %d parts, and the agent was told %+v", length, len(sent.Media), in)
		}
	}
	r.WantHoldsCovered()
}

func TestPicturesGoByNumberNameAndTrueSize(t *testing.T) {
	r := enginetest.New(t)
	r.Set(func(s *call.Settings) { s.MaxLongEdge = 100 })
	r.WritePicture("shots/a.png", enginetest.Gradient(200, 120))
	r.WritePicture("shots/b.jpg", enginetest.Gradient(20, 10))
	result, sent := look(r, "shots/*", "shots/a.png")
	want := "Image 1 (\"a.png\"), 200×120 pixels, shown at 100×60:\nImage 2 (\"b.jpg\"), 20×10 pixels:\nImage 3 (\"a.png\")"
	if !strings.HasPrefix(sent.Prompt, want) || len(result.Inputs) != 3 || result.Inputs[0].Width != 200 {
		t.Errorf("the model read %q, and the agent %+v", sent.Prompt, result.Inputs)
	}
	result, err := r.Analyze(engine.AnalyzeMediaRequest{File: "shots/*.jpg"})
	if r.Check(err); result.Inputs[0].Source != r.Path("shots/b.jpg") {
		t.Errorf("the glob gave %+v", result.Inputs)
	}
}

// scan is a TIFF whose pages are each one pixel, of the given grey.
func scan(greys ...uint16) []byte {
	file := []byte("II*\x00\x08\x00\x00\x00")
	for i, grey := range greys {
		const directoryBytes = 2 + 8*12 + 4
		pixel := uint16(len(file) + directoryBytes)
		next := pixel + 2
		if i == len(greys)-1 {
			next = 0
		}
		fields := []uint16{8}
		for _, tag := range [][2]uint16{{256, 1}, {257, 1}, {258, 8}, {259, 1}, {262, 1}, {273, pixel}, {278, 1}, {279, 1}} {
			fields = append(fields, tag[0], 3, 1, 0, tag[1], 0)
		}
		file, _ = binary.Append(file, binary.LittleEndian, append(fields, next, 0, grey))
	}
	return file
}

func TestEveryPageOfAScanIsSent(t *testing.T) {
	r := enginetest.New(t)
	r.Write("scan.tif", scan(0, 100, 200))
	result, sent := look(r, "scan.tif")
	if len(sent.Media) != 3 || result.Inputs[0].Pages != 3 || len(result.Warnings) > 0 || !strings.Contains(sent.Prompt, "page 3 of 3") {
		t.Fatalf("%d pages were sent with %q: %+v", len(sent.Media), sent.Prompt, result)
	}
	for i, page := range sent.Media {
		if img, _ := r.Decoded(page.Data); color.GrayModel.Convert(img.At(0, 0)) != (color.Gray{Y: uint8(100 * i)}) {
			t.Errorf("page %d is %v", i+1, img.At(0, 0))
		}
	}
	r.WantHoldsCovered()

	r.Write("book.tif", scan(make([]uint16, 301)...))
	_, err := r.Analyze(engine.AnalyzeMediaRequest{File: "book.tif"})
	r.WantError(err, call.InvalidInput, "more than the 300")
}

func TestTransparentArtGetsAGroundThatContrasts(t *testing.T) {
	r := enginetest.New(t)
	box := func(x int, fill string) string {
		return `<rect x="` + string(rune('0'+x)) + `" y="2" width="2" height="5" fill="` + fill + `"/>`
	}
	for art, want := range map[string]uint8{box(2, "black"): 255, box(2, "white"): 0, box(2, "white") + box(6, "black"): 128} {
		r.Write("logo.svg", []byte(`<svg viewBox="0 0 10 10">`+art+`</svg>`))
		result, sent := look(r, "logo.svg")
		img, info := r.Decoded(sent.Media[0].Data)
		if color.GrayModel.Convert(img.At(0, 0)) != (color.Gray{Y: want}) || !imaging.Opaque(img) || !strings.Contains(sent.Prompt, "transparent areas") {
			t.Errorf("%s is on %v, with %q", art, img.At(0, 0), sent.Prompt)
		}
		if info.Width != 1024 || result.Inputs[0].Width != 10 {
			t.Errorf("it was drawn at %v, and called %+v", info.Size(), result.Inputs)
		}
	}
}

func TestAnImagesAddressIsFetchedOnce(t *testing.T) {
	r := enginetest.New(t)
	r.Set(func(s *call.Settings) { s.AllowPrivateURLs = true })
	picture := r.Encoded(enginetest.RedOnWhite(), imaging.PNG)
	var fetches atomic.Int32
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fetches.Add(1)
		_, _ = w.Write(picture)
	}))
	defer site.Close()
	_, err := r.Analyze(engine.AnalyzeMediaRequest{File: site.URL + "/private/cat.png?token=abc"})
	r.Check(err)
	if prompt := r.API.Calls()[0].Prompt; fetches.Load() != 1 || !strings.Contains(prompt, `("cat.png")`) {
		t.Errorf("it was fetched %d times, and sent as %q", fetches.Load(), prompt)
	}
}

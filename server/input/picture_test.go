package input_test

import (
	"bytes"
	"image"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gemdeck/gemdeck/imaging"
	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/engine"
	"github.com/gemdeck/gemdeck/server/engine/enginetest"
	"github.com/gemdeck/gemdeck/server/models"
)

// withExif marks a JPEG as taken sideways (orientation 6), and adds a note as a camera would.
func withExif(jpeg []byte, note string) []byte {
	exif := "Exif\x00\x00MM\x00*\x00\x00\x00\x08" + "\x00\x01" + "\x01\x12\x00\x03\x00\x00\x00\x01\x00\x06\x00\x00" + "\x00\x00\x00\x00" + note
	return slices.Concat(jpeg[:2], []byte{0xff, 0xe1, 0, byte(len(exif) + 2)}, []byte(exif), jpeg[2:])
}

func TestPicturesAreSentUprightStrippedAndBounded(t *testing.T) {
	r := enginetest.New(t)
	r.Set(func(s *call.Settings) { s.MaxLongEdge = 200 })
	const place = "51.5007N 0.1246W"
	r.Write("small.jpg", withExif(r.Encoded(enginetest.Gradient(120, 80), imaging.JPEG), place))
	r.Write("shot 1.02\u202fPM.png", r.Encoded(enginetest.Gradient(800, 400), imaging.PNG))
	_, err := r.AnalyzeImage(t.Context(), call.Caller{}, engine.AnalyzeImageRequest{Images: []string{"small.jpg", "shot 1.02 PM.png"}})
	r.Check(err)

	for i, want := range [][2]int{{80, 120}, {200, 100}} {
		sent := r.API.Calls()[0].Media[i]
		if _, got := r.Decoded(sent.Data); [2]int{got.Width, got.Height} != want || sent.MIME != got.Format.MIME() || bytes.Contains(sent.Data, []byte(place)) {
			t.Errorf("picture %d went as %s, %+v", i, sent.MIME, got)
		}
	}
}

func TestVertexIsNotSentAnImageOverItsLimit(t *testing.T) {
	t.Parallel()
	r := enginetest.New(t)
	r.MoveTo(providers.Vertex)
	noise := image.NewNRGBA(image.Rect(0, 0, 1600, 1600)) // a PNG that fits goes as it is
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise.Pix)
	for i := 3; i < len(noise.Pix); i += 4 {
		noise.Pix[i] = 255
	}
	r.Write("noise.png", r.Encoded(noise, imaging.PNG))
	_, err := r.Analyze(engine.AnalyzeMediaRequest{File: "noise.png"})
	r.WantError(err, call.InvalidInput, "up to 7.0 MB", "backend gemini")
	r.WantRequests(0)
	_, err = r.Analyze(engine.AnalyzeMediaRequest{File: "noise.png", ModelOptions: models.ModelOptions{Backend: "gemini"}})
	r.Check(err)
}

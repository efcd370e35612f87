package e2e

import (
	"bytes"
	"encoding/binary"
	"image"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"

	"github.com/gemdeck/gemdeck/imaging"
	"github.com/gemdeck/gemdeck/imaging/imagingtest"
	"github.com/gemdeck/gemdeck/server/media"
)

// put writes a file into the project.
func (w *world) put(name string, content []byte) {
	w.t.Helper()
	path := filepath.Join(w.project, name)
	w.check(os.MkdirAll(filepath.Dir(path), 0o755))
	w.check(os.WriteFile(path, content, 0o644))
}

// samplePicture is a grainy disc on white, which compresses about as well as a photograph.
func (w *world) samplePicture(format imaging.Format, width, height int) []byte {
	w.t.Helper()
	img := image.NewNRGBA(image.Rect(0, 0, width, height))
	grain := rand.New(rand.NewPCG(1, 2))
	for y := range height {
		for x := range width {
			pixel := img.Pix[img.PixOffset(x, y):]
			copy(pixel, []byte{255, 255, 255, 255})
			if u, v := float64(x)/float64(width), float64(y)/float64(height); math.Hypot(u-0.5, v-0.5) < 0.48 {
				for channel := range 3 {
					pixel[channel] = byte(110 + 80*math.Sin(u*17+v*float64(9+channel*11)) + 12*grain.Float64())
				}
			}
		}
	}
	var encoded bytes.Buffer
	w.check(imagingtest.Encode(&encoded, img, format, 0))
	return encoded.Bytes()
}

func sampleWAV(size int) []byte {
	return append(media.WAVHeader(int64(size), 16000), make([]byte, size)...)
}

// sampleMP4 is a video from the simulator, padded with a box that players skip.
func (w *world) sampleMP4(padding int) []byte {
	w.t.Helper()
	path := filepath.Join(w.t.TempDir(), "sample.mp4")
	w.run("video", "waves", "--confirm-paid", "--out", path)
	video, err := os.ReadFile(path)
	w.check(err)
	return slices.Concat(binary.BigEndian.AppendUint32(video, uint32(8+padding)), []byte("free"), make([]byte, padding))
}

func samplePDF(padding int) []byte {
	return slices.Concat([]byte("%PDF-1.4\n1 0 obj <</Type /Page>> endobj\n%"), bytes.Repeat([]byte("x"), padding), []byte("\n%%EOF\n"))
}

package edit_test

import (
	"bytes"
	"encoding/binary"
	"image"
	"image/color"
	"image/png"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gemdeck/gemdeck/imaging"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/edit"
	"github.com/gemdeck/gemdeck/server/engine"
	"github.com/gemdeck/gemdeck/server/engine/enginetest"
	"github.com/gemdeck/gemdeck/server/output"
)

const owner, place = "Example Studio", "secret-place"

// locatedPhoto is a JPEG whose EXIF has a copyright and a location.
func locatedPhoto(r *enginetest.Rig) []byte {
	be := binary.BigEndian
	entry := func(tag, kind uint16, count, value int) []byte {
		return be.AppendUint32(be.AppendUint32(be.AppendUint16(be.AppendUint16(nil, tag), kind), uint32(count)), uint32(value))
	}
	const ascii, long, gpsAt, textAt = 2, 4, 38, 56
	notice := owner + strings.Repeat(" ", 1000) + "\x00\x00"
	exif := slices.Concat([]byte("Exif\x00\x00MM\x00*\x00\x00\x00\x08"),
		[]byte{0, 2}, entry(0x8298, ascii, len(notice), textAt), entry(0x8825, long, 1, gpsAt), make([]byte, 4),
		[]byte{0, 1}, entry(0x12, ascii, len(place)+1, textAt+len(notice)), make([]byte, 4),
		[]byte(notice+place+"\x00"))
	photo := r.Encoded(enginetest.Gradient(200, 120), imaging.JPEG)
	return slices.Concat(photo[:2], be.AppendUint16([]byte{0xff, 0xe1}, uint16(len(exif)+2)), exif, photo[2:])
}

func TestNoNewFileHasALocation(t *testing.T) {
	r := enginetest.New(t)
	r.Write("a.jpg", locatedPhoto(r))
	for _, req := range []edit.ConvertImageRequest{{}, {MaxBytes: 900_000}, {Widths: []int{200}}, {Formats: []string{"jpg", "png"}}} {
		req.InputPath, req.OutputPath = "a.jpg", "web.jpg"
		for _, file := range mustRun(r, r.ConvertImage, req).Images {
			if bytes.Contains(r.Read(file.Path), []byte(place)) {
				t.Errorf("%+v copied the location", req)
			}
		}
	}
}

func TestAnEditInPlaceKeepsTheMetadata(t *testing.T) {
	r := enginetest.New(t)
	photo := locatedPhoto(r)
	limit := len(photo) - 700
	for name, run := range map[string]func(output.Options) output.File{
		"transform": func(opts output.Options) output.File {
			return mustRun(r, r.TransformImage, edit.TransformImageRequest{InputPath: "a.jpg", Operations: edit.Transform{Flop: true}, Options: opts}).Images[0]
		},
		"batch": func(output.Options) output.File {
			return mustRun(r, r.BatchProcess, edit.BatchProcessRequest{InputPath: "*.jpg", OutputDir: "."}).Images[0]
		},
		"copy": func(opts output.Options) output.File {
			return mustRun(r, r.ConvertImage, edit.ConvertImageRequest{InputPath: "a.jpg", Options: opts}).Images[0]
		},
		"max_bytes": func(opts output.Options) output.File {
			return mustRun(r, r.ConvertImage, edit.ConvertImageRequest{InputPath: "a.jpg", MaxBytes: limit, Options: opts}).Images[0]
		},
	} {
		for _, path := range []string{"a.jpg", "./a"} {
			r.Write("a.jpg", photo)
			file := run(enginetest.SavedAs(path))
			saved := r.Read("a.jpg")
			if bytes.Count(saved, []byte(owner)) != 1 || !bytes.Contains(saved, []byte(place)) || !bytes.Equal(r.Read(file.Replaced), photo) {
				t.Errorf("%s to %s lost the metadata or the original", name, path)
			}
			if int64(len(saved)) != file.Bytes || name == "max_bytes" && len(saved) > limit {
				t.Errorf("%s to %s: %d bytes, reported as %d", name, path, len(saved), file.Bytes)
			}
		}
	}
}

func TestAnEditInPlaceNamesWhatItLoses(t *testing.T) {
	r := enginetest.New(t)
	deep := image.NewGray16(image.Rect(0, 0, 8, 8))
	var file bytes.Buffer
	r.Check(png.Encode(&file, deep))
	r.Write("deep.png", file.Bytes())
	result := mustRun(r, r.TransformImage, edit.TransformImageRequest{InputPath: "deep.png", Operations: edit.Transform{Flip: true}, Options: enginetest.SavedAs("deep.png")})
	r.WantWarning(result.Report, "16")
	r.WantWarning(result.Report, result.Images[0].Replaced)
}

func TestEditsOfOneFileAllCount(t *testing.T) {
	r := enginetest.New(t)
	r.WritePicture("a.png", enginetest.RedOnWhite())
	engines := []*engine.Engine{r.Engine, r.Neighbour()}
	var waits []func() (*output.ImageResult, error)
	for i := range 8 {
		req := edit.CompositeImagesRequest{BaseImage: "a.png", Overlays: []edit.Overlay{{Color: "black", Left: &i, Top: new(0), Width: 1, Height: 1}}, Options: enginetest.SavedAs("a.png")}
		waits = append(waits, enginetest.Later(func() (*output.ImageResult, error) {
			return engines[i%2].CompositeImages(t.Context(), call.Caller{}, req)
		}))
	}
	for _, wait := range waits {
		r.Must(wait())
	}
	for i := range waits {
		r.WantPixel("a.png", i, 0, color.NRGBA{A: 255})
	}
}

func TestFramesAreNeverDroppedInPlaceOrInSilence(t *testing.T) {
	r := enginetest.New(t)
	r.WritePicture("a.png", enginetest.RedOnWhite())
	mustRun(r, r.CombineImages, edit.CombineImagesRequest{Images: []string{"a.png", "a.png"}, FrameMS: 100, Options: enginetest.SavedAs("walk.gif")})
	r.Write("scan.tif", twoPages())
	for name, loss := range map[string]string{"walk.gif": "first frame", "scan.tif": "2 pages"} {
		before := r.Read(name)
		req := edit.TransformImageRequest{InputPath: name, Operations: edit.Transform{Rotate: 90}, Options: enginetest.SavedAs(name)}
		r.WantError(enginetest.ErrorOf(r.TransformImage(t.Context(), call.Caller{}, req)), call.InvalidInput, loss)
		r.WantError(enginetest.ErrorOf(r.BatchProcess(t.Context(), call.Caller{}, edit.BatchProcessRequest{InputPath: name, OutputDir: "."})), call.InvalidInput, loss)
		if !bytes.Equal(r.Read(name), before) {
			t.Errorf("%s was replaced", name)
		}
		req.OutputPath = "new.png"
		r.WantWarning(mustRun(r, r.TransformImage, req).Report, loss)
	}
}

// twoPages is a TIFF of two pages, each one grey pixel.
func twoPages() []byte {
	le := binary.LittleEndian
	tags := [][2]uint16{{256, 1}, {257, 1}, {258, 8}, {259, 1}, {262, 1}, {273, 8}, {277, 1}, {278, 1}, {279, 1}}
	file := []byte("II*\x00\x0a\x00\x00\x00\x80\x00")
	for _, isLast := range []bool{false, true} {
		file = le.AppendUint16(file, uint16(len(tags)))
		for _, tag := range tags {
			file = le.AppendUint32(le.AppendUint32(le.AppendUint16(le.AppendUint16(file, tag[0]), 3), 1), uint32(tag[1]))
		}
		next := len(file) + 4
		if isLast {
			next = 0
		}
		file = le.AppendUint32(file, uint32(next))
	}
	return file
}

func TestUnfitDestinationsAreRefusedBeforePaying(t *testing.T) {
	r := enginetest.New(t)
	r.WritePicture("locked.png", enginetest.RedOnWhite())
	r.Check(os.Chmod(r.Path("locked.png"), 0o444))
	for path, cause := range map[string]string{
		"locked.png": "read-only", "~/.gemdeck/config.toml/x.jpg": "own folder", "~/.gemdeck/": "own folder", `Q:\Users\me\b.png`: `Q:\`,
	} {
		r.WantError(enginetest.ErrorOf(r.Draw(enginetest.ImageAt(path))), call.FileWriteError, cause)
	}
	r.WantRequests(0)
	if _, err := os.Stat(filepath.Join(r.Options.Home, "config.toml")); err == nil {
		t.Error("config.toml became a folder")
	}
}

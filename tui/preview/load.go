package preview

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"image"
	"io"
	"os"
	"path/filepath"
	"runtime/debug"
	"sync"
	"time"

	"github.com/gemdeck/gemdeck/imaging"
)

const (
	// A picture above this many pixels would show in the process's size, so it is
	// given the room that garbage takes, and handed back to the system at once.
	manyPixels = 2 << 20
	// maxPixels admits any 4K picture. Decoding a larger one unasked would take hundreds of megabytes.
	maxPixels = 25_000_000

	// A thumbnail serves any request of up to so many cells.
	thumbnailCols, thumbnailRows = 32, 16
	thumbnailSide                = 256
	thumbnailLife                = 30 * 24 * time.Hour
)

// ErrTooLarge is the error for a picture that is not worth its memory.
var ErrTooLarge = errors.New("the picture is too large to preview")

// A loader reads pictures, and keeps a thumbnail of each large one that is drawn small.
type loader struct {
	gate       *imaging.Gate
	thumbnails string
	tidy       func()
}

func newLoader(gate *imaging.Gate, thumbnails string) loader {
	return loader{gate, thumbnails, sync.OnceFunc(func() { removeOld(thumbnails) })}
}

func removeOld(dir string) {
	entries, _ := os.ReadDir(dir) // no folder has none
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > thumbnailLife {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
}

// thumbnailPath is empty for a request that needs more than a thumbnail.
func (l loader) thumbnailPath(r Request) string {
	if r.Sharp || r.Cols > thumbnailCols || r.Rows > thumbnailRows {
		return ""
	}
	return filepath.Join(l.thumbnails, fmt.Sprintf("%.16x", sha256.Sum256(fmt.Append(nil, r.Modified.UnixNano(), r.Path))))
}

func (l loader) hasThumbnail(r Request) bool {
	_, err := os.Stat(l.thumbnailPath(r))
	return err == nil
}

func (l loader) draw(k key, id uint8) (picture Picture, err error) {
	draw := func(room *imaging.Room, img image.Image) (err error) {
		picture, err = k.draw(room, img, k.Request, id)
		return err
	}
	thumbnail := l.thumbnailPath(k.Request)
	if thumbnail != "" && l.decode(thumbnail, draw) == nil {
		return picture, nil
	}
	err = l.decode(k.Path, func(room *imaging.Room, img image.Image) error {
		if size := img.Bounds().Size(); thumbnail != "" && max(size.X, size.Y) > thumbnailSide {
			img = imaging.Shrink(img, thumbnailSide, thumbnailSide)
			l.keep(room, img, thumbnail)
		}
		return draw(room, img)
	})
	return picture, err
}

// keep may fail or leave half a file: a thumbnail that does not decode is made again.
func (l loader) keep(room *imaging.Room, img image.Image, path string) {
	l.tidy()
	format := imaging.PNG
	if imaging.Opaque(img) {
		format = imaging.JPEG
	}
	var data bytes.Buffer
	if room.Encode(&data, img, format, 85) == nil && os.MkdirAll(l.thumbnails, 0o700) == nil {
		_ = os.WriteFile(path, data.Bytes(), 0o600)
	}
}

// decode gives the picture at path to use, within the memory gate.
func (l loader) decode(path string, use func(*imaging.Room, image.Image) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	stat, err := file.Stat()
	if err != nil {
		return err
	}
	content := io.NewSectionReader(file, 0, stat.Size())
	info, err := imaging.Probe(content)
	switch pixels := info.Width * info.Height; {
	case err != nil:
		return err
	case pixels > maxPixels:
		return ErrTooLarge
	case pixels > manyPixels:
		debug.FreeOSMemory()
		defer debug.FreeOSMemory()
	}
	room, err := l.gate.Reserve(context.Background(), imaging.Work{Inputs: []imaging.Info{info}})
	if err != nil {
		return err
	}
	defer room.Release()
	img, _, err := room.Decode(content)
	if err != nil {
		return err
	}
	return use(room, img)
}

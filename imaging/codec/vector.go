package codec

import (
	"context"
	"errors"
	"fmt"
	"image"
	"io"
	"math"

	"github.com/gemdeck/gemdeck/imaging/svg"
)

// A vectorFile is any SVG but one that [encodeSVG] wrote.
type vectorFile struct{}

// sizedFile is a file with the size to draw it at.
type sizedFile struct {
	*io.SectionReader
	size image.Point
}

// DrawnAt returns a view of an SVG whose header gives another size, at which it is then drawn.
func DrawnAt(file *io.SectionReader, size image.Point) *io.SectionReader {
	return io.NewSectionReader(sizedFile{file, size}, 0, file.Size())
}

func (vectorFile) readHeader(h *Header) error {
	if h.file.Size() > svg.MaxBytes {
		return explained{fmt.Errorf("an SVG may have up to %d MB", svg.MaxBytes/1_000_000)}
	}
	width, height, err := svg.Measure(io.NewSectionReader(h.file, 0, h.file.Size()))
	if err != nil {
		return vectorError(err)
	}
	h.Aspect = min(max(width/height, 1.0/MaxSide), MaxSide)
	if longest := max(width, height); longest > MaxSide || width*height > MaxPixels { // its units are not meant as pixels
		const usualSide = 4096
		width, height = width/longest*usualSide, height/longest*usualSide
	}
	h.Width, h.Height = max(1, int(math.Round(width))), max(1, int(math.Round(height)))
	outer, _, _ := h.file.Outer()
	if sized, ok := outer.(sizedFile); ok {
		h.Width, h.Height = sized.size.X, sized.size.Y
	}
	// The picture, what an outside renderer gives, and either without premultiplied alpha.
	h.Memory = 3*4*h.pixels() + svg.WorkingBytes(h.file.Size())
	return nil
}

func (vectorFile) decode(ctx context.Context, h *Header) (image.Image, error) {
	data, err := readAt(h.file, 0, h.file.Size())
	if err != nil {
		return nil, err
	}
	document, err := svg.Parse(data)
	if err != nil {
		return nil, vectorError(err)
	}
	img, err := document.Draw(ctx, h.Width, h.Height)
	if err != nil {
		return nil, vectorError(err)
	}
	return img, nil
}

func vectorError(err error) error {
	if feature, ok := errors.AsType[*svg.UnsupportedError](err); ok {
		return &UnsupportedError{Kind: "an SVG with " + feature.Feature, Command: feature.Command()}
	}
	return explained{err}
}

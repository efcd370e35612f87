package imaging

import (
	"image"
	"io"
	"math"

	"github.com/gemdeck/gemdeck/imaging/codec"
)

// DrawnAt returns a file that probes and decodes as the same vector art at
// another size. The size changes nothing for a file that holds pixels.
func DrawnAt(file *io.SectionReader, size image.Point) *io.SectionReader {
	return codec.DrawnAt(file, size)
}

// DrawnSize returns the size at which vector art of the given proportions
// leaves [Scaling.Apply] nothing to resample.
func (s Scaling) DrawnSize(aspect float64) image.Point {
	const fine = 1 << 24
	source := image.Pt(int(fine*min(aspect, 1)), int(fine*min(1/aspect, 1)))
	switch {
	case s.Fit == FitFill && s.Width > 0 && s.Height > 0:
		return image.Pt(s.Width, s.Height)
	case s.Fit == FitCover || s.Fit == FitOutside:
		return scaledSize(source, s.Width, s.Height, math.Max)
	}
	return scaledSize(source, s.Width, s.Height, math.Min)
}

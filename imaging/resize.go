package imaging

import (
	"image"
	"math"

	"github.com/gemdeck/gemdeck/imaging/internal/pixel"
)

// Fit says how a picture meets a size of other proportions.
type Fit string

// The fits.
const (
	FitInside  Fit = "inside"  // as large as fits within the size
	FitOutside Fit = "outside" // as small as covers the size
	FitCover   Fit = "cover"   // the exact size, cropped about the centre
	FitContain Fit = "contain" // the exact size, with clear padding
	FitFill    Fit = "fill"    // the exact size, stretched
)

// Fits lists the fits.
func Fits() []Fit { return []Fit{FitCover, FitContain, FitFill, FitInside, FitOutside} }

// A Scaling is a change of size. With a width or height of 0, that side follows from the other.
type Scaling struct {
	Width, Height int
	Fit           Fit
}

// Size returns the size that a picture of the source's will have, or why it cannot.
func (s Scaling) Size(source image.Point) (image.Point, error) {
	size := image.Pt(s.Width, s.Height)
	if s.Fit == FitOutside {
		size = scaledSize(source, s.Width, s.Height, math.Max)
	} else if s.Fit == FitInside || s.Width == 0 || s.Height == 0 {
		size = scaledSize(source, s.Width, s.Height, math.Min)
	}
	return size, CheckSize(size.X, size.Y)
}

// Apply scales a picture whose size has passed [Scaling.Size].
func (s Scaling) Apply(img image.Image) image.Image {
	source := img.Bounds().Size()
	size, _ := s.Size(source)
	switch bothSides := s.Width > 0 && s.Height > 0; {
	case bothSides && s.Fit == FitCover:
		return Cover(img, size.X, size.Y)
	case bothSides && s.Fit == FitContain:
		canvas, inner := Canvas{pixel.New(size)}, stretch(img, scaledSize(source, size.X, size.Y, math.Min))
		canvas.paste(inner, size.Sub(inner.Bounds().Size()).Div(2))
		return canvas.NRGBA
	}
	return stretch(img, size)
}

// Cover scales a picture and crops its centre to exactly this size, which must pass [CheckSize].
func Cover(img image.Image, width, height int) image.Image {
	source, size := img.Bounds().Size(), image.Pt(width, height)
	if spare := source.Sub(size); min(spare.X, spare.Y) == 0 {
		return Crop(img, image.Rectangle{Max: size}.Add(spare.Div(2)))
	}
	step := min(float64(source.X)/float64(width), float64(source.Y)/float64(height))
	return resample(img, newAxis(source.X, step*float64(width), width, lanczos()), newAxis(source.Y, step*float64(height), height, lanczos()))
}

// Shrink scales a picture down, in proportion, until it fits. A maximum of 0 is no bound.
func Shrink(img image.Image, maxWidth, maxHeight int) image.Image {
	return stretch(img, SizeWithin(img.Bounds().Size(), maxWidth, maxHeight))
}

// SizeWithin returns the size that [Shrink] gives a picture.
func SizeWithin(size image.Point, maxWidth, maxHeight int) image.Point {
	if (maxWidth <= 0 || size.X <= maxWidth) && (maxHeight <= 0 || size.Y <= maxHeight) {
		return size
	}
	return scaledSize(size, maxWidth, maxHeight, math.Min)
}

// scaledSize keeps a picture's proportions, at the scale that pick chooses from those of the given sides.
func scaledSize(source image.Point, width, height int, pick func(a, b float64) float64) image.Point {
	across, down := float64(width)/float64(source.X), float64(height)/float64(source.Y)
	scale := pick(across, down)
	if width <= 0 || height <= 0 {
		scale = max(across, down)
	}
	side := func(n int) int { return int(min(max(math.Round(float64(n)*scale), 1), math.MaxInt32)) }
	return image.Pt(side(source.X), side(source.Y))
}

func stretch(img image.Image, size image.Point) image.Image {
	source := img.Bounds().Size()
	if source == size {
		return img
	}
	return resample(img, newAxis(source.X, float64(source.X), size.X, lanczos()), newAxis(source.Y, float64(source.Y), size.Y, lanczos()))
}

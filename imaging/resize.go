package imaging

import (
	"fmt"
	"image"
	"image/color"
	"math"
)

// Fit says how a picture meets a size of other proportions.
type Fit string

// The fits.
const (
	FitInside  Fit = "inside"  // as large as fits within the size
	FitOutside Fit = "outside" // as small as covers the size
	FitCover   Fit = "cover"   // the exact size, cropped about the centre
	FitContain Fit = "contain" // the exact size, padded
	FitFill    Fit = "fill"    // the exact size, stretched
)

// Resize scales a picture. With a width or height of 0, that side follows from
// the other. Padding is the colour around [FitContain].
func Resize(img image.Image, width, height int, fit Fit, padding color.NRGBA) (image.Image, error) {
	if width < 0 || height < 0 || width+height == 0 {
		return nil, fmt.Errorf("cannot resize to %d×%d; give a width, a height or both, of 1 or more", width, height)
	}
	size := image.Pt(width, height)
	if width == 0 || height == 0 {
		fit = FitInside
	}
	switch fit {
	case FitInside:
		size = scaledSize(img, width, height, math.Min)
	case FitOutside:
		size = scaledSize(img, width, height, math.Max)
	case FitCover, FitContain, FitFill:
	default:
		return nil, fmt.Errorf("%q is not a fit; use cover, contain, fill, inside or outside", fit)
	}
	if err := CheckSize(size.X, size.Y); err != nil {
		return nil, err
	}
	switch fit {
	case FitCover:
		return Cover(img, width, height), nil
	case FitContain:
		canvas, inner := filled(size, padding), stretch(img, scaledSize(img, width, height, math.Min))
		paste(canvas, inner, size.Sub(inner.Bounds().Size()).Div(2))
		return canvas, nil
	}
	return stretch(img, size), nil
}

// Cover scales a picture and crops its centre to exactly this size, which must pass [CheckSize].
func Cover(img image.Image, width, height int) image.Image {
	source, size := img.Bounds().Size(), image.Pt(width, height)
	if spare := source.Sub(size); min(spare.X, spare.Y) == 0 {
		return crop(img, image.Rectangle{Max: size}.Add(spare.Div(2)))
	}
	step := min(float64(source.X)/float64(width), float64(source.Y)/float64(height))
	return resample(img, step*float64(width), step*float64(height), size, lanczos())
}

// Shrink scales a picture down, in proportion, until it fits. A maximum of 0 is no bound.
func Shrink(img image.Image, maxWidth, maxHeight int) image.Image {
	if size := img.Bounds().Size(); (maxWidth <= 0 || size.X <= maxWidth) && (maxHeight <= 0 || size.Y <= maxHeight) {
		return img
	}
	return stretch(img, scaledSize(img, maxWidth, maxHeight, math.Min))
}

// scaledSize keeps a picture's proportions, at the scale that pick chooses from those of the given sides.
func scaledSize(img image.Image, width, height int, pick func(a, b float64) float64) image.Point {
	source := img.Bounds().Size()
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
	return resample(img, float64(source.X), float64(source.Y), size, lanczos())
}

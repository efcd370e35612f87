package edit

import (
	"image"
	"math"

	"github.com/gemdeck/gemdeck/imaging"
	"github.com/gemdeck/gemdeck/server/input"
)

// vectorScaling returns the resize for which vector art is to be drawn afresh, if there is one.
func (t Transform) vectorScaling(in input.Picture, usualFit imaging.Fit) (imaging.Scaling, bool) {
	if !in.IsVector() || t.Resize == nil || t.Resize.Pixelated {
		return imaging.Scaling{}, false
	}
	scaling, err := t.Resize.scaling(usualFit)
	return scaling, err == nil
}

// drawnWhole sizes vector art when no argument counts in its own pixels.
func (t Transform) drawnWhole(in input.Picture, usualFit imaging.Fit) input.Picture {
	const finelyTrimmed = 1024
	switch scaling, ok := t.vectorScaling(in, usualFit); {
	case !ok || t.Crop != nil || t.Slice != nil:
		return in
	case t.Trim:
		return in.DrawnFor(imaging.Scaling{Width: finelyTrimmed, Height: finelyTrimmed, Fit: imaging.FitInside})
	default:
		return in.DrawnFor(scaling)
	}
}

// drawnForParts enlarges vector art, and the parts with it, until resizing a part only shrinks it.
func (t Transform) drawnForParts(in input.Picture, parts []image.Rectangle, usualFit imaging.Fit) input.Picture {
	const maxPixels = 50_000_000
	scaling, ok := t.vectorScaling(in, usualFit)
	if !ok || t.Crop == nil && t.Slice == nil && !t.Trim {
		return in
	}
	times := 1
	for _, part := range parts {
		size := scaling.DrawnSize(float64(part.Dx()) / float64(part.Dy()))
		times = max(times, (size.X+part.Dx()-1)/part.Dx(), (size.Y+part.Dy()-1)/part.Dy())
	}
	times = max(1, min(times, int(math.Sqrt(maxPixels/float64(in.Width*in.Height))), imaging.MaxSide/max(in.Width, in.Height)))
	for i, part := range parts {
		parts[i] = image.Rectangle{Min: part.Min.Mul(times), Max: part.Max.Mul(times)}
	}
	return in.DrawnAt(in.Size().Mul(times))
}

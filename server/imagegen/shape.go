package imagegen

import (
	"cmp"
	"fmt"
	"image"
	"math"
	"slices"
	"strings"

	"github.com/gemdeck/gemdeck/imaging"
	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/models"
	"github.com/gemdeck/gemdeck/server/output"
)

// ratioTolerance allows for models that round each side to a multiple of 16.
const ratioTolerance = 0.05

// Shape is the proportions and size that a caller asks for.
type Shape struct {
	AspectRatio string `json:"aspect_ratio"`
	ImageSize   string `json:"image_size"`
	// Width and Height together are met exactly, by cropping the centre. One alone keeps the proportions.
	Width  int `json:"width"`
	Height int `json:"height"`
	// MaxWidth and MaxHeight shrink a picture that is larger.
	MaxWidth  int `json:"max_width"`
	MaxHeight int `json:"max_height"`
}

// plain leaves out what is "auto", and makes a width and a height of a size such as 1024x768.
func (s Shape) plain() (Shape, error) {
	s.AspectRatio, s.ImageSize = providers.PlainRatio(s.AspectRatio), providers.PlainSize(s.ImageSize)
	if pixels, ok := providers.ParsePixels(s.ImageSize); ok {
		if cmp.Or(s.Width, pixels.X) != pixels.X || cmp.Or(s.Height, pixels.Y) != pixels.Y {
			return s, call.Invalid("image_size %d×%d contradicts width and height; give one or the other", pixels.X, pixels.Y)
		}
		s.ImageSize, s.Width, s.Height = "", pixels.X, pixels.Y
	}
	return s, nil
}

func (s Shape) check() error {
	switch {
	case min(s.Width, s.Height, s.MaxWidth, s.MaxHeight) < 0 || max(s.Width, s.Height) > output.MaxSide:
		return call.Invalid("widths and heights must be from 1 to %d pixels", output.MaxSide)
	case s.Width+s.Height > 0 && s.MaxWidth+s.MaxHeight > 0:
		return call.Invalid("width and height are exact, so they cannot be combined with max_width or max_height")
	case s.AspectRatio != "" && providers.Ratio(s.AspectRatio) == 0:
		return call.Invalid("aspect_ratio must look like 16:9, not %q", s.AspectRatio)
	case s.ImageSize != "" && providers.SizeScale(s.ImageSize) == 0:
		return call.Invalid("image_size must look like 2K or 1024x768, not %q", s.ImageSize)
	}
	return nil
}

func (s Shape) isExact() bool { return s.Width > 0 && s.Height > 0 }

// A subject is the input that a call edits, as against those that it draws from. The zero value is none.
type subject struct {
	size image.Point
	// keepSize is set when the result takes the subject's place.
	keepSize bool
}

// Framing is what a model is asked for, and how its picture gets the size that is wanted.
// Nothing is ever stretched: other proportions are reached by cropping the centre.
type Framing struct {
	// Shape has the ratio and size that go to the model.
	Shape
	// CropTo is the ratio that the picture must have, or 0 if the model's will do.
	CropTo float64
	// KeepSize is the size that an edit keeps, if it does.
	KeepSize image.Point
}

// framing returns how to get the shape from a model.
func (s Shape) framing(m *models.Model, edited subject) (Framing, error) {
	facts, f := m.Facts(), Framing{Shape: s}
	if _, offered := facts.ImageTokens[s.ImageSize]; s.ImageSize != "" && len(facts.ImageTokens) > 0 && !offered {
		return f, call.Invalid("%s cannot make the size %s; choose from %s", m.ID, s.ImageSize, strings.Join(facts.ImageSizes(), ", "))
	}
	switch asked := providers.Ratio(s.AspectRatio); {
	case asked > 0:
		if f.AspectRatio = offeredRatio(facts, s.AspectRatio); f.AspectRatio == "" {
			f.CropTo = asked
		}
	case s.isExact():
		f.CropTo = ratioOf(image.Pt(s.Width, s.Height))
	case edited.size.X > 0:
		f.CropTo = ratioOf(edited.size)
	}
	if f.CropTo > 0 {
		nearest := sizeOfRatio(f.CropTo, 1<<16)
		f.AspectRatio, _ = facts.FitImage(nearest.X, nearest.Y)
	}

	var cover image.Point
	switch {
	case s.Width+s.Height > 0:
		cover = f.sizeFor(sizeOfRatio(f.ratio(), 1<<16))
	case edited.keepSize:
		if f.KeepSize = edited.size; !isNear(ratioOf(edited.size), f.ratio()) {
			f.KeepSize = sizeOfRatio(f.ratio(), math.Sqrt(float64(edited.size.X*edited.size.Y)))
		}
		cover = imaging.SizeWithin(f.sizeFor(f.KeepSize), maxReferenceEdge, maxReferenceEdge)
	default:
		return f, nil
	}
	_, sufficient := facts.FitImage(cover.X, cover.Y)
	f.ImageSize = cmp.Or(s.ImageSize, sufficient)
	return f, nil
}

// offeredRatio returns the model's own spelling of a ratio, or "" if it has none. An unknown model is taken on trust.
func offeredRatio(facts *providers.Model, ratio string) string {
	if len(facts.AspectRatios) == 0 && !strings.Contains(ratio, ".") {
		return ratio
	}
	if i := slices.IndexFunc(facts.AspectRatios, func(own string) bool { return providers.Ratio(own) == providers.Ratio(ratio) }); i >= 0 {
		return facts.AspectRatios[i]
	}
	return ""
}

func (f Framing) ratio() float64 { return cmp.Or(f.CropTo, providers.Ratio(f.AspectRatio), 1) }

// expectedReply is about the size that the model will answer with.
func (f Framing) expectedReply() image.Point {
	return sizeOfRatio(cmp.Or(providers.Ratio(f.AspectRatio), f.ratio()), 1024*max(1, providers.SizeScale(f.ImageSize)))
}

// sizeFor returns the size to save a picture at that came with the given one.
func (f Framing) sizeFor(got image.Point) image.Point {
	scaling := imaging.Scaling{Width: f.Width, Height: f.Height, Fit: imaging.FitCover}
	switch {
	case f.Width+f.Height > 0 && f.CropTo > 0:
		got = sizeOfRatio(f.CropTo, 1<<24)
	case f.KeepSize.X > 0:
		got = f.KeepSize
	case f.CropTo > 0:
		got = cropped(got, f.CropTo)
	}
	if f.Width+f.Height == 0 {
		return imaging.SizeWithin(got, f.MaxWidth, f.MaxHeight)
	}
	size, _ := scaling.Size(got) // one past the limit is refused where it would be drawn
	return size
}

// mismatchWarning says how a picture of this size departs from what was wanted, or "".
func (f Framing) mismatchWarning(got image.Point) string {
	size, kilo := f.sizeFor(got), int(providers.SizeScale(f.ImageSize))
	returned := fmt.Sprintf("the model returned %d×%d", got.X, got.Y)
	switch asked := providers.Ratio(f.AspectRatio); {
	case (f.CropTo > 0 || f.KeepSize.X > 0) && !f.isExact() && !isNear(ratioOf(got), f.ratio()):
		return fmt.Sprintf("%s, which was cropped about its centre to the proportions of %d×%d", returned, size.X, size.Y)
	case size.X > got.X || size.Y > got.Y:
		return fmt.Sprintf("%s, which was enlarged to %d×%d", returned, size.X, size.Y)
	case f.isExact(), f.KeepSize.X > 0:
		return ""
	case f.CropTo == 0 && asked > 0 && !isNear(ratioOf(got), asked):
		return fmt.Sprintf("%s, not the ratio %s; give width and height to have it cropped", returned, f.AspectRatio)
	case kilo > 1 && got.X*got.Y < kilo*kilo<<19:
		return fmt.Sprintf("%s, not the size %s", returned, f.ImageSize)
	}
	return ""
}

func ratioOf(size image.Point) float64 { return float64(size.X) / float64(size.Y) }

func isNear(ratio, wanted float64) bool { return math.Abs(ratio/wanted-1) <= ratioTolerance }

// sizeOfRatio returns a size of that ratio with the area of a square of this side.
func sizeOfRatio(ratio, side float64) image.Point {
	return image.Pt(wholePixels(side*math.Sqrt(ratio)), wholePixels(side/math.Sqrt(ratio)))
}

// cropped returns the largest size of that ratio within the given one.
func cropped(size image.Point, ratio float64) image.Point {
	return image.Pt(min(size.X, wholePixels(float64(size.Y)*ratio)), min(size.Y, wholePixels(float64(size.X)/ratio)))
}

func wholePixels(length float64) int { return max(1, int(math.Round(length))) }

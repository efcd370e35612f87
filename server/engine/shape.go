package engine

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

const (

	// ratioTolerance allows for models that round each side to a multiple of 16.
	ratioTolerance = 0.05
)

// Shape is the proportions and size of a generated picture.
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

func (s Shape) check() error {
	switch {
	case min(s.Width, s.Height, s.MaxWidth, s.MaxHeight) < 0 || max(s.Width, s.Height) > output.MaxSide:
		return call.Invalid("widths and heights must be from 1 to %d pixels", output.MaxSide)
	case s.Width+s.Height > 0 && s.MaxWidth+s.MaxHeight > 0:
		return call.Invalid("width and height are exact, so they cannot be combined with max_width or max_height")
	case s.AspectRatio != "" && providers.Ratio(s.AspectRatio) == 0:
		return call.Invalid("aspect_ratio must look like 16:9, not %q", s.AspectRatio)
	}
	if size := s.sizeFor(s.expectedRatio()); s.Width+s.Height > 0 {
		if err := imaging.CheckSize(size.X, size.Y); err != nil {
			return call.Invalid("%v", err)
		}
	}
	return nil
}

// expectedRatio returns proportions like those that the model will answer with.
func (s Shape) expectedRatio() image.Point {
	const side = 1 << 16
	return image.Pt(max(1, int(side*cmp.Or(providers.Ratio(s.AspectRatio), 1))), side)
}

// expectedSize is about the size that the file will have.
func (s Shape) expectedSize() image.Point {
	ratio, side := math.Sqrt(cmp.Or(providers.Ratio(s.AspectRatio), 1)), 1024*max(1, providers.SizeScale(s.ImageSize))
	return s.sizeFor(image.Pt(int(side*ratio), int(side/ratio)))
}

// forModel returns the shape with the ratio and size that the model should be asked for.
func (s Shape) forModel(m *models.Model) (Shape, error) {
	facts := m.Facts()
	s.AspectRatio = providers.PlainRatio(s.AspectRatio)
	s.ImageSize = strings.ToUpper(strings.TrimSpace(s.ImageSize))
	if s.AspectRatio != "" && len(facts.AspectRatios) > 0 {
		i := slices.IndexFunc(facts.AspectRatios, func(offered string) bool { return providers.Ratio(offered) == providers.Ratio(s.AspectRatio) })
		if i < 0 {
			return s, call.Invalid("%s cannot make the ratio %s; choose from %s, or give width and height for any shape",
				m.ID, s.AspectRatio, strings.Join(facts.AspectRatios, ", "))
		}
		s.AspectRatio = facts.AspectRatios[i]
	}
	if _, offered := facts.ImageTokens[s.ImageSize]; s.ImageSize != "" && len(facts.ImageTokens) > 0 && !offered {
		return s, call.Invalid("%s cannot make the size %s; choose from %s", m.ID, s.ImageSize, strings.Join(facts.ImageSizes(), ", "))
	}
	if s.Width+s.Height > 0 {
		wanted := s.sizeFor(s.expectedRatio())
		ratio, size := facts.FitImage(wanted.X, wanted.Y)
		s.ImageSize = cmp.Or(s.ImageSize, size)
		if s.Width > 0 && s.Height > 0 {
			s.AspectRatio = cmp.Or(s.AspectRatio, ratio)
		}
	}
	return s, nil
}

// sizeFor returns the size to save a picture at that came with the given one.
func (s Shape) sizeFor(got image.Point) image.Point {
	scaling := imaging.Scaling{Width: s.Width, Height: s.Height, Fit: imaging.FitCover}
	if s.Width+s.Height == 0 {
		scaling = imaging.Scaling{Width: min(cmp.Or(s.MaxWidth, got.X), got.X), Height: s.MaxHeight, Fit: imaging.FitInside}
	}
	size, _ := scaling.Size(got) // one past the limit is refused where it would be drawn
	return size
}

// mismatchWarning says how a picture of this size departs from what the model was asked for, or "".
func (s Shape) mismatchWarning(got image.Point) string {
	size, wanted := s.sizeFor(got), providers.Ratio(s.AspectRatio)
	kilo := int(providers.SizeScale(s.ImageSize))
	switch {
	case size.X > got.X || size.Y > got.Y:
		return fmt.Sprintf("the model returned %d×%d, which was enlarged to %d×%d", got.X, got.Y, size.X, size.Y)
	case s.Width > 0 && s.Height > 0:
		return ""
	case wanted > 0 && math.Abs(float64(got.X)/float64(got.Y)/wanted-1) > ratioTolerance:
		return fmt.Sprintf("the model returned %d×%d, not the ratio %s; give width and height to have it cropped", got.X, got.Y, s.AspectRatio)
	case kilo > 1 && got.X*got.Y < kilo*kilo<<19:
		return fmt.Sprintf("the model returned %d×%d, not the size %s", got.X, got.Y, s.ImageSize)
	}
	return ""
}

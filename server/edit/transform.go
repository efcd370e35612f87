package edit

import (
	"cmp"
	"context"
	"image"

	"github.com/gemdeck/gemdeck/imaging"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/input"
	"github.com/gemdeck/gemdeck/server/output"
)

// TransformImageRequest changes a picture's geometry.
type TransformImageRequest struct {
	InputPath  string    `json:"input_path"`
	Operations Transform `json:"operations"`
	output.Options
}

// Transform is applied in the order of its fields.
type Transform struct {
	Crop   *Crop   `json:"crop"`
	Resize *Resize `json:"resize"`
	// Rotate is in degrees, clockwise.
	Rotate float64 `json:"rotate"`
	Flip   bool    `json:"flip"`
	Flop   bool    `json:"flop"`
	// Background goes behind the result, and so fills what a rotation or the fit "contain" leaves empty.
	Background string `json:"background"`
}

// Crop is a rectangle of the upright picture.
type Crop struct {
	Left   int `json:"left"`
	Top    int `json:"top"`
	Width  int `json:"width"`
	Height int `json:"height"`
}

// Resize is a new size. With one side alone, the proportions are kept.
type Resize struct {
	Width  int    `json:"width"`
	Height int    `json:"height"`
	Fit    string `json:"fit"`
}

func (r Resize) scaling(usual imaging.Fit) (imaging.Scaling, error) {
	fit, err := call.OneOf("fit", cmp.Or(r.Fit, string(usual)), imaging.Fits())
	if err == nil && (min(r.Width, r.Height) < 0 || max(r.Width, r.Height) == 0) {
		err = call.Invalid("resize needs a width, a height or both, of 1 or more")
	}
	return imaging.Scaling{Width: r.Width, Height: r.Height, Fit: fit}, err
}

// TransformImage crops, resizes, rotates and mirrors a picture.
func (e Editor) TransformImage(ctx context.Context, req TransformImageRequest) (*output.ImageResult, error) {
	if req.Operations == (Transform{}) {
		return nil, call.Invalid("give at least one operation: crop, resize, rotate, flip, flop or background")
	}
	in, err := e.in.OpenImage(ctx, req.InputPath)
	if err != nil {
		return nil, err
	}
	defer in.Close()
	change, err := req.Operations.editOf(in, imaging.FitInside)
	if err != nil {
		return nil, err
	}
	return e.editOne(ctx, in, req.Options, change)
}

// editOf follows the picture's size through each step, so that one that cannot be done is refused before any is.
func (t Transform) editOf(in input.Picture, usualFit imaging.Fit) (pixelEdit, error) {
	background, err := colorOf("background", t.Background)
	if err != nil {
		return pixelEdit{}, err
	}
	if _, err := numberOf("rotate", &t.Rotate, 0, -360, 360); err != nil {
		return pixelEdit{}, err
	}
	var all steps
	size, largest := in.Size(), image.Point{}
	if crop := t.Crop; crop != nil {
		if min(crop.Left, crop.Top) < 0 || min(crop.Width, crop.Height) < 1 || crop.Width > size.X-crop.Left || crop.Height > size.Y-crop.Top {
			return pixelEdit{}, call.Invalid("a crop of %d×%d at left %d, top %d does not lie within %s, which is %d×%d",
				crop.Width, crop.Height, crop.Left, crop.Top, in.Name, size.X, size.Y)
		}
		size = image.Pt(crop.Width, crop.Height)
		part := image.Rectangle{Max: size}.Add(image.Pt(crop.Left, crop.Top))
		all.add(true, func(img image.Image) image.Image { return imaging.Crop(img, part) })
	}
	if t.Resize != nil {
		scaling, err := t.Resize.scaling(usualFit)
		if err != nil {
			return pixelEdit{}, err
		}
		if size, err = scaling.Size(size); err != nil {
			return pixelEdit{}, in.Blame(err)
		}
		largest = size
		all.add(true, scaling.Apply)
	}
	if size, err = imaging.RotatedSize(size, t.Rotate); err != nil {
		return pixelEdit{}, in.Blame(err)
	}
	all.add(t.Rotate != 0, func(img image.Image) image.Image { return imaging.Rotate(img, t.Rotate) })
	all.add(t.Flip, imaging.Flip)
	all.add(t.Flop, imaging.Flop)
	all.add(background.A > 0, func(img image.Image) image.Image { return imaging.OnColor(img, background) })
	return pixelEdit{largest: largest, size: size, apply: all.apply}, nil
}

// steps are changes that cannot fail, in order.
type steps []func(image.Image) image.Image

func (s *steps) add(wanted bool, step func(image.Image) image.Image) {
	if wanted {
		*s = append(*s, step)
	}
}

func (s steps) apply(_ *imaging.Room, img image.Image) (image.Image, error) {
	for _, step := range s {
		img = step(img)
	}
	return img, nil
}

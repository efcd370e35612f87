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

// AdjustImageRequest changes a picture's look.
type AdjustImageRequest struct {
	InputPath   string      `json:"input_path"`
	Adjustments Adjustments `json:"adjustments"`
	output.Options
}

// Adjustments are applied colour first, then Normalize, Blur and Sharpen.
type Adjustments struct {
	Grayscale bool   `json:"grayscale"`
	Tint      string `json:"tint"`
	// Brightness and Saturation are multipliers, and Hue is in degrees.
	Brightness *float64 `json:"brightness"`
	Saturation *float64 `json:"saturation"`
	Hue        float64  `json:"hue"`
	Normalize  bool     `json:"normalize"`
	// Blur is a standard deviation in pixels.
	Blur    float64  `json:"blur"`
	Sharpen *Sharpen `json:"sharpen"`
}

// Sharpen is an unsharp mask, in libvips' terms. See [imaging.Sharpening].
type Sharpen struct {
	Sigma *float64 `json:"sigma"`
	M1    *float64 `json:"m1"`
	M2    *float64 `json:"m2"`
	X1    *float64 `json:"x1"`
	Y2    *float64 `json:"y2"`
	Y3    *float64 `json:"y3"`
}

// AdjustImage changes a picture's colour, contrast and sharpness.
func (e Editor) AdjustImage(ctx context.Context, req AdjustImageRequest) (*output.ImageResult, error) {
	all, err := req.Adjustments.steps()
	if err != nil {
		return nil, err
	}
	return withInput(ctx, e, req.OutputPath, req.InputPath, func(e Editor, in input.Picture) (*output.ImageResult, error) {
		return e.editAll(ctx, in, req.Options, pixelEdit{apply: all.apply})
	})
}

func (a Adjustments) steps() (all steps, err error) {
	if a == (Adjustments{}) {
		return nil, call.Invalid("give at least one adjustment: blur, sharpen, grayscale, tint, brightness, saturation, hue or normalize")
	}
	number := func(name string, given *float64, usual, low, high float64) float64 {
		value, wrong := numberOf(name, given, usual, low, high)
		err = cmp.Or(err, wrong)
		return value
	}
	tone := imaging.Tone{
		Brightness: number("brightness", a.Brightness, 1, 0, 2),
		Saturation: number("saturation", a.Saturation, 1, 0, 2),
		Hue:        number("hue", &a.Hue, 0, -360, 360),
	}
	if a.Tint != "" {
		tint, wrong := colorOf("tint", a.Tint)
		tone.Tint, err = &tint, cmp.Or(err, wrong)
	}
	all.add(a.Grayscale, imaging.Grayscale)
	all.add(tone != imaging.Tone{Brightness: 1, Saturation: 1}, func(img image.Image) image.Image { return imaging.Recolor(img, tone) })
	all.add(a.Normalize, imaging.Normalize)
	if a.Blur != 0 {
		sigma := number("blur", &a.Blur, 0, 0.3, 1000)
		all.add(true, func(img image.Image) image.Image { return imaging.Blur(img, sigma) })
	}
	if s := a.Sharpen; s != nil {
		sharpening := imaging.Sharpening{
			Sigma: number("sharpen.sigma", s.Sigma, 1, 0.5, 10),
			Flat:  number("sharpen.m1", s.M1, 1, 0, 1000), Jagged: number("sharpen.m2", s.M2, 2, 0, 1000),
			Threshold:   number("sharpen.x1", s.X1, 2, 0, 100),
			MaxBrighten: number("sharpen.y2", s.Y2, 10, 0, 100), MaxDarken: number("sharpen.y3", s.Y3, 20, 0, 100),
		}
		all.add(true, func(img image.Image) image.Image { return imaging.Sharpen(img, sharpening) })
	}
	return all, err
}

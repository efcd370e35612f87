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

// maxComposed bounds the inputs of one picture, which are all open at once.
const maxComposed = 1024

// CompositeImagesRequest lays pictures over a base, the first lowest.
type CompositeImagesRequest struct {
	BaseImage string    `json:"base_image"`
	Overlays  []Overlay `json:"overlays"`
	output.Options
}

// Overlay is one layer. Left and Top each take the place of Gravity along their own axis.
type Overlay struct {
	Input   string   `json:"input"`
	Gravity string   `json:"gravity"`
	Left    *int     `json:"left"`
	Top     *int     `json:"top"`
	Opacity *float64 `json:"opacity"`
	Blend   string   `json:"blend"`
}

// CompositeImages draws layers on a picture.
func (e Editor) CompositeImages(ctx context.Context, req CompositeImagesRequest) (*output.ImageResult, error) {
	if len(req.Overlays) == 0 || len(req.Overlays) > maxComposed {
		return nil, call.Invalid("give from 1 to %d overlays, not %d", maxComposed, len(req.Overlays))
	}
	sources := []string{req.BaseImage}
	for _, overlay := range req.Overlays {
		sources = append(sources, overlay.Input)
	}
	all, err := e.in.OpenImages(ctx, sources...)
	if err != nil {
		return nil, err
	}
	defer all.Close()
	base, inputs := all[0], all[1:]
	layers := make([]imaging.Layer, len(inputs))
	for i, in := range inputs {
		if layers[i], err = e.place(req.Overlays[i], in, base.Size()); err != nil {
			return nil, err
		}
	}
	return e.editOne(ctx, base, req.Options, pixelEdit{others: []imaging.Info{imaging.Heaviest(inputs.Infos()...)}, apply: func(room *imaging.Room, img image.Image) (image.Image, error) {
		canvas := imaging.NewCanvas(img)
		for i, in := range inputs {
			if err := drawOn(ctx, room, canvas, in, layers[i]); err != nil {
				return nil, err
			}
		}
		return canvas.NRGBA, nil
	}})
}

func (e Editor) place(o Overlay, in input.Picture, base image.Point) (imaging.Layer, error) {
	gravity, badGravity := call.OneOf("gravity", cmp.Or(o.Gravity, "center"), imaging.Gravities())
	blend, badBlend := call.OneOf("blend", cmp.Or(o.Blend, string(imaging.Over)), imaging.Blends())
	opacity, badOpacity := numberOf("opacity", o.Opacity, 1, 0, 1)
	at := gravity.Position(in.Size(), base)
	at = image.Pt(*cmp.Or(o.Left, &at.X), *cmp.Or(o.Top, &at.Y))
	switch covered, whole := (image.Rectangle{Max: in.Size()}).Add(at), (image.Rectangle{Max: base}); {
	case !covered.Overlaps(whole):
		return imaging.Layer{}, call.Invalid("%s at left %d, top %d lies wholly outside the %d×%d base", in.Name, at.X, at.Y, base.X, base.Y)
	case !covered.In(whole):
		e.call.Warn("%s (%d×%d) reaches past the %d×%d base and was cut off", in.Name, in.Width, in.Height, base.X, base.Y)
	}
	return imaging.Layer{At: at, Blend: blend, Opacity: opacity}, cmp.Or(badGravity, badBlend, badOpacity)
}

func drawOn(ctx context.Context, room *imaging.Room, canvas imaging.Canvas, in input.Picture, layer imaging.Layer) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	img, err := in.Decode(room)
	if err == nil {
		canvas.Draw(img, layer)
	}
	return err
}

package edit

import (
	"cmp"
	"context"
	"fmt"
	"image"

	"github.com/gemdeck/gemdeck/imaging"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/input"
	"github.com/gemdeck/gemdeck/server/output"
)

// maxComposed bounds the inputs of one picture, which are all open at once, and the pictures cut from one.
const maxComposed = 1024

// CompositeImagesRequest lays pictures, text and boxes over a base, the first lowest.
type CompositeImagesRequest struct {
	BaseImage string    `json:"base_image"`
	Overlays  []Overlay `json:"overlays"`
	output.Options
}

// Overlay is one layer: a picture if it has an Input, text if it has Text, and else a box of Color.
type Overlay struct {
	Input string `json:"input"`
	Text  string `json:"text"`
	// Size is the text's, in pixels to the em.
	Size  float64 `json:"size"`
	Color string  `json:"color"`
	// Font is a font's name or the path of its file.
	Font string `json:"font"`
	// Align sets the lines of a text, which otherwise follow its gravity.
	Align string `json:"align"`
	// Background puts text on a label of this colour.
	Background string `json:"background"`
	// Width and Height bound a picture, which is scaled to fit, or text, which is wrapped.
	Width  int `json:"width"`
	Height int `json:"height"`
	// Gravity places the layer Margin pixels in from the edges. Left and Top each take its place along their own axis.
	Gravity string   `json:"gravity"`
	Margin  *int     `json:"margin"`
	Left    *int     `json:"left"`
	Top     *int     `json:"top"`
	Opacity *float64 `json:"opacity"`
	Blend   string   `json:"blend"`
}

// A layer is an overlay whose size is known.
type layer struct {
	name   string
	size   image.Point
	margin int
	// picture returns the layer's pixels and their top left corner, given the place where it goes.
	picture func(room *imaging.Room, canvas imaging.Canvas, place image.Rectangle) (image.Image, image.Point, error)

	place image.Rectangle
	style imaging.Layer
}

// CompositeImages draws layers on a picture.
func (e Editor) CompositeImages(ctx context.Context, req CompositeImagesRequest) (*output.ImageResult, error) {
	if len(req.Overlays) == 0 || len(req.Overlays) > maxComposed {
		return nil, call.Invalid("give from 1 to %d overlays, not %d", maxComposed, len(req.Overlays))
	}
	sources := []string{req.BaseImage}
	for i, overlay := range req.Overlays {
		if err := overlay.check(); err != nil {
			return nil, overlayError(i, err)
		}
		if overlay.Input != "" {
			sources = append(sources, overlay.Input)
		}
	}
	return inTurn(ctx, e, req.OutputPath, sources, func(e Editor) (*output.ImageResult, error) {
		all, err := e.open(ctx, sources...)
		if err != nil {
			return nil, err
		}
		defer all.Close()
		change, err := e.planLayers(ctx, req.Overlays, all[0].Size(), all[1:])
		if err != nil {
			return nil, err
		}
		return e.editAll(ctx, all[0], req.Options, change)
	})
}

func overlayError(index int, err error) error { return call.Invalid("overlay %d: %v", index+1, err) }

// check refuses the fields that do not go with the overlay's kind, which would otherwise be ignored.
func (o Overlay) check() error {
	switch lettering := o.Font != "" || o.Background != "" || o.Align != ""; {
	case min(o.Width, o.Height, o.margin(0)) < 0 || o.Text == "" && !(o.Size >= 0 && o.Size <= imaging.MaxSide) || max(o.Width, o.Height, o.margin(0)) > imaging.MaxSide:
		return call.Invalid("width, height, size and margin must be from 0 to %d", imaging.MaxSide)
	case o.Input != "" && o.Text != "":
		return call.Invalid("it has both input and text; make them two overlays")
	case o.Input != "" && (lettering || o.Color != "" || o.Size != 0):
		return call.Invalid("size, color, font, align and background go with text; scale an input with width or height")
	case o.Input == "" && o.Text == "" && (o.Color == "" || lettering || o.Width+o.Height+int(o.Size) == 0):
		return call.Invalid("give an input, a text, or for a filled box a color with width and height")
	}
	return nil
}

func (o Overlay) margin(usual int) int { return *cmp.Or(o.Margin, &usual) }

// space is what lies between the margins, or from left and top on.
func (o Overlay) space(base image.Point, margin int) image.Point {
	return image.Pt(max(1, base.X-margin-*cmp.Or(o.Left, &margin)), max(1, base.Y-margin-*cmp.Or(o.Top, &margin)))
}

// planLayers takes the pictures of the overlays that have one, in order.
func (e Editor) planLayers(ctx context.Context, overlays []Overlay, base image.Point, inputs input.Pictures) (change pixelEdit, err error) {
	layers, letterer := make([]layer, len(overlays)), e.newLetterer()
	for i, o := range overlays {
		switch {
		case o.Input != "":
			var in input.Picture
			in, layers[i], err = pictureLayer(o, inputs[len(change.others)])
			change.others, change.largest = append(change.others, in), larger(change.largest, layers[i].size)
		case o.Text != "":
			layers[i], err = letterer.layer(ctx, o, base)
		default:
			layers[i], err = boxLayer(o, base)
		}
		if err == nil {
			err = e.place(&layers[i], o, base)
		}
		if err != nil {
			return change, cmp.Or(ctx.Err(), overlayError(i, err))
		}
	}
	change.apply = func(room *imaging.Room, img image.Image) (image.Image, error) {
		canvas := imaging.NewCanvas(img)
		for _, l := range layers {
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			img, at, err := l.picture(room, canvas, l.place)
			if err != nil {
				return nil, err
			}
			l.style.At = at
			canvas.Draw(img, l.style)
		}
		return canvas.NRGBA, nil
	}
	return change, nil
}

func pictureLayer(o Overlay, in input.Picture) (input.Picture, layer, error) {
	scaling := imaging.Scaling{Width: o.Width, Height: o.Height, Fit: imaging.FitInside}
	if o.Width+o.Height == 0 {
		scaling.Width = in.Width
	}
	in = in.DrawnFor(scaling)
	size, err := scaling.Size(in.Size())
	if err != nil {
		return in, layer{}, in.Blame(err)
	}
	exact := imaging.Scaling{Width: size.X, Height: size.Y, Fit: imaging.FitFill}
	return in, layer{name: in.Name, size: size, margin: o.margin(0), picture: func(room *imaging.Room, _ imaging.Canvas, place image.Rectangle) (image.Image, image.Point, error) {
		img, err := in.Decode(room)
		if err != nil {
			return nil, place.Min, err
		}
		return exact.Apply(img), place.Min, nil
	}}, nil
}

// boxLayer makes a band across the picture if only one side is given, and a square of a size.
func boxLayer(o Overlay, base image.Point) (layer, error) {
	fill, err := colorOf("color", o.Color)
	space := o.space(base, o.margin(0))
	size := image.Pt(cmp.Or(o.Width, int(o.Size), space.X), cmp.Or(o.Height, int(o.Size), space.Y))
	return layer{name: "the box", size: size, margin: o.margin(0), picture: func(_ *imaging.Room, canvas imaging.Canvas, place image.Rectangle) (image.Image, image.Point, error) {
		place = place.Intersect(canvas.Rect)
		return imaging.BlankCanvas(place.Size(), fill).NRGBA, place.Min, nil
	}}, err
}

func (e Editor) place(l *layer, o Overlay, base image.Point) error {
	gravity, badGravity := call.OneOf("gravity", cmp.Or(o.Gravity, "center"), imaging.Gravities())
	blend, badBlend := call.OneOf("blend", cmp.Or(o.Blend, string(imaging.Over)), imaging.Blends())
	opacity, badOpacity := numberOf("opacity", o.Opacity, 1, 0, 1)
	margin := image.Pt(l.margin, l.margin)
	at := gravity.Position(l.size, base.Sub(margin.Mul(2))).Add(margin)
	at = image.Pt(*cmp.Or(o.Left, &at.X), *cmp.Or(o.Top, &at.Y))
	l.place, l.style = image.Rectangle{Max: l.size}.Add(at), imaging.Layer{Blend: blend, Opacity: opacity}
	switch whole := (image.Rectangle{Max: base}); {
	case !l.place.Overlaps(whole):
		return fmt.Errorf("%s at left %d, top %d lies wholly outside the %d×%d base", l.name, at.X, at.Y, base.X, base.Y)
	case !l.place.In(whole):
		e.call.Warn("%s (%d×%d) reaches past the %d×%d base and was cut off", l.name, l.size.X, l.size.Y, base.X, base.Y)
	}
	return cmp.Or(badGravity, badBlend, badOpacity)
}

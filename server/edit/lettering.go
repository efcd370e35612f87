package edit

import (
	"cmp"
	"context"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gemdeck/gemdeck/imaging"
	"github.com/gemdeck/gemdeck/imaging/text"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/files"
)

// maxFontBytes has room for a collection of Chinese fonts.
const maxFontBytes = 100_000_000

// A letterer makes the text layers of one picture, and reads each of their fonts once.
type letterer struct {
	scope   files.Scope
	warn    func(format string, args ...any)
	library text.Library
	read    map[string]text.Font
}

func (e Editor) newLetterer() *letterer {
	return &letterer{scope: e.in.Scope, warn: e.call.Warn, library: text.Library{IndexDir: e.in.Scope.Store.CacheDir()}, read: map[string]text.Font{}}
}

// font takes a name for a file's if it has a folder or a font's extension.
func (l *letterer) font(ctx context.Context, name string) (text.Font, error) {
	if !strings.ContainsAny(name, `/\`) && !slices.Contains([]string{".ttf", ".otf", ".ttc", ".woff", ".woff2"}, strings.ToLower(filepath.Ext(name))) {
		return l.library.Find(name)
	}
	if font, known := l.read[name]; known {
		return font, nil
	}
	src, err := l.scope.Open(ctx, name, maxFontBytes)
	if err != nil {
		return text.Font{}, err
	}
	defer src.Close()
	if l.read[name], err = text.ReadFont(src.Data); err != nil {
		return text.Font{}, fmt.Errorf("%s: %w", src.Name, err)
	}
	return l.read[name], nil
}

func (l *letterer) layer(ctx context.Context, o Overlay, base image.Point) (layer, error) {
	font, badFont := l.font(ctx, o.Font)
	ink, badColor := colorOf("color", o.Color)
	ground, badGround := colorOf("background", o.Background)
	gravity, badGravity := o.gravityWithinBox()
	align, badAlign := o.alignment(gravity)
	if err := cmp.Or(badFont, badColor, badGround, badGravity, badAlign); err != nil {
		return layer{}, err
	}
	size := cmp.Or(o.Size, min(float64(o.Height)/1.5, text.MaxSize), max(12, float64(min(base.X, base.Y))/10))
	margin := o.margin(0)
	if o.Width+o.Height == 0 { // text that touches the edge looks like a mistake
		margin = o.margin(min(int(size/2), min(base.X, base.Y)/20))
	}
	var padding image.Point
	if ground.A > 0 {
		padding = image.Pt(int(size*0.4), int(size*0.15))
	}
	space := o.space(base, margin)
	space = image.Pt(cmp.Or(o.Width, space.X), cmp.Or(o.Height, space.Y)).Sub(padding.Mul(2))
	style := text.Style{Font: font, Size: size, Width: max(1, space.X), FillWidth: o.Width > 0, Align: align}
	block, err := l.set(o, style, space.Y)
	if err != nil {
		return layer{}, err
	}
	name := fmt.Sprintf("the text %.20q", o.Text)
	box := block.Size.Add(padding.Mul(2))
	if o.Height > 0 && box.Y > o.Height {
		l.warn("%s needs a height of %d, not %d; leave size out to have it fitted", name, box.Y, o.Height)
	}
	if block.BrokeWord {
		l.warn("a word of %s is wider than %d pixels, and was broken", name, style.Width)
	}
	box.Y = max(box.Y, o.Height)
	inset := gravity.Position(block.Size, box.Sub(padding.Mul(2))).Add(padding)
	return layer{name: name, size: box, margin: margin, picture: func(_ *imaging.Room, canvas imaging.Canvas, place image.Rectangle) (image.Image, image.Point, error) {
		corner := place.Min.Add(inset)
		img := image.NewNRGBA(block.Bounds().Add(corner).Union(place).Intersect(canvas.Rect))
		draw.Draw(img, place, image.NewUniform(ground), image.Point{}, draw.Src)
		if o.Color == "" {
			ink = legibleOn(canvas.SubImage(place), ground)
		}
		block.Draw(img, corner, ink)
		return img, img.Rect.Min, nil
	}}, nil
}

// set shrinks text that was given no size until it fits.
func (l *letterer) set(o Overlay, style text.Style, height int) (*text.Block, error) {
	if o.Size == 0 {
		return l.library.Fit(o.Text, style, height)
	}
	return l.library.Set(o.Text, style)
}

// gravityWithinBox is where text sits between its own width and height.
func (o Overlay) gravityWithinBox() (imaging.Gravity, error) {
	usual := "center"
	if o.Top != nil && o.Background == "" {
		usual = "north"
	}
	return call.OneOf("gravity", cmp.Or(o.Gravity, usual), imaging.Gravities())
}

func (o Overlay) alignment(gravity imaging.Gravity) (text.Align, error) {
	switch {
	case o.Align != "":
		side, err := call.OneOf("align", o.Align, []string{"left", "center", "right"})
		return map[string]text.Align{"left": text.Left, "center": text.Center, "right": text.Right}[side], err
	case o.Gravity == "" && o.Left != nil && o.Background == "":
		return text.Start, nil
	case strings.HasSuffix(string(gravity), "west"):
		return text.Left, nil
	case strings.HasSuffix(string(gravity), "east"):
		return text.Right, nil
	}
	return text.Center, nil
}

// legibleOn returns black or white, whichever shows better on a part of a picture with a colour over it.
func legibleOn(under image.Image, over color.NRGBA) color.NRGBA {
	seen, mean := &image.Gray{Pix: []byte{255}, Stride: 1, Rect: image.Rect(0, 0, 1, 1)}, imaging.Shrink(under, 1, 1)
	draw.Draw(seen, seen.Rect, mean, mean.Bounds().Min, draw.Over)
	draw.Draw(seen, seen.Rect, image.NewUniform(over), image.Point{}, draw.Over)
	if seen.Pix[0] < 140 {
		return color.NRGBA{R: 255, G: 255, B: 255, A: 255}
	}
	return color.NRGBA{A: 255}
}

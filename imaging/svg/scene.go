package svg

import (
	"context"
	"image"
)

// bandPixels is how much of the picture is painted at a time. Every open group
// needs a layer, so this is what keeps nesting from multiplying the memory.
const bandPixels = 1 << 16

// item is a part of a scene.
type item interface {
	// bounds holds every pixel that it may change.
	bounds() image.Rectangle
	// paint draws the part that lies in dst. It may stop early once ctx ends.
	paint(ctx context.Context, dst *image.RGBA)
}

// group is items that are drawn together, and then faded and masked as one.
type group struct {
	items   []item
	opacity float64
	masks   []mask
	extent  image.Rectangle
}

// mask lets through as much as its content is opaque, or with luminance, bright.
type mask struct {
	content   *group
	luminance bool
}

func paint(ctx context.Context, picture *image.RGBA, scene *group) error {
	all := picture.Rect
	rows := max(1, bandPixels/all.Dx())
	for y := 0; y < all.Dy(); y += rows {
		scene.paint(ctx, picture.SubImage(image.Rect(0, y, all.Dx(), y+rows)).(*image.RGBA))
	}
	return context.Cause(ctx)
}

// add takes an item that is complete.
func (g *group) add(it item) {
	if !it.bounds().Empty() {
		g.items, g.extent = append(g.items, it), g.extent.Union(it.bounds())
	}
}

func (g *group) bounds() image.Rectangle {
	extent := g.extent
	for _, m := range g.masks {
		extent = extent.Intersect(m.content.bounds())
	}
	return extent
}

func (g *group) paint(ctx context.Context, dst *image.RGBA) {
	area := g.bounds().Intersect(dst.Rect)
	if area.Empty() || ctx.Err() != nil {
		return
	}
	layer := dst
	if g.opacity < 1 || len(g.masks) > 0 {
		layer = image.NewRGBA(area)
	}
	for _, it := range g.items {
		it.paint(ctx, layer)
	}
	if layer == dst {
		return
	}
	for _, m := range g.masks {
		m.apply(ctx, layer)
	}
	for y := area.Min.Y; y < area.Max.Y; y++ {
		from, to := layer.Pix[layer.PixOffset(area.Min.X, y):], dst.Pix[dst.PixOffset(area.Min.X, y):]
		for i := 0; i < 4*area.Dx(); i += 4 {
			if p := from[i : i+4]; p[3] > 0 {
				blend(to[i:i+4], premultiplied{float32(p[0]), float32(p[1]), float32(p[2]), float32(p[3])}, float32(g.opacity))
			}
		}
	}
}

func (m mask) apply(ctx context.Context, layer *image.RGBA) {
	cover := image.NewRGBA(layer.Rect)
	m.content.paint(ctx, cover)
	for i := 0; i < len(layer.Pix); i += 4 {
		p := cover.Pix[i : i+4]
		through := uint32(p[3])
		if m.luminance {
			through = (54*uint32(p[0]) + 183*uint32(p[1]) + 19*uint32(p[2])) >> 8
		}
		for j := i; j < i+4 && through < 255; j++ {
			layer.Pix[j] = uint8((uint32(layer.Pix[j])*through + 127) / 255)
		}
	}
}

// blend lays a share of a colour over a pixel.
func blend(pixel []uint8, c premultiplied, share float32) {
	left := 1 - c[3]*share/255
	for i := range c {
		pixel[i] = uint8(c[i]*share + float32(pixel[i])*left + 0.5)
	}
}

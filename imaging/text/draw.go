package text

import (
	"bytes"
	"image"
	"image/color"
	"image/png"
	"math"

	"github.com/go-text/typesetting/font"
	"github.com/go-text/typesetting/font/opentype"
	"golang.org/x/image/draw"
	"golang.org/x/image/vector"
)

// drawable reports whether a glyph would show as its font means it to. Glyph 0 is the
// box for a missing character, and some colour fonts have no plain outline.
func drawable(face *font.Face, id font.GID) bool {
	if id == 0 {
		return false
	}
	switch data := face.GlyphData(id).(type) {
	case font.GlyphOutline, nil: // a space has nothing to draw
		return true
	case font.GlyphBitmap:
		if data.Format == font.PNG {
			return true
		}
	}
	outline, _ := face.GlyphDataOutline(id)
	return len(outline.Segments) > 0
}

// Draw paints the block on dst with its top left corner at a point. Emoji keep their own colours.
func (b *Block) Draw(dst draw.Image, at image.Point, c color.Color) {
	var raster vector.Rasterizer
	ink := image.NewUniform(c)
	for _, g := range b.glyphs {
		left, top := math.Floor(float64(g.x)), math.Floor(float64(g.y))
		origin := at.Add(image.Pt(int(left), int(top)))
		area := g.ink.Inset(-1).Add(origin) // with room for the fraction of a pixel
		if !area.Overlaps(dst.Bounds()) || max(area.Dx(), area.Dy()) > 4*MaxSize {
			continue
		}
		if picture := g.picture(); picture != nil {
			draw.CatmullRom.Scale(dst, g.ink.Add(origin), picture, picture.Bounds(), draw.Over, nil)
			continue
		}
		raster.Reset(area.Dx(), area.Dy())
		offset := origin.Sub(area.Min)
		g.trace(&raster, b.em/float32(g.face.Upem()), float32(offset.X)+g.x-float32(left), float32(offset.Y)+g.y-float32(top))
		mask := image.NewAlpha(raster.Bounds())
		raster.Draw(mask, mask.Rect, image.Opaque, image.Point{})
		draw.DrawMask(dst, area, ink, image.Point{}, mask, image.Point{}, draw.Over)
	}
}

// Bounds holds the block and all its ink.
func (b *Block) Bounds() image.Rectangle {
	bounds := image.Rectangle{Max: b.Size}
	for _, g := range b.glyphs {
		bounds = bounds.Union(g.ink.Inset(-2).Add(image.Pt(int(g.x), int(g.y))))
	}
	return bounds
}

// picture returns the glyph of a bitmap font, or nil.
func (g glyph) picture() image.Image {
	bitmap, ok := g.face.GlyphDataBitmap(g.id)
	if !ok || bitmap.Format != font.PNG {
		return nil
	}
	const largest = 1024 // emoji fonts stop at 160
	if config, err := png.DecodeConfig(bytes.NewReader(bitmap.Data)); err != nil || max(config.Width, config.Height) > largest {
		return nil
	}
	picture, _ := png.Decode(bytes.NewReader(bitmap.Data)) // nil if it is damaged
	return picture
}

// trace adds the glyph's outline with its origin at x, y. A font's y runs upwards.
func (g glyph) trace(raster *vector.Rasterizer, scale, x, y float32) {
	outline, _ := g.face.GlyphDataOutline(g.id)
	for _, segment := range outline.Segments {
		p := segment.Args
		for i := range p {
			p[i].X, p[i].Y = x+scale*p[i].X, y-scale*p[i].Y
		}
		switch segment.Op {
		case opentype.SegmentOpMoveTo:
			raster.ClosePath()
			raster.MoveTo(p[0].X, p[0].Y)
		case opentype.SegmentOpLineTo:
			raster.LineTo(p[0].X, p[0].Y)
		case opentype.SegmentOpQuadTo:
			raster.QuadTo(p[0].X, p[0].Y, p[1].X, p[1].Y)
		case opentype.SegmentOpCubeTo:
			raster.CubeTo(p[0].X, p[0].Y, p[1].X, p[1].Y, p[2].X, p[2].Y)
		}
	}
	raster.ClosePath()
}

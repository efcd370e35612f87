// Package svg draws SVG documents: right, or not at all.
//
// It draws what logos and icons are made of: shapes, strokes, gradients, clips,
// masks, opacity, reuse and style sheets. A document with more goes to
// rsvg-convert where that is installed, and is otherwise refused by the
// feature's name. Nothing outside the document is ever read.
//
// [Parse] builds the element tree. [Document.Draw] applies the styles, compiles
// the tree to a scene of edges in pixels, and paints that a band at a time.
package svg

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image"
	"image/draw"
	"image/png"
	"io"
	"math"
	"strings"
	"time"

	"golang.org/x/net/html"

	"github.com/gemdeck/gemdeck/imaging/program"
)

// The limits of a document.
const (
	// MaxBytes is the size of the largest document.
	MaxBytes = 20_000_000

	maxDepth    = 64
	maxElements = 100_000 // also once every <use> is expanded
	maxEdges    = 2_000_000
	maxDrawTime = 30 * time.Second
)

// WorkingBytes is the most memory that drawing a document of the given size
// takes beside the picture.
func WorkingBytes(documentBytes int64) int64 {
	return 16<<20 + min(400*documentBytes, 300<<20)
}

// UnsupportedError is the error for a sound document that cannot be drawn right here.
type UnsupportedError struct {
	// Feature names what the document uses.
	Feature string
	// Missing is set when an outside renderer would draw it.
	Missing error
}

func (e *UnsupportedError) Error() string { return "this SVG uses " + e.Feature }

// Command returns one that makes a PNG of the document.
func (e *UnsupportedError) Command() string {
	if e.Missing != nil {
		return fmt.Sprintf("rsvg-convert -w 2048 INPUT -o out.png. gemdeck would run that itself, but %v", e.Missing)
	}
	return "chromium --headless --screenshot=out.png INPUT, or export a PNG from the program that made it"
}

// Document is a parsed SVG. It may be drawn from several goroutines.
type Document struct {
	source []byte
	root   *html.Node
	byID   map[string]*html.Node
	size   point // its own, in pixels
}

// Measure returns a document's own size in pixels, from the start of it alone.
func Measure(r io.Reader) (width, height float64, err error) {
	start, err := io.ReadAll(io.LimitReader(r, longestPreamble))
	if err != nil {
		return 0, 0, err
	}
	d, err := read(start, true)
	return d.size.x, d.size.y, err
}

// Parse reads a document of up to [MaxBytes], in time and memory that grow only with its length.
func Parse(data []byte) (*Document, error) { return read(data, false) }

func read(data []byte, onlyRoot bool) (*Document, error) {
	d := &Document{source: data, byID: map[string]*html.Node{}}
	if err := d.readTree(onlyRoot); err != nil {
		return d, err
	}
	return d, d.measure()
}

// measure finds the size from width and height, and takes what they leave open from the viewBox.
func (d *Document) measure() error {
	side := func(name string) float64 {
		value, _ := parseLength(attr(d.root, name), 0, defaultFontSize) // a percentage is of nothing
		return value
	}
	d.size = point{side("width"), side("height")}
	if view, ok := parseViewBox(attr(d.root, "viewBox")); ok {
		switch {
		case d.size.x <= 0 && d.size.y <= 0:
			d.size = view.size()
		case d.size.x <= 0:
			d.size.x = d.size.y * view.size().x / view.size().y
		case d.size.y <= 0:
			d.size.y = d.size.x * view.size().y / view.size().x
		}
	}
	if !(d.size.x > 0 && d.size.y > 0) || math.IsInf(d.size.x+d.size.y, 0) {
		return errors.New("this SVG has no size; give its <svg> element a viewBox, or a width and a height")
	}
	return nil
}

// Draw returns the document scaled to a size, which the caller has bounded.
func (d *Document) Draw(ctx context.Context, width, height int) (*image.RGBA, error) {
	drawing, cancel := context.WithTimeoutCause(ctx, maxDrawTime, fmt.Errorf("this SVG is too complex to draw in %v", maxDrawTime))
	defer cancel()
	styles, err := d.cascade(drawing)
	if err != nil {
		return nil, err
	}
	c := compiler{ctx: drawing, doc: d, styles: styles, canvas: image.Rect(0, 0, width, height), gradients: map[*html.Node]*ramp{}}
	scene := c.compileRoot()
	if c.err != nil {
		return nil, c.err
	}
	picture := image.NewRGBA(c.canvas)
	if c.background.A > 0 {
		draw.Draw(picture, c.canvas, image.NewUniform(c.background), image.Point{}, draw.Src)
	}
	switch {
	case c.foreign == "":
		err = paint(drawing, picture, scene)
	case c.lostOutside() != "":
		err = &UnsupportedError{Feature: c.foreign + " together with " + c.lostOutside()}
	default:
		err = d.drawOutside(ctx, picture, c.foreign)
	}
	if err != nil {
		return nil, err
	}
	return picture, nil
}

func (d *Document) drawOutside(ctx context.Context, picture *image.RGBA, feature string) error {
	if _, err := program.RSVGConvert.Find(); err != nil {
		return &UnsupportedError{Feature: feature, Missing: err}
	}
	size := picture.Rect.Size()
	file, err := program.DrawSVG(ctx, d.source, size.X, size.Y)
	if err != nil {
		return err
	}
	drawn, err := png.Decode(bytes.NewReader(file))
	if err != nil {
		return fmt.Errorf("%s wrote no picture: %w", program.RSVGConvert, err)
	}
	if drawn.Bounds().Size() != size {
		return fmt.Errorf("%s drew %v pixels instead of %v; update it", program.RSVGConvert, drawn.Bounds().Size(), size)
	}
	draw.Draw(picture, picture.Rect, drawn, image.Point{}, draw.Over)
	return nil
}

func attr(n *html.Node, name string) string {
	for _, a := range n.Attr {
		if a.Key == name {
			return strings.TrimSpace(a.Val)
		}
	}
	return ""
}

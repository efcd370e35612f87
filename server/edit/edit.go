// Package edit holds the free picture tools. They run on this computer, and
// know nothing of models or money.
package edit

import (
	"cmp"
	"context"
	"errors"
	"image"
	"image/color"

	"github.com/gemdeck/gemdeck/imaging"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/input"
	"github.com/gemdeck/gemdeck/server/output"
)

// Editor runs the picture tools for one call.
type Editor struct {
	call *call.Call
	in   input.Loader
	out  output.Writer
}

// New returns an editor that reads through in and saves through out.
func New(c *call.Call, in input.Loader, out output.Writer) Editor {
	return Editor{call: c, in: in, out: out}
}

// inTurn runs work that makes a picture at destination from sources. An edit in
// place has the file to itself, and starts again if something else wrote it all the same.
func inTurn[R any](ctx context.Context, e Editor, destination string, sources []string, work func(Editor) (R, error)) (result R, err error) {
	attempt := func(e Editor) {
		var done func()
		if e.out, done, err = e.out.Editing(ctx, destination, sources...); err == nil {
			defer done()
			result, err = work(e)
		}
	}
	const attempts = 5
	for range attempts {
		if attempt(e); !errors.Is(err, output.ErrChanged) {
			return result, err
		}
	}
	return result, call.Errorf(call.FileWriteError, "%v, again and again; nothing was saved", err)
}

// open opens the inputs of a tool, which reads only the first page of each.
func (e Editor) open(ctx context.Context, sources ...string) (input.Pictures, error) {
	all, err := e.in.OpenImages(ctx, sources...)
	for _, in := range all {
		if in.Pages > 1 {
			e.call.Warn("%s has %d pages; only the first was used", in.Name, in.Pages)
		}
	}
	return all, err
}

// withInput is [inTurn] for work on one picture, which it opens.
func withInput[R any](ctx context.Context, e Editor, destination, source string, work func(Editor, input.Picture) (R, error)) (R, error) {
	return inTurn(ctx, e, destination, []string{source}, func(e Editor) (none R, err error) {
		all, err := e.open(ctx, source)
		if err != nil {
			return none, err
		}
		defer all.Close()
		return work(e, all[0])
	})
}

// Box is a rectangle of an upright picture.
type Box struct {
	Left   int `json:"left"`
	Top    int `json:"top"`
	Width  int `json:"width"`
	Height int `json:"height"`
}

func boxOf(r image.Rectangle) Box { return Box{r.Min.X, r.Min.Y, r.Dx(), r.Dy()} }

// larger returns whichever size holds more pixels.
func larger(a, b image.Point) image.Point {
	if a.X*a.Y < b.X*b.Y {
		return b
	}
	return a
}

// colorOf reads a colour argument. An absent one is transparent.
func colorOf(name, typed string) (color.NRGBA, error) {
	parsed, err := imaging.ParseColor(cmp.Or(typed, "transparent"))
	if err != nil {
		return parsed, call.Invalid("%s: %v", name, err)
	}
	return parsed, nil
}

// numberOf returns an optional number, which must lie from low to high, or else usual.
func numberOf(name string, given *float64, usual, low, high float64) (float64, error) {
	if given == nil {
		return usual, nil
	}
	if !(*given >= low && *given <= high) { // this form refuses NaN too
		return 0, call.Invalid("%s must be from %g to %g, not %g", name, low, high, *given)
	}
	return *given, nil
}

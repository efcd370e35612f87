// Package edit holds the free picture tools. They run on this computer, and
// know nothing of models or money.
package edit

import (
	"cmp"
	"context"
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

// A pixelEdit makes a new picture from an input's pixels.
type pixelEdit struct {
	// largest is the size of the largest picture that a step makes, if that is not the input or the result.
	largest image.Point
	// others are further pictures that apply decodes and holds.
	others []imaging.Info
	// size is the result's, if that is not the input's.
	size  image.Point
	apply func(*imaging.Room, image.Image) (image.Image, error)
}

// editOne is the whole of an operation that turns one input into one file.
func (e Editor) editOne(ctx context.Context, in input.Picture, opts output.Options, change pixelEdit) (*output.ImageResult, error) {
	to, err := e.out.PlanPictures(opts, "", in.UsualFormat(), 1)
	if err != nil {
		return nil, err
	}
	file, err := e.saveEdited(ctx, in, to, change)
	if err != nil {
		return nil, err
	}
	return e.out.Result(ctx, opts, file), nil
}

func (e Editor) saveEdited(ctx context.Context, in input.Picture, to output.PictureDestination, change pixelEdit) (output.File, error) {
	format, size := cmp.Or(to.Format, in.UsualFormat()), cmp.Or(change.size, in.Size())
	if err := format.CheckSize(size.X, size.Y); err != nil {
		return output.File{}, in.Blame(err)
	}
	room, err := e.in.Reserve(ctx, imaging.Work{
		Inputs: append([]imaging.Info{in.Info}, change.others...), Largest: change.largest, Outputs: []imaging.Output{{Format: format, Size: size}},
	})
	if err != nil {
		return output.File{}, err
	}
	defer room.Release()
	img, err := in.Decode(room)
	if err != nil {
		return output.File{}, err
	}
	if img, err = change.apply(room, img); err != nil {
		return output.File{}, err
	}
	return e.savePicture(ctx, room, img, in.UsualFormat(), to)
}

// savePicture writes a local result, in the format that the destination asks
// for, or else in usual if that holds its transparency.
func (e Editor) savePicture(ctx context.Context, room *imaging.Room, img image.Image, usual imaging.Format, to output.PictureDestination) (output.File, error) {
	if to.Format == "" && !usual.KeepsAlpha() && !imaging.Opaque(img) {
		usual = imaging.PNG
	}
	encoded, file, err := e.out.Encode(room, img, usual, to)
	if err != nil {
		return output.File{}, err
	}
	defer encoded.Discard()
	if err := ctx.Err(); err != nil {
		return output.File{}, err
	}
	return e.out.Save(ctx, encoded, file, to.Overwrite, nil)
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

package imagegen

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"image"
	"image/color"
	"io"
	"slices"

	"github.com/gemdeck/gemdeck/imaging"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/files"
	"github.com/gemdeck/gemdeck/server/output"
)

// Finish is what to make of a model's picture. It holds no prompt, and survives as JSON but for its open files.
type Finish struct {
	Framing
	To output.PictureDestination
	// Key is set for a transparent picture: the ground to remove from one that comes opaque.
	Key *color.NRGBA
	// LosesAlpha is set when the picture edited has transparency that was not asked for.
	LosesAlpha bool
	// AlphaFrom is the picture whose transparency the result gets, unless it can be cut out.
	AlphaFrom *io.SectionReader `json:"-"`
	Mask      *Mask             `json:"-"`
}

// work is all that finishing a reply holds in memory.
func (f Finish) work(reply imaging.Info) imaging.Work {
	work := imaging.Work{
		Inputs: []imaging.Info{reply}, Paid: true,
		Outputs: []imaging.Output{{Format: cmp.Or(f.To.Format, reply.Format), Size: f.sizeFor(reply.Size()), Quality: f.To.Quality}},
	}
	if f.Mask != nil {
		work.Inputs = append(work.Inputs, f.Mask.inputs()...)
	}
	if f.AlphaFrom != nil {
		original, _ := imaging.Probe(f.AlphaFrom) // it has been decoded once
		work.Inputs = append(work.Inputs, original)
	}
	return work
}

// check refuses, before it is paid for, a picture that could not be finished.
func (f Finish) check() error {
	reply := f.expectedReply()
	work := f.work(imaging.Info{Format: imaging.PNG, Width: reply.X, Height: reply.Y})
	size := work.Outputs[0].Size
	if err := cmp.Or(imaging.CheckSize(size.X, size.Y), f.To.CheckSize(size), work.Check()); err != nil {
		return call.Invalid("%v", err)
	}
	return nil
}

// Save saves the pictures of the reply to request i. A model that returns several ends with
// its final one, which gets the name asked for; the others were billed too, and are saved beside it.
func (m Maker) Save(ctx context.Context, f Finish, i int, paidBy *output.Payer, pictures []*files.Spool) (saved []output.File, failure error) {
	stem := output.Destination{Stem: f.To.Stem, Count: f.To.Count}.Path(i, "")
	f.To.Stem, f.To.Count = stem, 1
	for n, picture := range slices.Backward(pictures) {
		if n < len(pictures)-1 {
			f.To.Stem = fmt.Sprintf("%s-extra-%d", stem, n+1)
			m.Call.Warn("the model returned more pictures than were asked for; all are billed and saved")
		}
		if file, err := m.saveOne(ctx, f, paidBy, picture); err != nil {
			failure = call.Errorf(call.AsError(err).Code, "%v", errors.Join(failure, err))
		} else {
			saved = append(saved, file)
		}
	}
	return saved, failure
}

// saveOne makes one picture of the model's into the file that was asked for.
// Whatever goes wrong, the model's own bytes end up on disk.
func (m Maker) saveOne(ctx context.Context, f Finish, paidBy *output.Payer, original *files.Spool) (output.File, error) {
	info, err := imaging.CheckWhole(original.Data())
	if err != nil {
		return output.File{}, m.Out.RescueParts(ctx, []*files.Spool{original}, paidBy, call.Errorf(call.APIError, "the model's picture is unreadable: %v", err))
	}
	asReturned := output.File{Width: info.Width, Height: info.Height, Format: string(info.Format)}
	if mismatch := f.mismatchWarning(info.Size()); mismatch != "" {
		m.Call.Warn("%s", mismatch)
	}
	if f.LosesAlpha {
		m.Call.Warn("the input's transparency is not kept; for that, set transparent and save as .png or .webp")
	}
	untouched := f.sizeFor(info.Size()) == info.Size() && f.To.Keeps(info.Format) && f.Mask == nil
	if untouched && f.Key == nil && f.AlphaFrom == nil {
		asReturned.Path = f.To.Path(0, info.Format.Ext())
		return m.Out.Save(ctx, original, asReturned, f.To.Overwrite, paidBy)
	}

	asReturned.Path = f.To.Stem + info.Format.Ext()
	room, err := m.In.Reserve(ctx, f.work(info))
	if err != nil {
		return output.File{}, m.Out.Rescue(ctx, original, asReturned, paidBy, err)
	}
	encoded, file, err := m.encode(room, f, original, untouched)
	room.Release()
	if err != nil {
		return output.File{}, m.Out.Rescue(ctx, original, asReturned, paidBy, err)
	}
	defer encoded.Discard()
	return m.Out.Save(ctx, encoded, file, f.To.Overwrite, paidBy)
}

// encode finishes the model's picture. One that is otherwise untouched and came
// transparent keeps its bytes, and the model's provenance in them.
func (m Maker) encode(room *imaging.Room, f Finish, original *files.Spool, untouched bool) (encoded *files.Spool, file output.File, err error) {
	defer call.RecoverToError(&err)
	img, info, err := room.Decode(original.Data())
	if err != nil {
		return nil, file, err
	}
	if untouched && f.Key != nil && imaging.TransparentPercent(img) >= 1 {
		encoded, file = original, m.Out.Describe(img, info.Format, f.To)
	} else if img, err = m.finish(room, f, img); err == nil {
		encoded, file, err = m.Out.Encode(room, img, info.Format, f.To)
	}
	if err == nil && (f.Key != nil || f.AlphaFrom != nil) {
		file.TransparentPercent = new(imaging.TransparentPercent(img))
	}
	return encoded, file, err
}

// finish cuts out, frames and masks the model's picture. It was paid for, so one that cannot be cut out is kept.
func (m Maker) finish(room *imaging.Room, f Finish, img image.Image) (image.Image, error) {
	size, isCutOut := f.sizeFor(img.Bounds().Size()), false
	if err := imaging.CheckSize(size.X, size.Y); err != nil {
		return nil, err
	}
	if f.Key != nil {
		img, isCutOut = cutOut(img, *f.Key)
	}
	switch {
	case f.Key == nil, isCutOut:
	case f.AlphaFrom != nil:
		m.Call.Warn("the model drew no subject on a flat background, so the picture keeps its old outline")
	case f.Mask != nil:
		m.Call.Warn("the model drew no subject on a flat background, so the marked area is without transparency")
	default:
		m.Call.Warn("the model drew no subject on a flat background, so the picture is saved without transparency; ask for one isolated subject, or try make_transparent")
	}
	img = imaging.Cover(img, size.X, size.Y)

	switch {
	case f.Mask != nil: // a model redraws every pixel, so only the marked ones are taken
		mask, err := f.Mask.load(room)
		if err != nil {
			return nil, err
		}
		return mask.Apply(img), nil
	case f.AlphaFrom != nil && !isCutOut:
		original, _, err := room.Decode(f.AlphaFrom)
		if err != nil {
			return nil, err
		}
		return imaging.WithAlphaOf(img, original), nil
	}
	return img, nil
}

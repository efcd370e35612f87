package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"image"
	"slices"

	"github.com/gemdeck/gemdeck/imaging"
	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/files"
	"github.com/gemdeck/gemdeck/server/output"
	"github.com/gemdeck/gemdeck/server/spend"
)

// deliver saves the pictures of reply i. A model that returns several ends with
// its final one, which gets the name asked for; the others were billed too, and are saved beside it.
func (c *paidCall) deliver(ctx context.Context, order *imageOrder, i int, paidBy *output.Payer, got *answer) output.Item {
	v := output.Item{Text: excerpt(got.Text), Sources: got.Sources}
	if code := spend.MissingOutputCode(providers.Image, got.Reply); code != "" {
		v.Err = refusal(code, "image", got.Reply)
		return v
	}
	to := order.to
	to.Stem, to.Count = output.Destination{Stem: to.Stem, Count: to.Count}.Path(i, ""), 1
	stem := to.Stem
	for n, medium := range slices.Backward(got.Media) {
		if n < len(got.Media)-1 {
			to.Stem = fmt.Sprintf("%s-extra-%d", stem, n+1)
			c.Warn("the model returned more pictures than were asked for; all are billed and saved")
		}
		file, err := c.deliverOne(ctx, order, to, paidBy, got.spools[medium.Slot])
		if err != nil {
			v.Err = call.Errorf(call.AsError(err).Code, "%v", errors.Join(v.Err, err))
			continue
		}
		v.Files = append(v.Files, file)
	}
	return v
}

// deliverOne makes one picture of the model's into the file that was asked for.
// Whatever goes wrong, the model's own bytes end up on disk.
func (c *paidCall) deliverOne(ctx context.Context, order *imageOrder, to output.PictureDestination, paidBy *output.Payer, original *files.Spool) (output.File, error) {
	info, err := imaging.Probe(original.Data())
	asReturned := output.File{Path: to.Stem + ".bin", Width: info.Width, Height: info.Height, Format: string(info.Format)}
	if err != nil {
		return output.File{}, c.out.Rescue(ctx, original, asReturned, paidBy, fmt.Errorf("the model's picture is unreadable: %w", err))
	}
	got := image.Pt(info.Width, info.Height)
	size := order.shape.sizeFor(got)
	work := imaging.Work{Inputs: []imaging.Info{info}, Outputs: []imaging.Output{{Format: cmp.Or(to.Format, info.Format), Size: size}}, Paid: true}
	if order.mask != nil {
		work.Inputs = append(work.Inputs, order.mask.inputs()...)
		work.Outputs[0].Size = order.mask.base.Size()
	} else if surprise := order.shape.mismatchWarning(got); surprise != "" {
		c.Warn("%s", surprise)
	}
	asReturned.Path = to.Stem + info.Format.Ext()
	if size == got && to.Keeps(info.Format) && order.mask == nil && order.key == nil {
		asReturned.Path = to.Path(0, info.Format.Ext())
		return c.out.Save(ctx, original, asReturned, to.Overwrite, paidBy)
	}

	room, err := c.in.Reserve(ctx, work)
	if err != nil {
		return output.File{}, c.out.Rescue(ctx, original, asReturned, paidBy, err)
	}
	defer room.Release()
	encoded, file, err := c.finish(room, original, order, size, to)
	if err != nil {
		return output.File{}, c.out.Rescue(ctx, original, asReturned, paidBy, err)
	}
	defer encoded.Discard()
	return c.out.Save(ctx, encoded, file, to.Overwrite, paidBy)
}

// finish masks, cuts out, scales and encodes the model's picture.
func (c *paidCall) finish(room *imaging.Room, original *files.Spool, order *imageOrder, size image.Point, to output.PictureDestination) (_ *files.Spool, _ output.File, err error) {
	defer call.RecoverToError(&err)
	if err := imaging.CheckSize(size.X, size.Y); err != nil {
		return nil, output.File{}, err
	}
	img, info, err := room.Decode(original.Data())
	if err != nil {
		return nil, output.File{}, err
	}
	if order.key != nil {
		// A picture that came transparent keeps its bytes, and the model's provenance in them.
		if percent := imaging.TransparentPercent(img); percent < 1 {
			img = c.cutOut(img, *order.key)
		} else if img.Bounds().Size() == size && to.Keeps(info.Format) {
			file := c.out.Describe(img, info.Format, to)
			file.TransparentPercent = &percent
			return original, file, nil
		}
	}
	if order.mask == nil {
		img = imaging.Cover(img, size.X, size.Y)
	} else if img, err = order.mask.apply(room, img); err != nil {
		return nil, output.File{}, err
	}
	encoded, file, err := c.out.Encode(room, img, info.Format, to)
	if order.key != nil {
		file.TransparentPercent = new(imaging.TransparentPercent(img))
	}
	return encoded, file, err
}

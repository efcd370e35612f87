package engine

import (
	"context"
	"errors"
	"fmt"
	"image"
	"slices"

	"github.com/gemdeck/gemdeck/imaging"
	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/server/files"
)

// deliver saves the pictures of reply i. A model that returns several ends with
// its final one, which gets the name asked for; the others were billed too, and are saved beside it.
func (c *call) deliver(ctx context.Context, order *imageOrder, i int, paidBy *hold, got *answer) variation {
	v := variation{reply: got.Reply}
	if code := shortfall(providers.Image, got.Reply); code != "" {
		v.err = refusal(code, "image", got.Reply)
		return v
	}
	to := order.to
	to.stem, to.count = destination{stem: to.stem, count: to.count}.path(i, ""), 1
	stem := to.stem
	for n, medium := range slices.Backward(got.Media) {
		if n < len(got.Media)-1 {
			to.stem = fmt.Sprintf("%s-extra-%d", stem, n+1)
			c.warn("the model returned more pictures than were asked for; all are billed and saved")
		}
		file, err := c.deliverOne(ctx, order, to, paidBy, got.spools[medium.Slot])
		if err != nil {
			v.err = errorf(AsError(err).Code, "%v", errors.Join(v.err, err))
			continue
		}
		v.files = append(v.files, file)
	}
	return v
}

// deliverOne makes one picture of the model's into the file that was asked for.
// Whatever goes wrong, the model's own bytes end up on disk.
func (c *call) deliverOne(ctx context.Context, order *imageOrder, to pictureDestination, paidBy *hold, original *files.Spool) (File, error) {
	info, err := imaging.Probe(original.Data())
	asReturned := File{Path: to.stem + ".bin", Width: info.Width, Height: info.Height, Format: string(info.Format)}
	if err != nil {
		return File{}, c.rescue(ctx, original, asReturned, paidBy, fmt.Errorf("the model's picture is unreadable: %w", err))
	}
	got := image.Pt(info.Width, info.Height)
	size := order.shape.sizeFor(got)
	pixels := max(area(got), encodingWeight(to.format, size))
	if order.mask != nil {
		pixels = max(pixels, order.mask.pixels())
	} else if surprise := order.shape.surprise(got); surprise != "" {
		c.warn("%s", surprise)
	}
	asReturned.Path = to.stem + info.Format.Ext()
	if size == got && to.keeps(info.Format) && order.mask == nil && order.key == nil {
		asReturned.Path = to.path(0, info.Format.Ext())
		return c.save(ctx, original, asReturned, to.overwrite, paidBy)
	}

	leave, err := c.engine.pixels.enter(ctx, pixels)
	if err != nil {
		return File{}, err
	}
	defer leave()
	encoded, file, err := c.finish(original, order, size, to)
	if err != nil {
		return File{}, c.rescue(ctx, original, asReturned, paidBy, err)
	}
	defer encoded.Discard()
	return c.save(ctx, encoded, file, to.overwrite, paidBy)
}

// finish masks, cuts out, scales and encodes the model's picture.
func (c *call) finish(original *files.Spool, order *imageOrder, size image.Point, to pictureDestination) (_ *files.Spool, _ File, err error) {
	defer survive(&err)
	if err := imaging.CheckSize(size.X, size.Y); err != nil {
		return nil, File{}, err
	}
	img, info, err := imaging.Decode(original.Data())
	if err != nil {
		return nil, File{}, err
	}
	if order.key != nil {
		// A picture that came transparent keeps its bytes, and the model's provenance in them.
		if percent := imaging.TransparentPercent(img); percent < 1 {
			img = c.cutOut(img, *order.key)
		} else if img.Bounds().Size() == size && to.keeps(info.Format) {
			file := c.describe(img, info.Format, to)
			file.TransparentPercent = &percent
			return original, file, nil
		}
	}
	if order.mask == nil {
		img = imaging.Cover(img, size.X, size.Y)
	} else if img, err = order.mask.apply(img); err != nil {
		return nil, File{}, err
	}
	encoded, file, err := c.encode(img, info.Format, to)
	if order.key != nil {
		file.TransparentPercent = new(imaging.TransparentPercent(img))
	}
	return encoded, file, err
}

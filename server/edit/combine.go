package edit

import (
	"cmp"
	"context"
	"image"
	"image/color"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/gemdeck/gemdeck/imaging"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/input"
	"github.com/gemdeck/gemdeck/server/output"
)

// CombineImagesRequest sets pictures beside each other, unscaled.
type CombineImagesRequest struct {
	Images          []string `json:"images"`
	Direction       string   `json:"direction"`
	Columns         int      `json:"columns"`
	Gap             int      `json:"gap"`
	Align           string   `json:"align"`
	BackgroundColor string   `json:"background_color"`
	output.Options
}

// CombineImages makes one sheet of several pictures.
func (e Editor) CombineImages(ctx context.Context, req CombineImagesRequest) (*output.ImageResult, error) {
	if len(req.Images) == 1 { // a folder or a glob
		var err error
		if req.Images, err = e.in.Expand(req.Images...); err != nil {
			return nil, err
		}
	}
	layout, badLayout := req.layout()
	background, badColor := colorOf("background_color", req.BackgroundColor)
	if err := cmp.Or(badLayout, badColor); err != nil {
		return nil, err
	}
	to, err := e.out.PlanPictures(req.Options, "", imaging.PNG, 1)
	if err != nil {
		return nil, err
	}
	all, err := e.in.OpenImages(ctx, req.Images...)
	if err != nil {
		return nil, err
	}
	defer all.Close()
	sizes := make([]image.Point, len(all))
	for i, in := range all {
		sizes[i] = in.Size()
	}
	size, corners := layout.Arrange(sizes)
	if err := to.Format.CheckSize(size.X, size.Y); err != nil {
		return nil, call.Invalid("the sheet is too large: %v", err)
	}
	file, err := e.saveSheet(ctx, all, corners, size, background, to)
	if err != nil {
		return nil, err
	}
	return e.out.Result(ctx, req.Options, file), nil
}

func (e Editor) saveSheet(ctx context.Context, all input.Pictures, corners []image.Point, size image.Point, background color.NRGBA, to output.PictureDestination) (output.File, error) {
	drawers := min(len(all), runtime.GOMAXPROCS(0))
	work := imaging.Work{Largest: size, Outputs: []imaging.Output{{Format: to.Format, Size: size}}}
	if work.Inputs = slices.Repeat([]imaging.Info{imaging.Heaviest(all.Infos()...)}, drawers); work.Check() != nil || work.Inputs[0].Memory > 256<<20 {
		work.Inputs = work.Inputs[:1]
	}
	room, err := e.in.Reserve(ctx, work)
	if err != nil {
		return output.File{}, err
	}
	defer room.Release()
	sheet := imaging.BlankCanvas(size, background)
	drawing, drawCtx := errgroup.WithContext(ctx)
	drawing.SetLimit(len(work.Inputs))
	for i, in := range all {
		drawing.Go(func() (err error) {
			defer call.RecoverToError(&err)
			return drawOn(drawCtx, room, sheet, in, imaging.Layer{At: corners[i], Blend: imaging.Over, Opacity: 1})
		})
	}
	if err := drawing.Wait(); err != nil {
		return output.File{}, err
	}
	return e.savePicture(ctx, room, sheet.NRGBA, imaging.PNG, to)
}

func (r CombineImagesRequest) layout() (imaging.Layout, error) {
	usual := imaging.Horizontal
	if r.Columns > 0 {
		usual = imaging.Grid
	}
	direction, badDirection := call.OneOf("direction", cmp.Or(r.Direction, string(usual)), imaging.Directions())
	align, badAlign := call.OneOf("align", cmp.Or(r.Align, "center"), imaging.Alignments())
	layout := imaging.Layout{Direction: direction, Columns: r.Columns, Gap: r.Gap, Align: align}
	switch {
	case len(r.Images) < 2 || len(r.Images) > maxComposed:
		return layout, call.Invalid("give from 2 to %d images, not %d", maxComposed, len(r.Images))
	case r.Gap < 0 || r.Gap > imaging.MaxSide:
		return layout, call.Invalid("gap must be from 0 to %d, not %d", imaging.MaxSide, r.Gap)
	case r.Columns < 0 || r.Columns > 0 && direction != imaging.Grid:
		return layout, call.Invalid("columns must be 1 or more, and goes with the direction grid")
	}
	return layout, cmp.Or(badDirection, badAlign)
}

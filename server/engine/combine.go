package engine

import (
	"cmp"
	"context"
	"image"
	"image/color"
	"runtime"

	"golang.org/x/sync/errgroup"

	"github.com/gemdeck/gemdeck/imaging"
)

// CombineImagesRequest sets pictures beside each other, unscaled.
type CombineImagesRequest struct {
	Images          []string `json:"images"`
	Direction       string   `json:"direction"`
	Columns         int      `json:"columns"`
	Gap             int      `json:"gap"`
	Align           string   `json:"align"`
	BackgroundColor string   `json:"background_color"`
	OutputOptions
}

// CombineImages makes one sheet of several pictures.
func (e *Engine) CombineImages(ctx context.Context, by Caller, req CombineImagesRequest) (*ImageResult, error) {
	return perform(ctx, e, by, "combine_images", func(ctx context.Context, c *call) (*ImageResult, error) {
		if len(req.Images) == 1 { // a folder or a glob
			var err error
			if req.Images, err = c.expand(req.Images...); err != nil {
				return nil, err
			}
		}
		layout, badLayout := req.layout()
		background, badColor := colorOf("background_color", req.BackgroundColor)
		if err := cmp.Or(badLayout, badColor); err != nil {
			return nil, err
		}
		to, err := c.planPictures(req.OutputOptions, "", imaging.PNG, 1)
		if err != nil {
			return nil, err
		}
		all, err := c.openImages(ctx, req.Images...)
		if err != nil {
			return nil, err
		}
		defer all.Close()
		sizes := make([]image.Point, len(all))
		for i, in := range all {
			sizes[i] = in.size()
		}
		size, corners := layout.Arrange(sizes)
		if err := to.format.CheckSize(size.X, size.Y); err != nil {
			return nil, invalid("the sheet is too large: %v", err)
		}
		file, err := c.saveSheet(ctx, all, corners, size, background, to)
		if err != nil {
			return nil, err
		}
		return c.listed(ctx, req.OutputOptions, file), nil
	})
}

func (c *call) saveSheet(ctx context.Context, all pictures, corners []image.Point, size image.Point, background color.NRGBA, to pictureDestination) (File, error) {
	leave, err := c.engine.pixels.enter(ctx, encodingWeight(to.format, size))
	if err != nil {
		return File{}, err
	}
	defer leave()
	sheet := imaging.BlankCanvas(size, background)
	drawing, drawCtx := errgroup.WithContext(ctx)
	drawing.SetLimit(runtime.GOMAXPROCS(0))
	for i, in := range all {
		drawing.Go(func() (err error) {
			defer survive(&err)
			return drawOn(drawCtx, sheet, in, imaging.Layer{At: corners[i], Blend: imaging.Over, Opacity: 1})
		})
	}
	if err := drawing.Wait(); err != nil {
		return File{}, err
	}
	return c.savePicture(ctx, sheet.NRGBA, imaging.PNG, to)
}

func (r CombineImagesRequest) layout() (imaging.Layout, error) {
	usual := imaging.Horizontal
	if r.Columns > 0 {
		usual = imaging.Grid
	}
	direction, badDirection := oneOf("direction", cmp.Or(r.Direction, string(usual)), imaging.Directions())
	align, badAlign := oneOf("align", cmp.Or(r.Align, "center"), imaging.Alignments())
	layout := imaging.Layout{Direction: direction, Columns: r.Columns, Gap: r.Gap, Align: align}
	switch {
	case len(r.Images) < 2 || len(r.Images) > maxComposed:
		return layout, invalid("give from 2 to %d images, not %d", maxComposed, len(r.Images))
	case r.Gap < 0 || r.Gap > imaging.MaxSide:
		return layout, invalid("gap must be from 0 to %d, not %d", imaging.MaxSide, r.Gap)
	case r.Columns < 0 || r.Columns > 0 && direction != imaging.Grid:
		return layout, invalid("columns must be 1 or more, and goes with the direction grid")
	}
	return layout, cmp.Or(badDirection, badAlign)
}

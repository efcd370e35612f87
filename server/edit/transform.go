package edit

import (
	"cmp"
	"context"
	"image"
	"slices"

	"github.com/gemdeck/gemdeck/imaging"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/input"
	"github.com/gemdeck/gemdeck/server/output"
)

// TransformImageRequest changes a picture's geometry.
type TransformImageRequest struct {
	InputPath  string    `json:"input_path"`
	Operations Transform `json:"operations"`
	output.Options
}

// Transform is applied in the order of its fields. What follows Slice is done to each cell.
type Transform struct {
	Crop  *Box   `json:"crop"`
	Slice *Slice `json:"slice"`
	// Trim cuts away a border that is clear or of one colour.
	Trim   bool    `json:"trim"`
	Resize *Resize `json:"resize"`
	// Rotate is in degrees, clockwise.
	Rotate float64 `json:"rotate"`
	Flip   bool    `json:"flip"`
	Flop   bool    `json:"flop"`
	// Background goes behind the result, and so fills what a rotation or the fit "contain" leaves empty.
	Background string `json:"background"`
}

// Slice cuts a sheet into cells, saved row by row as name-1.png, name-2.png and so on. A count of 0 is 1.
type Slice struct {
	Columns int `json:"columns"`
	Rows    int `json:"rows"`
}

// Resize is a new size. With one side alone, the proportions are kept.
type Resize struct {
	Width  int    `json:"width"`
	Height int    `json:"height"`
	Fit    string `json:"fit"`
	// Pixelated keeps edges hard, as pixel art needs.
	Pixelated bool `json:"pixelated"`
}

func (r Resize) scaling(usual imaging.Fit) (imaging.Scaling, error) {
	fit, err := call.OneOf("fit", cmp.Or(r.Fit, string(usual)), imaging.Fits())
	if err == nil && (min(r.Width, r.Height) < 0 || max(r.Width, r.Height) == 0) {
		err = call.Invalid("resize needs a width, a height or both, of 1 or more")
	}
	return imaging.Scaling{Width: r.Width, Height: r.Height, Fit: fit}, err
}

// TransformImage crops, slices, trims, resizes, rotates and mirrors a picture.
func (e Editor) TransformImage(ctx context.Context, req TransformImageRequest) (*output.ImageResult, error) {
	if req.Operations == (Transform{}) {
		return nil, call.Invalid("give at least one operation: crop, slice, trim, resize, rotate, flip, flop or background")
	}
	return withInput(ctx, e, req.OutputPath, req.InputPath, func(e Editor, in input.Picture) (*output.ImageResult, error) {
		in, edits, err := e.planTransform(ctx, in, req.Operations, imaging.FitInside)
		if err != nil {
			return nil, err
		}
		return e.editAll(ctx, in, req.Options, edits...)
	})
}

// planTransform returns an edit for each picture that t makes, and the input that they apply to.
func (e Editor) planTransform(ctx context.Context, in input.Picture, t Transform, usualFit imaging.Fit) (input.Picture, []pixelEdit, error) {
	in = t.drawnWhole(in, usualFit)
	parts, err := e.partsOf(ctx, in, t)
	if err != nil {
		return in, nil, err
	}
	in = t.drawnForParts(in, parts, usualFit)
	edits := make([]pixelEdit, len(parts))
	for i, part := range parts {
		if edits[i], err = t.editOf(in, part, usualFit); err != nil {
			return in, nil, err
		}
	}
	return in, edits, nil
}

// partsOf returns what cropping, slicing and trimming leave of the input.
func (e Editor) partsOf(ctx context.Context, in input.Picture, t Transform) ([]image.Rectangle, error) {
	sheet := image.Rectangle{Max: in.Size()}
	if crop := t.Crop; crop != nil {
		if min(crop.Left, crop.Top) < 0 || min(crop.Width, crop.Height) < 1 || crop.Width > in.Width-crop.Left || crop.Height > in.Height-crop.Top {
			return nil, call.Invalid("a crop of %d×%d at left %d, top %d does not lie within %s, which is %d×%d",
				crop.Width, crop.Height, crop.Left, crop.Top, in.Name, in.Width, in.Height)
		}
		sheet = image.Rect(crop.Left, crop.Top, crop.Left+crop.Width, crop.Top+crop.Height)
	}
	slice := cmp.Or(t.Slice, &Slice{Columns: 1})
	columns, rows := cmp.Or(slice.Columns, 1), cmp.Or(slice.Rows, 1)
	if *slice == (Slice{}) || min(columns, rows) < 1 || columns > maxComposed/rows {
		return nil, call.Invalid("slice needs columns, rows or both, for from 1 to %d cells", maxComposed)
	}
	parts, err := imaging.Cells(sheet.Size(), columns, rows)
	if err != nil {
		return nil, in.Blame(err)
	}
	if sheet.Dx()%columns != 0 || sheet.Dy()%rows != 0 {
		e.call.Warn("%d×%d pixels do not divide evenly into %d columns and %d rows, so the cells differ by a pixel", sheet.Dx(), sheet.Dy(), columns, rows)
	}
	if t.Trim {
		if parts, err = e.trimmed(ctx, in, sheet, parts); err != nil {
			return nil, err
		}
	}
	for i := range parts {
		parts[i] = parts[i].Add(sheet.Min)
	}
	return parts, nil
}

// trimmed reads the pixels ahead of the edit, since the memory that the edit needs follows from what is left.
func (e Editor) trimmed(ctx context.Context, in input.Picture, sheet image.Rectangle, cells []image.Rectangle) ([]image.Rectangle, error) {
	room, err := e.in.Reserve(ctx, imaging.Work{Inputs: []imaging.Info{in.Info}})
	if err != nil {
		return nil, err
	}
	defer room.Release()
	img, err := in.Decode(room)
	if err != nil {
		return nil, err
	}
	boxes := slices.DeleteFunc(imaging.ContentBoxes(imaging.Crop(img, sheet), cells), image.Rectangle.Empty)
	switch {
	case len(boxes) == 0:
		e.call.Warn("%s is blank, so it was not trimmed", in.Name)
		return cells, nil
	case len(boxes) < len(cells):
		e.call.Warn("%d of the %d cells are blank, and were left out", len(cells)-len(boxes), len(cells))
	}
	return boxes, nil
}

// editOf follows a part's size through each step, so that one that cannot be done is refused before any is.
func (t Transform) editOf(in input.Picture, part image.Rectangle, usualFit imaging.Fit) (change pixelEdit, err error) {
	background, badColor := colorOf("background", t.Background)
	_, badAngle := numberOf("rotate", &t.Rotate, 0, -360, 360)
	if err := cmp.Or(badColor, badAngle); err != nil {
		return change, err
	}
	all := steps{func(img image.Image) image.Image { return imaging.Crop(img, part) }}
	size := part.Size()
	if t.Resize != nil {
		scaling, err := t.Resize.scaling(usualFit)
		if err != nil {
			return change, err
		}
		if size, err = scaling.Size(size); err != nil {
			return change, in.Blame(err)
		}
		all.add(t.Resize.Pixelated, scaling.ApplyPixelated)
		all.add(!t.Resize.Pixelated, scaling.Apply)
	}
	if size, err = imaging.RotatedSize(size, t.Rotate); err != nil {
		return change, in.Blame(err)
	}
	all.add(t.Rotate != 0, func(img image.Image) image.Image { return imaging.Rotate(img, t.Rotate) })
	all.add(t.Flip, imaging.Flip)
	all.add(t.Flop, imaging.Flop)
	all.add(background.A > 0, func(img image.Image) image.Image { return imaging.OnColor(img, background) })
	return pixelEdit{size: size, apply: all.apply}, nil
}

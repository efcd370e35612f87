package engine

import (
	"cmp"
	"context"
	"image"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gemdeck/gemdeck/imaging"
	"github.com/gemdeck/gemdeck/server/files"
	"github.com/gemdeck/gemdeck/usage"
)

// File is a saved result. Width and Height are set for pictures.
type File struct {
	Path   string `json:"path"`
	Width  int    `json:"width,omitempty"`
	Height int    `json:"height,omitempty"`
	Format string `json:"format"`
	Bytes  int64  `json:"bytes"`
	// Replaced is where the file that was at Path is kept.
	Replaced string `json:"replaced,omitempty"`
	// Source is the input of a batch that the file was made from.
	Source string `json:"source,omitempty"`
	// Quality is the one that was found to fit a size.
	Quality int `json:"quality,omitempty"`
	// TransparentPercent is measured where transparency was asked for, and BackgroundColor is what was removed.
	TransparentPercent *float64 `json:"transparent_percent,omitempty"`
	BackgroundColor    string   `json:"background_color,omitempty"`
}

// save puts the spool's content at file.Path and lists it among the outputs.
// paidBy is the hold that bought it, or nil; what was paid for and cannot be
// written there is rescued, and the error says where to.
func (c *call) save(ctx context.Context, content *files.Spool, file File, overwrite bool, paidBy *hold) (File, error) {
	c.engine.tidy(filepath.Dir(file.Path))
	file.Bytes = content.Data().Size()
	_, err := c.scope.Resolve(file.Path) // a link may have appeared since the destination was checked
	if err == nil {
		file.Replaced, err = c.engine.store.Save(content, file.Path, overwrite)
	}
	if err == nil {
		c.recordOutput(ctx, file, paidBy)
		return file, nil
	}
	if paidBy == nil {
		return file, unwritable(err)
	}
	return file, c.rescue(ctx, content, file, paidBy, err)
}

// encode writes img to a new spool, in the format that the destination
// asks for, or else in own. The caller discards the spool.
func (c *call) encode(img image.Image, own imaging.Format, to pictureDestination) (*files.Spool, File, error) {
	format := cmp.Or(to.format, own)
	encoded := c.engine.store.NewSpool()
	if err := imaging.Encode(encoded, img, format, to.quality); err != nil {
		encoded.Discard()
		return nil, File{}, invalid("cannot write %s: %v", strings.ToUpper(string(format)), err)
	}
	return encoded, c.describe(img, format, to), nil
}

// describe returns the file that img becomes in a format, and warns of what it loses there.
func (c *call) describe(img image.Image, format imaging.Format, to pictureDestination) File {
	if !format.KeepsAlpha() && !imaging.Opaque(img) {
		c.warn("%s has no transparency, so the picture was put on white", strings.ToUpper(string(format)))
	}
	if format == imaging.SVG {
		c.warn("the SVG embeds the picture's pixels; it is not vector art")
	}
	size := img.Bounds().Size()
	if format == imaging.ICO {
		side := slices.Max(imaging.IconSizes(img))
		size = image.Pt(side, side)
	}
	return File{Path: to.path(0, format.Ext()), Width: size.X, Height: size.Y, Format: string(format)}
}

func (c *call) recordOutput(ctx context.Context, file File, paidBy *hold) {
	if c.settings.NoUsageLog {
		return
	}
	output := usage.Output{
		Group: c.job.id, Tool: c.tool,
		Path: file.Path, Format: file.Format, Width: file.Width, Height: file.Height, Bytes: file.Bytes, Replaced: file.Replaced,
	}
	if paidBy != nil {
		output.Call, output.Model = paidBy.id, c.model.ID
	}
	ctx = context.WithoutCancel(ctx)
	if ledger, err := c.engine.Ledger(ctx); err == nil {
		_ = ledger.AddOutputs(ctx, []usage.Output{output}) // the file is safe and reported; only the dashboard would miss it
	}
}

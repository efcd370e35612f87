package output

import (
	"cmp"
	"context"
	"errors"
	"image"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/gemdeck/gemdeck/imaging"
	"github.com/gemdeck/gemdeck/server/call"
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

// Save puts the spool's content at file.Path and lists it among the outputs.
// paidBy is the request that bought it, or nil; what was paid for and cannot be
// written there is rescued, and the error says where to.
func (w Writer) Save(ctx context.Context, content *files.Spool, file File, overwrite bool, paidBy *Payer) (File, error) {
	w.store.Tidy(filepath.Dir(file.Path))
	file.Bytes = content.Data().Size()
	rule := files.Overwrite{Allowed: overwrite, Own: w.own}
	err := w.checkReach(file.Path) // a link may have appeared since the destination was checked
	var digest string
	switch {
	case err != nil:
	case w.replacesOriginal(file.Path):
		if err = w.checkSingle(); err == nil {
			file, err = w.saveInPlace(content, file, rule, paidBy != nil)
			digest = files.DigestAt(file.Path) // which has gained the original's metadata
		}
	default:
		var digesting sync.WaitGroup // while saving waits for the disk
		digesting.Go(func() { digest = content.Digest() })
		file.Replaced, err = w.store.files.Save(content, file.Path, rule)
		digesting.Wait()
	}
	switch {
	case err == nil:
		w.record(ctx, digest, file, paidBy)
		return file, nil
	case paidBy != nil:
		return file, w.Rescue(ctx, content, file, paidBy, err)
	}
	if _, coded := errors.AsType[*call.Error](err); coded || errors.Is(err, ErrChanged) {
		return file, err
	}
	return file, unwritable(err)
}

// Encode writes img to a new spool, in the format that the destination
// asks for, or else in own. The caller discards the spool.
func (w Writer) Encode(room *imaging.Room, img image.Image, own imaging.Format, to PictureDestination) (*files.Spool, File, error) {
	format := cmp.Or(to.Format, own)
	encoded := w.store.files.NewSpool()
	if err := room.Encode(encoded, img, format, to.Quality); err != nil {
		encoded.Discard()
		return nil, File{}, call.Invalid("cannot write %s: %v", strings.ToUpper(string(format)), err)
	}
	return encoded, w.Describe(img, format, to), nil
}

// Describe returns the file that img becomes in a format, and warns of what it loses there.
func (w Writer) Describe(img image.Image, format imaging.Format, to PictureDestination) File {
	if !format.KeepsAlpha() && !imaging.Opaque(img) {
		w.call.Warn("%s has no transparency, so the picture was put on white", strings.ToUpper(string(format)))
	}
	if format == imaging.SVG {
		w.call.Warn("the SVG embeds the picture's pixels; it is not vector art")
	}
	size := img.Bounds().Size()
	if format == imaging.ICO {
		side := slices.Max(imaging.IconSizes(img))
		size = image.Pt(side, side)
	}
	return File{Path: to.Path(0, format.Ext()), Width: size.X, Height: size.Y, Format: string(format)}
}

func (w Writer) record(ctx context.Context, digest string, file File, paidBy *Payer) {
	w.scope.Trail.Saved(file.Path, digest)
	if w.call.Settings.NoUsageLog {
		return
	}
	row := usage.Output{
		Group: w.call.ID, Tool: w.call.Tool,
		Path: file.Path, Format: file.Format, Width: file.Width, Height: file.Height, Bytes: file.Bytes, Replaced: file.Replaced,
		Project: w.call.Caller.Project, Digest: digest, ReplacedDigest: files.DigestAt(file.Replaced),
	}
	if paidBy != nil {
		row.Call, row.Model = paidBy.Call, paidBy.Model
	}
	ctx = context.WithoutCancel(ctx)
	if ledger, err := w.store.ledger(ctx); err == nil {
		_ = ledger.AddOutputs(ctx, []usage.Output{row}) // the file is safe and reported; only the dashboard would miss it
	}
}

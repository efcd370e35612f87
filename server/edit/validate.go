package edit

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/gemdeck/gemdeck/imaging"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/files"
	"github.com/gemdeck/gemdeck/server/input"
)

// minValidSide rules out the placeholders that failed tools leave behind.
const minValidSide = 10

// ValidateImageRequest names the picture to check.
type ValidateImageRequest struct {
	Path string `json:"path"`
}

// Validation describes a picture, or says why it is not a valid one.
type Validation struct {
	Exists bool   `json:"exists"`
	Valid  bool   `json:"valid"`
	Reason string `json:"reason,omitempty"`
	Width  int    `json:"width,omitempty"`
	Height int    `json:"height,omitempty"`
	Format string `json:"format,omitempty"`
	Bytes  int64  `json:"bytes"`

	HasAlpha           bool    `json:"has_alpha"`
	TransparentPercent float64 `json:"transparent_percent"`
	BackgroundColor    string  `json:"background_color,omitempty"`
	// ContentBox holds all but the background, and is what trimming keeps. It is nil for a blank picture.
	ContentBox *Box `json:"content_box,omitempty"`
	call.Report
}

// ValidateImage decodes a picture whole. A missing or broken one is a result, not an error.
func (e Editor) ValidateImage(ctx context.Context, req ValidateImageRequest) (*Validation, error) {
	src, err := e.in.Scope.Open(ctx, req.Path, input.MaxImageBytes)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return &Validation{Reason: err.Error()}, nil
	case errors.Is(err, files.ErrEmpty):
		return &Validation{Exists: true, Reason: err.Error()}, nil
	case err != nil:
		return nil, input.Blame(ctx, err)
	}
	defer src.Close()
	v := &Validation{Exists: true, Bytes: src.Data.Size()}
	if err := e.examine(ctx, src, v); err != nil {
		if _, rare := errors.AsType[*imaging.UnsupportedError](err); rare || errors.Is(err, imaging.ErrTooLarge) {
			return nil, call.Invalid("%s cannot be checked: %v", src.Name, err)
		}
		v.Reason = err.Error()
	}
	v.Valid = v.Reason == ""
	return v, ctx.Err()
}

// examine fills in what can be learnt of the picture, and returns what is wrong with it.
func (e Editor) examine(ctx context.Context, src *files.Source, v *Validation) error {
	info, err := imaging.Probe(src.Data)
	if err != nil {
		return err
	}
	v.Width, v.Height, v.Format = info.Width, info.Height, string(info.Format)
	if named, ok := imaging.FormatOf(src.Path); ok && named != info.Format {
		e.call.Warn("the file is named like %s but holds %s", named, info.Format)
	}
	room, err := e.in.Gate.Reserve(ctx, imaging.Work{Inputs: []imaging.Info{info}})
	if err != nil {
		return err
	}
	defer room.Release()
	img, _, err := room.Decode(src.Data)
	if err != nil {
		return err
	}
	traits := imaging.Inspect(img)
	v.HasAlpha, v.TransparentPercent, v.BackgroundColor = traits.HasAlpha, traits.TransparentPercent, traits.BackgroundColor
	if box := imaging.ContentBox(img); !box.Empty() {
		v.ContentBox = new(boxOf(box))
	}
	if min(info.Width, info.Height) < minValidSide {
		return fmt.Errorf("it is smaller than %d×%[1]d pixels", minValidSide)
	}
	return nil
}

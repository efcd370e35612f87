package output

import (
	"cmp"
	"context"
	"image"
	"io"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/gemdeck/gemdeck/imaging"
	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/files"
)

const (
	// maxInlineFile keeps a result, as base64, under the 1 MiB that the strictest client takes.
	maxInlineFile = 700_000
	// maxSheetPictures is as many as can still be told apart on a contact sheet.
	maxSheetPictures = 16
)

// ImageResult is the result of every operation that writes pictures.
type ImageResult struct {
	// Manifest is set when the lists were cut short.
	*Manifest
	Images []File `json:"images"`
	// Failed is the part of a batch that gave no picture.
	Failed []Failure `json:"failed,omitempty"`
	// Text is what the model said beside its pictures.
	Text    string             `json:"text,omitempty"`
	Sources []providers.Source `json:"sources,omitempty"`
	call.Report
	Picture *call.Picture `json:"-"`
}

// AttachedPicture gives [call.OutcomeOf] the preview or inline file.
func (r *ImageResult) AttachedPicture() *call.Picture { return r.Picture }

// Restore completes a result that was read back from its JSON.
func (r *ImageResult) Restore(picture *call.Picture) { r.Picture = picture }

// Failure is one failed item of a batch. Index counts from 1, as the files' names do.
type Failure struct {
	Index int `json:"index"`
	// Source is the input that failed, if it is a file.
	Source string      `json:"source,omitempty"`
	Error  *call.Error `json:"error"`
}

// Attach adds the picture that the options ask for. The files are saved by now,
// so a failure here is only a warning.
func (w Writer) Attach(ctx context.Context, result *ImageResult, opts Options) {
	if len(result.Images) == 0 || !opts.Inline && !opts.Preview {
		return
	}
	var err error
	if opts.Inline && canInline(result.Images) {
		result.Picture, err = inline(result.Images[0])
	} else {
		if opts.Inline {
			w.call.Warn("inline needs one PNG, JPEG, WebP or GIF of at most %s, so a preview is attached instead", humanize.Bytes(maxInlineFile))
		}
		result.Picture, err = w.preview(ctx, result.Images[:min(len(result.Images), maxSheetPictures)])
	}
	if err != nil {
		w.call.Warn("no preview could be made: %v", err)
	}
}

// canInline keeps to the formats that every client can hand to its model.
func canInline(saved []File) bool {
	shown := []imaging.Format{imaging.PNG, imaging.JPEG, imaging.WebP, imaging.GIF}
	return len(saved) == 1 && saved[0].Bytes <= maxInlineFile && slices.Contains(shown, imaging.Format(saved[0].Format))
}

func inline(file File) (*call.Picture, error) {
	src, err := files.OpenFile(file.Path)
	if err != nil {
		return nil, err
	}
	defer src.Close()
	bare, _ := imaging.WithoutLocation(src.Data) // an edit in place has kept it, and the agent is a model too
	data, err := io.ReadAll(io.LimitReader(cmp.Or(bare, src.Data), maxInlineFile))
	if err != nil {
		return nil, err
	}
	return &call.Picture{Data: data, MIME: imaging.Format(file.Format).MIME()}, nil
}

func (w Writer) preview(ctx context.Context, saved []File) (*call.Picture, error) {
	thumbnails := make([]image.Image, len(saved))
	for i, file := range saved {
		var err error
		if thumbnails[i], err = w.thumbnail(ctx, file); err != nil {
			return nil, err
		}
	}
	side := image.Pt(imaging.PreviewSide, imaging.PreviewSide)
	room, err := w.store.gate.Reserve(ctx, imaging.Work{Largest: side, Outputs: []imaging.Output{{Format: imaging.JPEG, Size: side}}, Paid: w.paid})
	if err != nil {
		return nil, err
	}
	defer room.Release()
	data, err := room.Preview(thumbnails...)
	if err != nil {
		return nil, err
	}
	return &call.Picture{Data: data, MIME: imaging.JPEG.MIME()}, nil
}

func (w Writer) thumbnail(ctx context.Context, file File) (image.Image, error) {
	src, err := files.OpenFile(file.Path)
	if err != nil {
		return nil, err
	}
	defer src.Close()
	info, err := imaging.Probe(src.Data)
	if err != nil {
		return nil, err
	}
	room, err := w.store.gate.Reserve(ctx, imaging.Work{Inputs: []imaging.Info{info}, Paid: w.paid})
	if err != nil {
		return nil, err
	}
	defer room.Release()
	img, _, err := room.Decode(src.Data)
	if err != nil {
		return nil, err
	}
	return imaging.Shrink(img, imaging.PreviewSide, imaging.PreviewSide), nil
}

// Result lists saved pictures, with the preview that the options ask for.
func (w Writer) Result(ctx context.Context, opts Options, saved ...File) *ImageResult {
	result := &ImageResult{Images: saved}
	w.Attach(ctx, result, opts)
	return result
}

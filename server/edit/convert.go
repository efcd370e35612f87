package edit

import (
	"cmp"
	"context"
	"fmt"
	"image"
	"io"
	"slices"

	"github.com/gemdeck/gemdeck/imaging"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/files"
	"github.com/gemdeck/gemdeck/server/input"
	"github.com/gemdeck/gemdeck/server/output"
)

const maxIconSizes = 32

// ConvertImageRequest saves a picture in another format.
type ConvertImageRequest struct {
	InputPath string `json:"input_path"`
	// Format is for an OutputPath without an extension.
	Format string `json:"format"`
	// Sizes are the sides of square icons: all in one ICO, or else one file each, as name-16.png.
	Sizes []int `json:"sizes"`
	// MaxBytes picks the best quality, up to Quality, at which each file fits.
	MaxBytes int `json:"max_bytes"`
	output.Options
}

// ConvertImage changes a picture's format, or makes icons of it.
func (e Editor) ConvertImage(ctx context.Context, req ConvertImageRequest) (*output.ImageResult, error) {
	req.Sizes = slices.Compact(slices.Sorted(slices.Values(req.Sizes)))
	if req.MaxBytes < 0 {
		return nil, call.Invalid("max_bytes must be 1 or more, not %d", req.MaxBytes)
	}
	in, err := e.in.OpenImage(ctx, req.InputPath)
	if err != nil {
		return nil, err
	}
	defer in.Close()
	to, err := e.planConversion(req, in)
	if err != nil {
		return nil, err
	}
	saved, err := e.saveConverted(ctx, in, req, to)
	if err != nil {
		return nil, err
	}
	return e.out.Result(ctx, req.Options, saved...), nil
}

// formatOf reads a format argument. An absent one is "".
func formatOf(typed string) (imaging.Format, error) {
	if typed == "" {
		return "", nil
	}
	format, _ := imaging.FormatOf(typed)
	if err := cmp.Or(format, imaging.Format(typed)).Writable(); err != nil {
		return "", call.Invalid("%v", err)
	}
	return format, nil
}

// planConversion returns one destination, or one for each icon of a set.
func (e Editor) planConversion(req ConvertImageRequest, in input.Picture) ([]output.PictureDestination, error) {
	asked, err := formatOf(req.Format)
	if err != nil {
		return nil, err
	}
	usual := cmp.Or(asked, in.UsualFormat())
	if asked == "" && len(req.Sizes) > 0 {
		usual = imaging.PNG
	}
	// The name itself is not checked yet, since an icon set does not write it.
	to, err := e.out.PlanPictures(req.Options, "", usual, 0)
	if err != nil {
		return nil, err
	}
	if to.Format = cmp.Or(to.Format, usual); asked != "" && asked != to.Format {
		return nil, call.Invalid("format is %s but output_path ends in %s; give only one of them", asked, to.Ext)
	}
	largest := output.MaxSide / 2
	if to.Format == imaging.ICO {
		largest = imaging.MaxIconSide
	}
	if n := len(req.Sizes); n > maxIconSizes || n > 0 && (req.Sizes[0] < 1 || req.Sizes[n-1] > largest) {
		return nil, call.Invalid("sizes for %s are from 1 to %d pixels, and at most %d of them", to.Format, largest, maxIconSizes)
	}
	each := []output.PictureDestination{to}
	if len(req.Sizes) > 0 && to.Format != imaging.ICO {
		each = slices.Repeat(each, len(req.Sizes))
		for i, side := range req.Sizes {
			each[i].Stem += fmt.Sprintf("-%d", side)
		}
	}
	for _, to := range each {
		if err := e.out.CheckWritable(to.Path(0, to.Format.Ext()), to.Overwrite); err != nil {
			return nil, err
		}
	}
	return each, nil
}

// saveConverted encodes every file before it saves any, so that a set is whole or absent.
func (e Editor) saveConverted(ctx context.Context, in input.Picture, req ConvertImageRequest, each []output.PictureDestination) ([]output.File, error) {
	largest := slices.Max(append([]int{0}, req.Sizes...))
	size := cmp.Or(image.Pt(largest, largest), in.Size())
	if err := each[0].Format.CheckSize(size.X, size.Y); err != nil {
		return nil, in.Blame(err)
	}
	room, err := e.in.Reserve(ctx, imaging.Work{Inputs: []imaging.Info{in.Info}, Outputs: []imaging.Output{{Format: each[0].Format, Size: size}}})
	if err != nil {
		return nil, err
	}
	defer room.Release()
	img, err := in.Decode(room) // also when the bytes are kept: a damaged file must not pass as converted
	if err != nil {
		return nil, err
	}
	saved, contents := make([]output.File, len(each)), make([]*files.Spool, len(each))
	for i, to := range each {
		sizes := req.Sizes
		if len(each) > 1 {
			sizes = sizes[i : i+1]
		}
		contents[i] = e.out.NewSpool()
		defer contents[i].Discard()
		if saved[i], err = e.writeConverted(room, contents[i], in, img, to, sizes, req.MaxBytes); err != nil {
			return nil, call.Invalid("cannot convert %s: %v", in.Name, err)
		}
		if size := contents[i].Data().Size(); req.MaxBytes > 0 && size > int64(req.MaxBytes) {
			return nil, call.Invalid("the smallest %s of %s is %d bytes, over max_bytes %d; shrink it with transform_image first, or use WebP or AVIF",
				to.Format, in.Name, size, req.MaxBytes)
		}
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	for i, to := range each {
		if saved[i], err = e.out.Save(ctx, contents[i], saved[i], to.Overwrite, nil); err != nil {
			return nil, err
		}
	}
	return saved, nil
}

func (e Editor) writeConverted(room *imaging.Room, w io.Writer, in input.Picture, img image.Image, to output.PictureDestination, sizes []int, maxBytes int) (output.File, error) {
	if len(sizes) > 0 && to.Format != imaging.ICO {
		img = imaging.Icon(img, sizes[0])
	}
	file := e.out.Describe(img, to.Format, to)
	bare, ok := imaging.WithoutLocation(in.Data)
	fits := ok && (maxBytes == 0 || bare.Size() <= int64(maxBytes))
	var err error
	switch {
	case len(sizes) > 0 && to.Format == imaging.ICO:
		file.Width, file.Height = slices.Max(sizes), slices.Max(sizes)
		err = room.EncodeICO(w, img, sizes)
	case len(sizes) == 0 && fits && !in.Animated && to.Keeps(in.Format):
		_, err = io.Copy(w, bare)
	case maxBytes > 0:
		var data []byte
		if data, file.Quality, err = room.EncodeWithin(img, to.Format, to.Quality, maxBytes); err == nil {
			_, err = w.Write(data)
		}
	default:
		err = room.Encode(w, img, to.Format, to.Quality)
	}
	return file, err
}

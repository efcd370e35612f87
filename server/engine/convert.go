package engine

import (
	"cmp"
	"context"
	"fmt"
	"image"
	"io"
	"slices"

	"github.com/gemdeck/gemdeck/imaging"
	"github.com/gemdeck/gemdeck/server/files"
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
	OutputOptions
}

// ConvertImage changes a picture's format, or makes icons of it.
func (e *Engine) ConvertImage(ctx context.Context, by Caller, req ConvertImageRequest) (*ImageResult, error) {
	return perform(ctx, e, by, "convert_image", func(ctx context.Context, c *call) (*ImageResult, error) {
		req.Sizes = slices.Compact(slices.Sorted(slices.Values(req.Sizes)))
		if req.MaxBytes < 0 {
			return nil, invalid("max_bytes must be 1 or more, not %d", req.MaxBytes)
		}
		in, err := c.openImage(ctx, req.InputPath)
		if err != nil {
			return nil, err
		}
		defer in.Close()
		to, err := c.planConversion(req, in)
		if err != nil {
			return nil, err
		}
		saved, err := c.saveConverted(ctx, in, req, to)
		if err != nil {
			return nil, err
		}
		return c.listed(ctx, req.OutputOptions, saved...), nil
	})
}

// formatOf reads a format argument. An absent one is "".
func formatOf(typed string) (imaging.Format, error) {
	if typed == "" {
		return "", nil
	}
	format, _ := imaging.FormatOf(typed)
	if err := cmp.Or(format, imaging.Format(typed)).Writable(); err != nil {
		return "", invalid("%v", err)
	}
	return format, nil
}

// planConversion returns one destination, or one for each icon of a set.
func (c *call) planConversion(req ConvertImageRequest, in picture) ([]pictureDestination, error) {
	asked, err := formatOf(req.Format)
	if err != nil {
		return nil, err
	}
	usual := cmp.Or(asked, in.usualFormat())
	if asked == "" && len(req.Sizes) > 0 {
		usual = imaging.PNG
	}
	// The name itself is not checked yet, since an icon set does not write it.
	to, err := c.planPictures(req.OutputOptions, "", usual, 0)
	if err != nil {
		return nil, err
	}
	if to.format = cmp.Or(to.format, usual); asked != "" && asked != to.format {
		return nil, invalid("format is %s but output_path ends in %s; give only one of them", asked, to.ext)
	}
	largest := MaxSide / 2
	if to.format == imaging.ICO {
		largest = imaging.MaxIconSide
	}
	if n := len(req.Sizes); n > maxIconSizes || n > 0 && (req.Sizes[0] < 1 || req.Sizes[n-1] > largest) {
		return nil, invalid("sizes for %s are from 1 to %d pixels, and at most %d of them", to.format, largest, maxIconSizes)
	}
	each := []pictureDestination{to}
	if len(req.Sizes) > 0 && to.format != imaging.ICO {
		each = slices.Repeat(each, len(req.Sizes))
		for i, side := range req.Sizes {
			each[i].stem += fmt.Sprintf("-%d", side)
		}
	}
	for _, to := range each {
		if err := c.checkWritable(to.path(0, to.format.Ext()), to.overwrite); err != nil {
			return nil, err
		}
	}
	return each, nil
}

// saveConverted encodes every file before it saves any, so that a set is whole or absent.
func (c *call) saveConverted(ctx context.Context, in picture, req ConvertImageRequest, each []pictureDestination) ([]File, error) {
	largest := slices.Max(append([]int{0}, req.Sizes...))
	size := cmp.Or(image.Pt(largest, largest), in.size())
	if err := each[0].format.CheckSize(size.X, size.Y); err != nil {
		return nil, in.blame(err)
	}
	leave, err := c.engine.pixels.enter(ctx, max(in.weight(), encodingWeight(each[0].format, size)))
	if err != nil {
		return nil, err
	}
	defer leave()
	img, err := in.decode() // also when the bytes are kept: a damaged file must not pass as converted
	if err != nil {
		return nil, err
	}
	saved, contents := make([]File, len(each)), make([]*files.Spool, len(each))
	for i, to := range each {
		sizes := req.Sizes
		if len(each) > 1 {
			sizes = sizes[i : i+1]
		}
		contents[i] = c.engine.store.NewSpool()
		defer contents[i].Discard()
		if saved[i], err = c.writeConverted(contents[i], in, img, to, sizes, req.MaxBytes); err != nil {
			return nil, invalid("cannot convert %s: %v", in.Name, err)
		}
		if size := contents[i].Data().Size(); req.MaxBytes > 0 && size > int64(req.MaxBytes) {
			return nil, invalid("the smallest %s of %s is %d bytes, over max_bytes %d; shrink it with transform_image first, or use WebP or AVIF",
				to.format, in.Name, size, req.MaxBytes)
		}
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	for i, to := range each {
		if saved[i], err = c.save(ctx, contents[i], saved[i], to.overwrite, nil); err != nil {
			return nil, err
		}
	}
	return saved, nil
}

func (c *call) writeConverted(w io.Writer, in picture, img image.Image, to pictureDestination, sizes []int, maxBytes int) (File, error) {
	if len(sizes) > 0 && to.format != imaging.ICO {
		img = imaging.Icon(img, sizes[0])
	}
	file := c.describe(img, to.format, to)
	fits := maxBytes == 0 || in.Data.Size() <= int64(maxBytes)
	var err error
	switch {
	case len(sizes) > 0 && to.format == imaging.ICO:
		file.Width, file.Height = slices.Max(sizes), slices.Max(sizes)
		err = imaging.EncodeICO(w, img, sizes)
	case len(sizes) == 0 && fits && !in.Animated && to.keeps(in.Format):
		_, err = io.Copy(w, io.NewSectionReader(in.Data, 0, in.Data.Size()))
	case maxBytes > 0:
		var data []byte
		if data, file.Quality, err = imaging.EncodeWithin(img, to.format, to.quality, maxBytes); err == nil {
			_, err = w.Write(data)
		}
	default:
		err = imaging.Encode(w, img, to.format, to.quality)
	}
	return file, err
}

package engine

import (
	"cmp"
	"context"
	"image"
	"image/color"

	"github.com/gemdeck/gemdeck/imaging"
	"github.com/gemdeck/gemdeck/server/files"
)

// A picture is an open input whose header has been read.
type picture struct {
	*files.Source
	imaging.Info
}

func (p picture) size() image.Point { return image.Pt(p.Width, p.Height) }

// weight is how many pixels the picture counts for in [pixelLanes].
func (p picture) weight() int {
	if p.Format == imaging.HEIC { // its decoder takes about 45 bytes a pixel, over twice what any work on them does
		return 2 * area(p.size())
	}
	return area(p.size())
}

func (p picture) decode() (image.Image, error) {
	img, _, err := imaging.Decode(p.Data)
	if err != nil {
		return nil, p.blame(err)
	}
	return img, nil
}

// blame names the picture in an error from package imaging.
func (p picture) blame(err error) error { return invalid("%s: %v", p.Name, err) }

// usualFormat is the format of a result that was given none: the input's, if every program opens it.
func (p picture) usualFormat() imaging.Format {
	switch p.Format {
	case imaging.JPEG, imaging.HEIC:
		return imaging.JPEG
	case imaging.WebP, imaging.AVIF:
		return p.Format
	}
	return imaging.PNG
}

// pictures are inputs that close together.
type pictures []picture

func (all pictures) Close() {
	for _, p := range all {
		p.Close()
	}
}

// largest returns the greatest weight.
func (all pictures) largest() (pixels int) {
	for _, p := range all {
		pixels = max(pixels, p.weight())
	}
	return pixels
}

func (c *call) openImages(ctx context.Context, sources ...string) (all pictures, err error) {
	for _, source := range sources {
		p, err := c.openImage(ctx, source)
		if err != nil {
			all.Close()
			return nil, err
		}
		all = append(all, p)
	}
	return all, nil
}

func area(size image.Point) int { return size.X * size.Y }

// An edit makes a new picture from an input's pixels.
type edit struct {
	// pixels is the most that any step's result holds, if that is more than the input.
	pixels int
	// size is the result's, if that is not the input's.
	size  image.Point
	apply func(image.Image) (image.Image, error)
}

// editOne is the whole of an operation that turns one input into one file.
func (c *call) editOne(ctx context.Context, in picture, opts OutputOptions, change edit) (*ImageResult, error) {
	to, err := c.planPictures(opts, "", in.usualFormat(), 1)
	if err != nil {
		return nil, err
	}
	file, err := c.saveEdited(ctx, in, to, change)
	if err != nil {
		return nil, err
	}
	return c.listed(ctx, opts, file), nil
}

func (c *call) saveEdited(ctx context.Context, in picture, to pictureDestination, change edit) (File, error) {
	format, size := cmp.Or(to.format, in.usualFormat()), cmp.Or(change.size, in.size())
	if err := format.CheckSize(size.X, size.Y); err != nil {
		return File{}, in.blame(err)
	}
	leave, err := c.engine.pixels.enter(ctx, max(in.weight(), change.pixels, encodingWeight(format, size)))
	if err != nil {
		return File{}, err
	}
	defer leave()
	img, err := in.decode()
	if err != nil {
		return File{}, err
	}
	if img, err = change.apply(img); err != nil {
		return File{}, err
	}
	return c.savePicture(ctx, img, in.usualFormat(), to)
}

// savePicture writes a local result, in the format that the destination asks
// for, or else in usual if that holds its transparency.
func (c *call) savePicture(ctx context.Context, img image.Image, usual imaging.Format, to pictureDestination) (File, error) {
	if to.format == "" && !usual.KeepsAlpha() && !imaging.Opaque(img) {
		usual = imaging.PNG
	}
	encoded, file, err := c.encode(img, usual, to)
	if err != nil {
		return File{}, err
	}
	defer encoded.Discard()
	if err := ctx.Err(); err != nil {
		return File{}, err
	}
	return c.save(ctx, encoded, file, to.overwrite, nil)
}

func (c *call) listed(ctx context.Context, opts OutputOptions, saved ...File) *ImageResult {
	result := &ImageResult{Images: saved}
	c.attach(ctx, result, opts)
	return result
}

// colorOf reads a colour argument. An absent one is transparent.
func colorOf(name, typed string) (color.NRGBA, error) {
	parsed, err := imaging.ParseColor(cmp.Or(typed, "transparent"))
	if err != nil {
		return parsed, invalid("%s: %v", name, err)
	}
	return parsed, nil
}

// numberOf returns an optional number, which must lie from low to high, or else usual.
func numberOf(name string, given *float64, usual, low, high float64) (float64, error) {
	if given == nil {
		return usual, nil
	}
	if !(*given >= low && *given <= high) { // this form refuses NaN too
		return 0, invalid("%s must be from %g to %g, not %g", name, low, high, *given)
	}
	return *given, nil
}

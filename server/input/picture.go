package input

import (
	"context"
	"image"

	"github.com/gemdeck/gemdeck/imaging"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/files"
)

// MaxImageBytes bounds the file of one picture.
const MaxImageBytes = 100_000_000

// A Picture is an open input whose header has been read.
type Picture struct {
	*files.Source
	imaging.Info
}

// Size is that of the upright picture.
func (p Picture) Size() image.Point { return image.Pt(p.Width, p.Height) }

// Weight is how many pixels the picture counts for in [imaging.Lanes].
func (p Picture) Weight() int {
	if p.Format == imaging.HEIC { // its decoder takes about 45 bytes a pixel, over twice what any work on them does
		return 2 * imaging.Area(p.Size())
	}
	return imaging.Area(p.Size())
}

// Decode reads the pixels. The caller has entered a lane for them.
func (p Picture) Decode() (image.Image, error) {
	img, _, err := imaging.Decode(p.Data)
	if err != nil {
		return nil, p.Blame(err)
	}
	return img, nil
}

// Blame names the picture in an error from package imaging.
func (p Picture) Blame(err error) error { return call.Invalid("%s: %v", p.Name, err) }

// UsualFormat is the format of a result that was given none: the input's, if every program opens it.
func (p Picture) UsualFormat() imaging.Format {
	switch p.Format {
	case imaging.JPEG, imaging.HEIC:
		return imaging.JPEG
	case imaging.WebP, imaging.AVIF:
		return p.Format
	}
	return imaging.PNG
}

// Pictures are inputs that close together.
type Pictures []Picture

// Close closes each picture.
func (all Pictures) Close() {
	for _, p := range all {
		p.Close()
	}
}

// Largest returns the greatest weight.
func (all Pictures) Largest() (pixels int) {
	for _, p := range all {
		pixels = max(pixels, p.Weight())
	}
	return pixels
}

// OpenImage opens a source whose header shows it to be a picture. The caller closes it.
func (l Loader) OpenImage(ctx context.Context, source string) (Picture, error) {
	src, err := l.Scope.Open(ctx, source, MaxImageBytes)
	if err != nil {
		return Picture{}, Blame(ctx, err)
	}
	in := Picture{Source: src}
	if in.Info, err = imaging.Probe(src.Data); err != nil {
		src.Close()
		return Picture{}, in.Blame(err)
	}
	if in.Animated {
		l.Warn("%s is animated; its first frame was used", src.Name)
	}
	return in, nil
}

// OpenImages opens all of the sources, or none.
func (l Loader) OpenImages(ctx context.Context, sources ...string) (all Pictures, err error) {
	for _, source := range sources {
		p, err := l.OpenImage(ctx, source)
		if err != nil {
			all.Close()
			return nil, err
		}
		all = append(all, p)
	}
	return all, nil
}

package input

import (
	"context"
	"errors"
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

// Decode reads the pixels.
func (p Picture) Decode(room *imaging.Room) (image.Image, error) {
	img, _, err := room.Decode(p.Data)
	if err != nil {
		return nil, p.Blame(err)
	}
	return img, nil
}

// Blame names the picture in an error from package imaging.
func (p Picture) Blame(err error) error {
	if errors.Is(err, context.Canceled) {
		return err
	}
	return call.Invalid("%s: %v", p.Name, err)
}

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

// Infos returns each picture's header.
func (all Pictures) Infos() []imaging.Info {
	infos := make([]imaging.Info, len(all))
	for i, p := range all {
		infos[i] = p.Info
	}
	return infos
}

// Reserve waits for the memory that work on the call's pictures needs. The caller releases the room.
func (l Loader) Reserve(ctx context.Context, work imaging.Work) (*imaging.Room, error) {
	room, err := l.Gate.Reserve(ctx, work)
	if err != nil {
		return nil, Blame(ctx, err)
	}
	return room, nil
}

// OpenImage opens a source whose header shows it to be a picture. The caller closes it.
func (l Loader) OpenImage(ctx context.Context, source string) (Picture, error) {
	src, err := l.Scope.Open(ctx, source, MaxImageBytes)
	if err != nil {
		return Picture{}, Blame(ctx, err)
	}
	return l.pictureIn(src)
}

// pictureIn closes a source that is no picture.
func (l Loader) pictureIn(src *files.Source) (in Picture, err error) {
	in.Source = src
	if in.Info, err = imaging.Probe(src.Data); err == nil {
		err = imaging.Work{Inputs: []imaging.Info{in.Info}}.Check()
	}
	if err != nil {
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

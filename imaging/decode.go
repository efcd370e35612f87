package imaging

import (
	"image"
	"io"

	"github.com/gemdeck/gemdeck/imaging/codec"
)

// Info is what a picture's header says.
type Info = codec.Info

// Probe reads a picture's header. It refuses what is not a picture or is too
// large, but does not notice damage further into the file.
func Probe(r *io.SectionReader) (Info, error) {
	h, err := codec.ReadHeader(r)
	return h.Info, err
}

// Decode reads a whole picture, or an animation's first frame, upright and in sRGB.
func Decode(r *io.SectionReader) (image.Image, Info, error) { return codec.Decode(r) }

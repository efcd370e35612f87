package imaging

import (
	"image"
	"io"
	"runtime/debug"

	"github.com/gemdeck/gemdeck/imaging/codec"
)

// Info is what a picture's header says.
type Info = codec.Info

// UnsupportedError is the error for a sound file of a kind that is not read.
type UnsupportedError = codec.UnsupportedError

// Probe reads a picture's header. It refuses what is not a picture or is over
// [MaxPixels], but does not notice damage further into the file.
func Probe(r *io.SectionReader) (Info, error) {
	h, err := codec.ReadHeader(r)
	if err != nil {
		return Info{}, err
	}
	return h.Info, nil
}

// CheckWhole is [Probe], and also refuses a JPEG, PNG, WebP, GIF, AVIF or HEIC
// file that stops short of its end. It decodes nothing, so it needs no room.
func CheckWhole(r *io.SectionReader) (Info, error) {
	h, err := codec.ReadHeader(r)
	if err != nil {
		return Info{}, err
	}
	return h.Info, h.CheckWhole()
}

// Pages returns each page of a TIFF or HEIC as a file to probe and decode.
// Any other picture is its own single page.
func Pages(r *io.SectionReader) ([]*io.SectionReader, error) {
	h, err := codec.ReadHeader(r)
	if err != nil {
		return nil, err
	}
	return h.SplitPages(), nil
}

// Decode reads a whole picture, or its first page or frame, upright and in sRGB.
func (r *Room) Decode(file *io.SectionReader) (image.Image, Info, error) {
	h, err := codec.ReadHeader(file)
	if err != nil {
		return nil, Info{}, err
	}
	img, err := r.decode(h)
	return img, h.Info, err
}

func (r *Room) decode(h *codec.Header) (image.Image, error) {
	if err := r.ensure(Work{Inputs: []Info{h.Info}}.bytes()); err != nil {
		return nil, err
	}
	if h.Memory-pixelBytes(h.Size()) > bulkyBytes {
		defer debug.FreeOSMemory()
	}
	defer r.gate.wasm.enter(h.WasmMemory())()
	return h.Decode(r.ctx)
}

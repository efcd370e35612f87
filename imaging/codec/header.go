package codec

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"image"
	"io"
	"slices"

	"github.com/gemdeck/gemdeck/imaging/internal/pixel"
	"github.com/gemdeck/gemdeck/imaging/svg"
)

// Info is what a picture's header says.
type Info struct {
	Format        Format
	Width, Height int // once upright
	Animated      bool
	Pages         int   // more than 1 only in a TIFF or HEIC
	Memory        int64 // the most bytes that decoding takes, its result included
	// Aspect is the exact ratio of width to height in vector art, and otherwise zero.
	Aspect float64
}

// IsVector reports whether the picture can be drawn at any size.
func (i Info) IsVector() bool { return i.Aspect > 0 }

// Size returns the width and height.
func (i Info) Size() image.Point { return image.Pt(i.Width, i.Height) }

func (i Info) pixels() int64 { return int64(i.Width) * int64(i.Height) }

// Header is what must be known about a file besides its pixels.
type Header struct {
	Info
	file    *io.SectionReader
	content content
	turn    pixel.Turn    // makes the stored pixels upright
	profile []byte        // ICC
	coding  *pixel.Coding // ITU-T H.273 code points
	depth   int           // bits a channel, if over 8
	wasm    int64         // see WasmMemory
}

// WasmMemory returns about the most bytes that one WebAssembly call takes in decoding, or 0 if there is none.
func (h *Header) WasmMemory() int64 { return h.wasm }

// content is one format's way to read a file.
type content interface {
	// readHeader fills in the header, with the size as stored.
	readHeader(h *Header) error
	// decode returns the pixels in the file's own orientation and colour space.
	decode(ctx context.Context, h *Header) (image.Image, error)
}

// ReadHeader refuses what is not a picture or is over [MaxPixels], but does
// not notice damage further into the file.
func ReadHeader(r *io.SectionReader) (_ *Header, err error) {
	defer recoverToError(&err)
	h := &Header{Info: Info{Pages: 1}, file: r}
	if h.Format, h.content, err = sniff(r); err != nil {
		return nil, err
	}
	if err := h.content.readHeader(h); err != nil {
		return nil, decodeError(h.Format, err)
	}
	upright := h.turn.Size(h.Size())
	h.Width, h.Height = upright.X, upright.Y
	if err := cmp.Or(CheckSize(h.Width, h.Height), h.checkDynamicRange()); err != nil {
		return nil, err
	}
	return h, nil
}

func sniff(r *io.SectionReader) (Format, content, error) {
	if r.Size() == 0 {
		return "", nil, errors.New("the file is empty")
	}
	start, err := readAt(r, 0, min(r.Size(), 512))
	if err != nil {
		return "", nil, err
	}
	has := func(offset int, magic string) bool {
		return len(start) > offset && bytes.HasPrefix(start[offset:], []byte(magic))
	}
	switch {
	case has(0, "\xff\xd8\xff"):
		return JPEG, new(jpegFile), nil
	case has(0, pngSignature):
		return PNG, pngFile{}, nil
	case has(0, "RIFF") && has(8, "WEBP"):
		return WebP, new(webpFile), nil
	case has(0, "GIF87a"), has(0, "GIF89a"):
		return GIF, gifFile{}, nil
	case has(0, "II*\x00") && has(8, "CR"), has(4, "ftypcrx "), has(0, "FUJIFILMCCD-RAW"), has(0, "IIRO"), has(0, "IIU\x00"):
		return "", nil, unsupported(cameraRaw)
	case has(0, "II*\x00"), has(0, "MM\x00*"):
		return TIFF, new(tiffFile), nil
	case has(0, "II+\x00"), has(0, "MM\x00+"):
		return "", nil, unsupported("a BigTIFF")
	case has(0, "BM") && has(15, "\x00\x00\x00"):
		return BMP, new(bmpFile), nil
	case has(0, svgStart):
		return SVG, new(svgFile), nil
	case has(0, "\x00\x00\x01\x00") && has(5, "\x00") && start[4] > 0:
		return ICO, new(icoFile), nil
	case has(4, "ftyp"):
		for brand := range slices.Chunk(start[8:max(8, min(len(start), int(start[3])))], 4) {
			switch string(brand) {
			case "avif", "avis":
				return AVIF, new(avifFile), nil
			case "heic", "heix", "hevc", "heim", "heis":
				return HEIC, new(heicFile), nil
			}
		}
	}
	if svg.Sniff(io.NewSectionReader(r, 0, r.Size())) {
		return SVG, vectorFile{}, nil
	}
	return "", nil, refusalOf(start)
}

func (h *Header) readConfig(r io.Reader, decode func(io.Reader) (image.Config, error)) error {
	config, err := decode(r)
	h.Width, h.Height = config.Width, config.Height
	return err
}

// storedSize is the picture's size before it is turned upright.
func (h *Header) storedSize() image.Point { return h.turn.Size(h.Size()) }

// CheckWhole refuses a file that stops short of its end, where the format marks one.
func (h *Header) CheckWhole() error {
	if c, ok := h.content.(interface{ checkWhole(*Header) error }); ok {
		if err := c.checkWhole(h); err != nil {
			return decodeError(h.Format, err)
		}
	}
	return nil
}

// SplitPages returns each page as a file whose main picture it is.
func (h *Header) SplitPages() []*io.SectionReader {
	c, ok := h.content.(interface {
		page(h *Header, n int) *io.SectionReader
	})
	if !ok {
		return []*io.SectionReader{h.file}
	}
	pages := make([]*io.SectionReader, h.Pages)
	for n := range pages {
		pages[n] = c.page(h, n)
	}
	return pages
}

package codec

import (
	"bytes"
	"context"
	"encoding/binary"
	"image"
	"image/png"
	"io"

	"github.com/klauspost/compress/zlib"

	"github.com/gemdeck/gemdeck/imaging/internal/pixel"
)

const pngSignature = "\x89PNG\r\n\x1a\n"

// walkPNG visits each chunk until visit returns false or the picture ends.
func walkPNG(r *io.SectionReader, visit func(span) bool) error {
	for offset := int64(len(pngSignature)); ; {
		start, err := readAt(r, offset, 8)
		if err != nil {
			return err
		}
		chunk := span{kind: string(start[4:]), offset: offset + 8, size: int64(binary.BigEndian.Uint32(start))}
		if offset = chunk.end() + 4; offset > r.Size() {
			return errTruncated
		}
		if !visit(chunk) || chunk.kind == "IEND" {
			return nil
		}
	}
}

func inflate(compressed []byte) []byte {
	r, err := zlib.NewReader(bytes.NewReader(compressed))
	if err != nil {
		return nil
	}
	data, _ := io.ReadAll(io.LimitReader(r, maxMetadata))
	return data
}

type pngFile struct{}

func (pngFile) readHeader(h *Header) error {
	if err := h.readConfig(fromStart(h.file), png.DecodeConfig); err != nil {
		return err
	}
	var compressedProfile []byte
	err := walkPNG(h.file, func(chunk span) bool {
		switch chunk.kind {
		case "IHDR":
			data := fields(chunk.read(h.file))
			data.take(8)
			h.Memory = 6 * h.pixels()
			if depth := data.next(1); depth > 8 {
				h.depth, h.Memory = depth, 12*h.pixels()
			}
			if interlaced := data.next(4)&0xff != 0; interlaced { // each pass is a picture too
				h.Memory += h.Memory / 2
			}
		case "acTL":
			data := fields(chunk.read(h.file))
			h.Animated = data.next(4) > 1
		case "eXIf":
			h.turn = exifTurn(chunk.read(h.file))
		case "cICP":
			if data := chunk.read(h.file); len(data) == 4 {
				h.coding = &pixel.Coding{Primaries: data[0], Transfer: data[1]}
			}
		case "iCCP":
			_, compressedProfile, _ = bytes.Cut(chunk.read(h.file), []byte{0, 0})
		}
		return chunk.kind != "IDAT"
	})
	h.profile = inflate(compressedProfile)
	return err
}

func (pngFile) checkWhole(h *Header) error {
	return walkPNG(h.file, func(span) bool { return true })
}

func (pngFile) decode(_ context.Context, h *Header) (image.Image, error) { return decodePNG(h.file) }

// A wrappedPNG is the picture within an ICO or SVG.
type wrappedPNG struct{ file *io.SectionReader }

func (w *wrappedPNG) readHeader(h *Header, file *io.SectionReader) error {
	outer := h.file
	defer func() { h.file = outer }()
	w.file, h.file = file, file
	return pngFile{}.readHeader(h)
}

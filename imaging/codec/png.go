package codec

import (
	"bytes"
	"encoding/binary"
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
		if offset = chunk.offset + chunk.size + 4; offset > r.Size() {
			return errTruncated
		}
		if !visit(chunk) || chunk.kind == "IEND" {
			return nil
		}
	}
}

func (h *Header) readPNG(r *io.SectionReader) error {
	if err := h.readConfig(r, png.DecodeConfig); err != nil {
		return err
	}
	var compressedProfile []byte
	err := walkPNG(r, func(chunk span) bool {
		switch chunk.kind {
		case "acTL":
			data := chunk.read(r)
			h.Animated = len(data) >= 4 && binary.BigEndian.Uint32(data) > 1
		case "eXIf":
			h.orientation = exifOrientation(chunk.read(r))
		case "cICP":
			if data := chunk.read(r); len(data) == 4 {
				h.coding = &pixel.Coding{Primaries: data[0], Transfer: data[1]}
			}
		case "iCCP":
			_, compressedProfile, _ = bytes.Cut(chunk.read(r), []byte{0, 0})
		}
		return chunk.kind != "IDAT"
	})
	if profile, err := zlib.NewReader(bytes.NewReader(compressedProfile)); err == nil {
		h.profile, _ = io.ReadAll(io.LimitReader(profile, maxMetadata))
	}
	return err
}

// stripPNG copies only the chunks that hold the first frame's pixels.
func stripPNG(data []byte) ([]byte, error) {
	out := append(make([]byte, 0, len(data)), pngSignature...)
	err := walkPNG(section(data), func(chunk span) bool {
		switch chunk.kind {
		case "IHDR", "PLTE", "tRNS", "IDAT", "IEND":
			out = append(out, data[chunk.offset-8:chunk.offset+chunk.size+4]...)
		}
		return true
	})
	return out, err
}

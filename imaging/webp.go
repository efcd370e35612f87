package imaging

import (
	"encoding/binary"
	"image"
	"io"

	wasmwebp "github.com/gen2brain/webp"
	"golang.org/x/image/webp"
)

func (h *header) readWebP(r *io.SectionReader) error {
	frames := 0
	for offset := int64(12); offset+8 <= r.Size(); {
		start, err := readAt(r, offset, 8)
		if err != nil {
			return err
		}
		chunk := span{kind: string(start[:4]), offset: offset + 8, size: int64(binary.LittleEndian.Uint32(start[4:]))}
		offset = chunk.offset + chunk.size + chunk.size%2
		switch chunk.kind {
		case "ANMF":
			frames++
		case "EXIF":
			h.orientation = exifOrientation(chunk.read(r))
		case "ICCP":
			h.profile = chunk.read(r)
		}
	}
	h.Animated = frames > 0
	return h.readConfig(r, webp.DecodeConfig)
}

// decodeWebP keeps still pictures away from the WebAssembly decoder, which is
// slow to start and degrades lossless files.
func decodeWebP(r io.Reader, animated bool) (image.Image, error) {
	if animated {
		return wasmwebp.Decode(r)
	}
	img, err := webp.Decode(r)
	// Lossy WebP is limited-range video, which the standard types would show washed out.
	video := colorCoding{matrix: matrixBT601}
	switch planes := img.(type) {
	case *image.YCbCr:
		return video.toRGB(planes, nil), nil
	case *image.NYCbCrA:
		return video.toRGB(&planes.YCbCr, &image.Gray{Pix: planes.A, Stride: planes.AStride, Rect: planes.Rect}), nil
	}
	return img, err
}

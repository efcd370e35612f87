package codec

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"image"
	"io"
	"slices"

	"golang.org/x/image/webp"

	"github.com/gemdeck/gemdeck/imaging/internal/pixel"
)

func (h *Header) readWebP(r *io.SectionReader) error {
	for offset := int64(12); offset+8 <= r.Size(); {
		start, err := readAt(r, offset, 8)
		if err != nil {
			return err
		}
		chunk := span{kind: string(start[:4]), offset: offset + 8, size: int64(binary.LittleEndian.Uint32(start[4:]))}
		offset = chunk.offset + chunk.size + chunk.size%2
		switch chunk.kind {
		case "ANMF":
			h.Animated, h.firstFrame = true, cmp.Or(h.firstFrame, chunk)
		case "EXIF":
			h.orientation = exifOrientation(chunk.read(r))
		case "ICCP":
			h.profile = chunk.read(r)
		}
	}
	return h.readConfig(r, webp.DecodeConfig)
}

// decodeFirstFrame presents an animation's first frame to the decoder as a
// still picture, so that the other frames cost nothing.
func (h *Header) decodeFirstFrame(r *io.SectionReader) (image.Image, error) {
	const frameHeader, hasAlpha = 16, 0x10
	frame, err := readAt(r, h.firstFrame.offset, h.firstFrame.size)
	if err != nil || len(frame) < frameHeader {
		return nil, errTruncated
	}
	number := func(at int) int { return int(binary.LittleEndian.Uint32(frame[at:]) & 0xffffff) }
	chunks := frame[frameHeader:]
	if bytes.HasPrefix(chunks, []byte("ALPH")) {
		chunks = slices.Concat([]byte("VP8X\x0a\x00\x00\x00"), []byte{hasAlpha, 0, 0, 0}, frame[6:12], chunks)
	}
	still := slices.Concat(binary.LittleEndian.AppendUint32([]byte("RIFF"), uint32(4+len(chunks))), []byte("WEBP"), chunks)
	if config, err := webp.DecodeConfig(bytes.NewReader(still)); err != nil || config.Width*config.Height > h.Width*h.Height {
		return nil, cmp.Or(err, errors.New("a frame is larger than the picture"))
	}
	img, err := decodeWebP(bytes.NewReader(still))
	if err != nil {
		return nil, err
	}
	canvas := pixel.New(h.storedSize())
	pixel.Place(canvas, pixel.ToNRGBA(img), image.Pt(2*number(0), 2*number(3)))
	return canvas, nil
}

// decodeWebP does without the WebAssembly decoder, which is slow to start and degrades lossless files.
func decodeWebP(r io.Reader) (image.Image, error) {
	img, err := webp.Decode(r)
	// Lossy WebP is limited-range video, which the standard types would show washed out.
	video := pixel.Coding{Matrix: pixel.MatrixBT601}
	switch planes := img.(type) {
	case *image.YCbCr:
		return video.ToRGB(planes, nil), nil
	case *image.NYCbCrA:
		return video.ToRGB(&planes.YCbCr, &image.Gray{Pix: planes.A, Stride: planes.AStride, Rect: planes.Rect}), nil
	}
	return img, err
}

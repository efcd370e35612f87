package codec

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"image"
	"io"
	"slices"

	"golang.org/x/image/webp"

	"github.com/gemdeck/gemdeck/imaging/internal/pixel"
)

// walkWebP visits each chunk, as far as the file's header says that they go.
func walkWebP(r *io.SectionReader, visit func(span)) error {
	riff, err := readAt(r, 0, 8)
	if err != nil {
		return err
	}
	for offset, end := int64(12), 8+int64(binary.LittleEndian.Uint32(riff[4:])); offset+8 <= end; {
		start, err := readAt(r, offset, 8)
		if err != nil {
			return err
		}
		chunk := span{kind: string(start[:4]), offset: offset + 8, size: int64(binary.LittleEndian.Uint32(start[4:]))}
		if chunk.end() > r.Size() {
			return errTruncated
		}
		visit(chunk)
		offset = chunk.end() + chunk.size%2
	}
	return nil
}

type webpFile struct {
	firstFrame span  // of an animation
	cut        error // why the chunks could not be walked to their end
}

func (f *webpFile) readHeader(h *Header) error {
	f.cut = walkWebP(h.file, func(chunk span) {
		switch chunk.kind {
		case "ANMF":
			h.Animated, f.firstFrame = true, cmp.Or(f.firstFrame, chunk)
		case "EXIF":
			h.turn = exifTurn(chunk.read(h.file))
		case "ICCP":
			h.profile = chunk.read(h.file)
		}
	})
	err := h.readConfig(fromStart(h.file), webp.DecodeConfig)
	h.Memory = 3*h.file.Size() + 12*h.pixels()
	return err
}

func (f *webpFile) checkWhole(*Header) error { return f.cut }

func (f *webpFile) decode(_ context.Context, h *Header) (image.Image, error) {
	if h.Animated {
		return f.decodeFirstFrame(h)
	}
	return decodeWebP(buffered(h.file))
}

// decodeFirstFrame presents an animation's first frame to the decoder as a
// still picture, so that the other frames cost nothing.
func (f *webpFile) decodeFirstFrame(h *Header) (image.Image, error) {
	const frameHeader, hasAlpha = 16, 0x10
	frame, err := readAt(h.file, f.firstFrame.offset, f.firstFrame.size)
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

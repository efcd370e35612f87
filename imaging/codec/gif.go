package codec

import (
	"context"
	"image"
	"image/draw"
	"image/gif"
	"io"

	"github.com/gemdeck/gemdeck/imaging/internal/pixel"
)

type gifFile struct{}

func (gifFile) readHeader(h *Header) error {
	frames := 0
	_ = walkGIF(h.file, func(block span) bool { // damage past the first frame shows when it matters
		if block.kind == gifFrame {
			frames++
		}
		return frames < 2
	})
	err := h.readConfig(fromStart(h.file), gif.DecodeConfig)
	h.Animated, h.Memory = frames > 1, 6*h.pixels()
	return err
}

// The kinds of block, by their first bytes.
const (
	gifFrame       = ","
	gifControl     = "!\xf9"
	gifComment     = "!\xfe"
	gifApplication = "!\xff"
)

// walkGIF visits each block, whole and undecoded, until visit returns false or the file ends.
func walkGIF(r *io.SectionReader, visit func(span) bool) (err error) {
	blocks, offset := buffered(r), int64(0)
	// A failed read gives zero, which ends each loop.
	next := func(skip int) (b byte) {
		if err == nil {
			_, _ = blocks.Discard(skip)
			b, err = blocks.ReadByte()
			offset += int64(skip) + 1
		}
		return b
	}
	paletteSize := func(flags byte) int { return int(flags>>7) * 3 << (flags&7 + 1) }

	for first := next(2 + paletteSize(next(10))); first == ',' || first == '!'; first = next(0) {
		block, skip := span{kind: gifFrame, offset: offset - 1}, 0
		if first == ',' {
			skip = paletteSize(next(8)) + 1
		} else {
			block.kind = string([]byte{first, next(0)})
		}
		for size := next(skip); size > 0; {
			size = next(int(size))
		}
		if block.size = offset - block.offset; err != nil || !visit(block) {
			break
		}
	}
	return err
}

func (gifFile) checkWhole(h *Header) error {
	return walkGIF(h.file, func(span) bool { return true })
}

// decode places the first frame on its canvas, of which it may cover only a part.
func (gifFile) decode(_ context.Context, h *Header) (image.Image, error) {
	frame, err := gif.Decode(buffered(h.file))
	if err != nil {
		return nil, err
	}
	canvas := pixel.New(h.Size())
	draw.Draw(canvas, frame.Bounds(), frame, frame.Bounds().Min, draw.Src)
	return canvas, nil
}

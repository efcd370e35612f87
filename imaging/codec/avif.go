package codec

import (
	"context"
	"image"

	"github.com/gen2brain/avif"

	"github.com/gemdeck/gemdeck/imaging/internal/pixel"
)

type avifFile struct{ heifFile }

func (f *avifFile) readHeader(h *Header) error {
	if err := f.read(h); err != nil {
		return err
	}
	const highDepth, twelveBit = 0x40, 0x20
	size, bytesPerPixel := f.primary.size(), int64(28)
	if tiles := f.tiles(f.primary); len(tiles) > 0 {
		config := named(tiles[0].properties, "av1C")
		if flags := config.next(3); flags&highDepth != 0 {
			h.depth, bytesPerPixel = 10+flags&twelveBit>>4, 72
		}
	}
	h.Memory = wasmBytes + 4*h.file.Size() + bytesPerPixel*int64(size.X)*int64(size.Y)
	h.wasm = h.Memory
	return nil
}

func (f *avifFile) decode(_ context.Context, h *Header) (image.Image, error) {
	img, err := decodeAVIF(h)
	if err != nil {
		return nil, err
	}
	// The pixels lie within the decoder's whole memory, which only a copy lets go of.
	return pixel.Turn(0).Apply(pixel.Crop(img, f.visible)), nil
}

func decodeAVIF(h *Header) (image.Image, error) {
	if h.Animated {
		return avif.Decode(fromStart(h.file))
	}
	frames, err := avif.DecodeAll(fromStart(h.file))
	if err != nil {
		return nil, err
	}
	// The decoder reports no damage to the pixels, but gives a frame its duration only once it is whole.
	if len(frames.Delay) == 0 || frames.Delay[0] != 1 {
		return nil, avif.ErrDecode
	}
	return frames.Image[0], nil
}

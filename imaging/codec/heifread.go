package codec

import (
	"bytes"
	"errors"
	"image"
	"io"
	"slices"

	"github.com/gen2brain/avif"
	"github.com/gen2brain/heic"

	"github.com/gemdeck/gemdeck/imaging/internal/pixel"
)

func (h *Header) decodeAVIF(r io.Reader) (image.Image, error) {
	if h.Animated {
		img, err := avif.Decode(r)
		if err != nil {
			return nil, err
		}
		return pixel.Crop(img, h.heif.visible), nil
	}
	frames, err := avif.DecodeAll(r)
	if err != nil {
		return nil, err
	}
	// The decoder reports no damage to the pixels, but gives a frame its duration only once it is whole.
	if len(frames.Delay) == 0 || frames.Delay[0] != 1 {
		return nil, avif.ErrDecode
	}
	return pixel.Crop(frames.Image[0], h.heif.visible), nil
}

func (h *Header) decodeHEIC(r *io.SectionReader) (image.Image, error) {
	data, err := readAt(r, 0, r.Size())
	if err != nil {
		return nil, err
	}
	copy(data[8:], "heic") // the decoder goes by the main brand alone, which is often the generic mif1
	// The decoder scrambles a plane of 48 pixels across or fewer, refuses grey, and halves
	// chroma that it has just doubled. It gives whatever chroma the file claims, so claim 4:4:4.
	const narrowPlane, chromaFormat = 48, 16
	if h.Width <= narrowPlane {
		return nil, errors.New("it is under 49 pixels wide")
	}
	for _, config := range h.heif.configs {
		if config.size > chromaFormat {
			data[config.offset+chromaFormat] |= 3
		}
	}
	img, err := decodeHEVC(data)
	planes, ok := img.(*image.YCbCr)
	if !ok {
		return img, err
	}
	h.heif.repairSeams(planes)
	coding := pixel.JPEGCoding()
	if h.coding != nil {
		coding = *h.coding
	}
	if h.heif.alpha == nil {
		return coding.ToRGB(planes, nil), nil
	}
	// The decoder drops transparency, but decodes it as a picture once the file names it as the main one.
	copy(data[h.heif.primary.offset+4:], h.heif.alpha)
	switch img, err = decodeHEVC(data); alpha := img.(type) {
	case *image.Gray:
		return coding.ToRGB(planes, alpha), nil
	case *image.YCbCr:
		return coding.ToRGB(planes, &image.Gray{Pix: alpha.Y, Stride: alpha.YStride}), nil
	}
	return nil, errors.Join(errors.New("its transparency is unreadable"), err)
}

// decodeHEVC mends the decoder's result. It frees its pixels before returning
// them, and its allocator then writes over the first few; the row below stands in.
func decodeHEVC(data []byte) (image.Image, error) {
	img, err := heic.Decode(bytes.NewReader(data))
	mend := func(pix []byte, stride int) {
		const overwritten = 24
		if len(pix) >= stride+overwritten {
			copy(pix[:overwritten], pix[stride:])
		}
	}
	switch img := img.(type) {
	case *image.YCbCr:
		mend(img.Y, img.YStride)
	case *image.Gray:
		mend(img.Pix, img.Stride)
	case *image.NRGBA:
		mend(img.Pix, img.Stride)
	case *image.RGBA:
		mend(img.Pix, img.Stride)
	}
	return img, err
}

// repairSeams gives the outermost pixels of each tile the chroma of those beside
// them: the decoder's libheif 1.18 takes theirs from the wrong place.
func (l heifLayout) repairSeams(planes *image.YCbCr) {
	tile, start := l.tile, l.visible.Min
	if l.turn.swapsSides() {
		tile, start = image.Pt(tile.Y, tile.X), image.Pt(start.Y, start.X)
	}
	width, height, stride := planes.Rect.Dx(), planes.Rect.Dy(), planes.CStride
	for _, plane := range [][]byte{planes.Cb, planes.Cr} {
		for x, inner := range seams(width, start.X, tile.X, slices.Contains([]orientation{2, 3, 6, 7}, l.turn)) {
			for y := range height {
				plane[y*stride+x] = plane[y*stride+inner]
			}
		}
		for y, inner := range seams(height, start.Y, tile.Y, slices.Contains([]orientation{3, 4, 7, 8}, l.turn)) {
			copy(plane[y*stride:][:width], plane[inner*stride:])
		}
	}
}

// seams maps each line at a tile's edge to the next one in, along a side that
// shows length lines from start on, perhaps in reverse.
func seams(length, start, tile int, reversed bool) map[int]int {
	shown := func(line int) int {
		if reversed {
			return length - 1 - line
		}
		return line
	}
	found := map[int]int{}
	for line := 0; line < length && tile > 2; line++ {
		if within := (start + line) % tile; within == 0 && line+1 < length {
			found[shown(line)] = shown(line + 1)
		} else if within == tile-1 && line > 0 {
			found[shown(line)] = shown(line - 1)
		}
	}
	return found
}

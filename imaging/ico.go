package imaging

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"image"
	"io"
	"slices"
)

// MaxIconSide is the largest picture that an ICO file holds.
const MaxIconSide = 256

const icoHeaderSize, icoEntrySize = 6, 16

// IconSizes returns the sizes that an ICO of a picture gets unless others are
// asked for: the usual ones that are smaller, and its own, up to 256.
func IconSizes(img image.Image) []int {
	side := min(max(img.Bounds().Dx(), img.Bounds().Dy()), MaxIconSide)
	return append(slices.DeleteFunc([]int{16, 32, 48}, func(size int) bool { return size >= side }), side)
}

// Icon fits a picture in a square, with clear padding.
func Icon(img image.Image, side int) image.Image {
	return Scaling{Width: side, Height: side, Fit: FitContain}.Apply(img)
}

// EncodeICO writes one icon file that holds the picture at each size.
func EncodeICO(w io.Writer, img image.Image, sizes []int) error {
	const typeIcon = 1
	le := binary.LittleEndian
	directory := le.AppendUint16([]byte{0, 0, typeIcon, 0}, uint16(len(sizes)))
	var pictures []byte
	for _, side := range sizes {
		if side < 1 || side > MaxIconSide {
			return fmt.Errorf("an ICO holds sizes from 1 to %d, not %d; use PNG for larger icons", MaxIconSide, side)
		}
		data, err := iconPNG(Icon(img, side))
		if err != nil {
			return err
		}
		directory = append(directory, byte(side), byte(side), 0, 0, 1, 0, 32, 0) // 256 is written as 0; one plane of 32 bits
		directory = le.AppendUint32(directory, uint32(len(data)))
		directory = le.AppendUint32(directory, uint32(icoHeaderSize+icoEntrySize*len(sizes)+len(pictures)))
		pictures = append(pictures, data...)
	}
	_, err := w.Write(append(directory, pictures...))
	return err
}

// iconPNG always has an alpha channel, without which Windows and some bundlers reject the icon.
func iconPNG(icon image.Image) ([]byte, error) {
	var out bytes.Buffer
	err := writePNG(&out, toNRGBA(icon), 4)
	return out.Bytes(), err
}

// readICO finds an icon's largest picture.
func (h *header) readICO(r *io.SectionReader) error {
	start, err := readAt(r, 0, icoHeaderSize)
	if err != nil {
		return err
	}
	directory, err := readAt(r, icoHeaderSize, icoEntrySize*int64(start[4]))
	if err != nil {
		return err
	}
	// Taking one from a width turns the 0 that stands for 256 into the largest.
	largest := slices.MaxFunc(slices.Collect(slices.Chunk(directory, icoEntrySize)), func(a, b []byte) int { return int(a[0]-1) - int(b[0]-1) })
	h.wrapped = io.NewSectionReader(r, int64(binary.LittleEndian.Uint32(largest[12:])), int64(binary.LittleEndian.Uint32(largest[8:])))
	if err := h.readPNG(h.wrapped); err != nil {
		return fmt.Errorf("its largest icon must be a PNG: %w", err)
	}
	return nil
}

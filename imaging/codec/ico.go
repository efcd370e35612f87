package codec

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"image"
	"io"
	"slices"

	"github.com/gemdeck/gemdeck/imaging/internal/pixel"
)

// MaxIconSide is the largest picture that an ICO file holds.
const MaxIconSide = 256

const icoHeaderSize, icoEntrySize = 6, 16

// EncodeICO writes one icon file that holds each of these square pictures.
func EncodeICO(w io.Writer, icons ...image.Image) error {
	const typeIcon = 1
	le := binary.LittleEndian
	directory := le.AppendUint16([]byte{0, 0, typeIcon, 0}, uint16(len(icons)))
	var pictures []byte
	for _, icon := range icons {
		side := icon.Bounds().Dx()
		if side > MaxIconSide || side != icon.Bounds().Dy() {
			return fmt.Errorf("an icon is a square of up to %d pixels, not %v", MaxIconSide, icon.Bounds().Size())
		}
		data, err := iconPNG(icon)
		if err != nil {
			return err
		}
		directory = append(directory, byte(side), byte(side), 0, 0, 1, 0, 32, 0) // 256 is written as 0; one plane of 32 bits
		directory = le.AppendUint32(directory, uint32(len(data)))
		directory = le.AppendUint32(directory, uint32(icoHeaderSize+icoEntrySize*len(icons)+len(pictures)))
		pictures = append(pictures, data...)
	}
	_, err := w.Write(append(directory, pictures...))
	return err
}

// iconPNG always has an alpha channel, without which Windows and some bundlers reject the icon.
func iconPNG(icon image.Image) ([]byte, error) {
	var out bytes.Buffer
	err := writePNG(&out, pixel.ToNRGBA(icon), 4)
	return out.Bytes(), err
}

// readICO finds an icon's largest picture.
func (h *Header) readICO(r *io.SectionReader) error {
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

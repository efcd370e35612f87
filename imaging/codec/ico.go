package codec

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"image"
	"io"
	"slices"

	"github.com/sergeymakinen/go-ico"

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

// An icoFile is read for its largest picture.
type icoFile struct {
	png    wrappedPNG
	bitmap *io.SectionReader // if that is no PNG
	icons  int
}

func (f *icoFile) readHeader(h *Header) error {
	start, err := readAt(h.file, 0, icoHeaderSize)
	if err != nil {
		return err
	}
	f.icons = int(start[4])
	directory, err := readAt(h.file, icoHeaderSize, icoEntrySize*int64(f.icons))
	if err != nil {
		return err
	}
	// Taking one from a width turns the 0 that stands for 256 into the largest. Depth breaks a tie.
	largest := slices.MaxFunc(slices.Collect(slices.Chunk(directory, icoEntrySize)), func(a, b []byte) int {
		return cmp.Or(cmp.Compare(a[0]-1, b[0]-1), cmp.Compare(a[6], b[6]))
	})
	size, offset := int64(binary.LittleEndian.Uint32(largest[8:])), int64(binary.LittleEndian.Uint32(largest[12:]))
	if offset+size > h.file.Size() {
		return errTruncated
	}
	icon := io.NewSectionReader(h.file, offset, size)
	if hasAt(icon, 0, pngSignature) {
		return f.png.readHeader(h, icon)
	}
	info := readBMPInfo(icon, 0)
	f.bitmap, h.Width, h.Height = icon, int(info.Width), int(max(info.Height, -info.Height)/2) // a mask is the other half
	h.Memory = 2*size + 12*h.pixels()
	return nil
}

// decode hands the library an icon of the one picture, since it would choose depth over size.
func (f *icoFile) decode(_ context.Context, h *Header) (image.Image, error) {
	if f.bitmap == nil {
		return decodePNG(f.png.file)
	}
	bitmap, err := readAt(f.bitmap, 0, f.bitmap.Size())
	if err != nil {
		return nil, err
	}
	if info := readBMPInfo(f.bitmap, 0); info.Bits == 32 && int64(info.Size)+4*h.pixels() <= int64(len(bitmap)) {
		if pixels := bitmap[info.Size:][:4*h.pixels()]; alphaUnused(pixels) { // the mask alone says what is clear
			makeOpaque(pixels)
		}
	}
	bitmap = append(bitmap, make([]byte, 4*ceilDiv(h.Width, 32)*h.Height)...) // some writers leave the mask short
	directory := slices.Concat([]byte{0, 0, 1, 0, 1, 0}, make([]byte, 8), littleEndian(uint32(len(bitmap))), littleEndian(icoHeaderSize+icoEntrySize))
	img, err := ico.Decode(bytes.NewReader(append(directory, bitmap...)))
	if feature, ok := errors.AsType[ico.UnsupportedError](err); ok {
		return nil, unsupported("an ICO with a rare feature (" + string(feature) + ")")
	}
	return img, err
}

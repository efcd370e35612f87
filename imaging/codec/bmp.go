package codec

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"image"
	"io"
	"math/bits"

	"github.com/sergeymakinen/go-bmp"
)

const (
	bmpFileHeaderSize = 14
	bmpInfoSize       = 40 // the plainest header; later ones add to it
)

// The ways that a BMP stores pixels.
const (
	bmpPlain = iota
	bmpRLE8
	bmpRLE4
	bmpBitFields
)

// bmpInfo is the Windows header, as far as its fifth version is read here.
type bmpInfo struct {
	Size                   uint32
	Width, Height          int32
	Planes, Bits           uint16
	Compression, DataSize  uint32
	DotsPerMetre           [2]uint32
	Colors, _              uint32
	Masks                  [3]uint32
	AlphaMask              uint32
	ColorSpace             [4]byte
	_                      [52]byte
	ProfileAt, ProfileSize uint32
}

func readBMPInfo(r *io.SectionReader, offset int64) (info bmpInfo) {
	data := make([]byte, binary.Size(info))
	_, _ = r.ReadAt(data, offset) // a short header, or file, leaves zeros
	_, _ = binary.Decode(data, binary.LittleEndian, &info)
	return info
}

// A bmpFile gives the decoder the one spelling of a header that it accepts,
// of the many that programs write.
type bmpFile struct {
	info     bmpInfo
	plain    *io.SectionReader
	hasAlpha bool
}

func (f *bmpFile) readHeader(h *Header) error {
	start, err := readAt(h.file, 0, bmpFileHeaderSize+bmpInfoSize)
	if err != nil {
		return err
	}
	f.info = readBMPInfo(h.file, bmpFileHeaderSize)
	info := f.info
	if err := f.checkKind(); err != nil {
		return err
	}
	h.Width, h.Height = int(info.Width), int(max(info.Height, -info.Height))
	h.Memory = 6 * h.pixels()
	if info.Size >= 124 && string(info.ColorSpace[:]) == "DEBM" {
		h.profile = span{offset: bmpFileHeaderSize + int64(info.ProfileAt), size: int64(info.ProfileSize)}.read(h.file)
	}

	var table []byte // of colours or masks
	info.Size = bmpInfoSize
	switch {
	case info.Bits <= 8:
		info.Colors = min(cmp.Or(info.Colors, 256), 1<<info.Bits)
		if table, err = readAt(h.file, bmpFileHeaderSize+int64(f.info.Size), 4*int64(info.Colors)); err != nil {
			return err
		}
	case info.Bits == 16 && info.Compression == bmpBitFields:
		table, _ = binary.Append(nil, binary.LittleEndian, info.Masks)
	default:
		info.Compression = bmpPlain
	}
	if info.Compression == bmpRLE8 || info.Compression == bmpRLE4 {
		// Writers pad each row and end the last one too, which the decoder takes for overflow.
		info.Width, info.Height = info.Width+8, info.Height+1
	}
	pixelsAt := int64(binary.LittleEndian.Uint32(start[10:]))
	if pixelsAt > h.file.Size() {
		return errTruncated
	}
	header, _ := binary.Append(nil, binary.LittleEndian, info)
	f.plain = replaced(h.file, 0, pixelsAt, []byte("BM\x00\x00\x00\x00\x00\x00\x00\x00"),
		littleEndian(uint32(bmpFileHeaderSize+bmpInfoSize+len(table))), header[:bmpInfoSize], table)
	return nil
}

func (f *bmpFile) checkKind() error {
	info := f.info
	if info.Size < 56 || info.Compression != bmpBitFields {
		info.AlphaMask = 0
	}
	// Windows calls a plain pixel's fourth byte unused, but ffmpeg and ImageMagick write and read alpha there.
	f.hasAlpha = info.Bits == 32 && (info.AlphaMask != 0 || info.Compression == bmpPlain)
	switch {
	case info.Size < bmpInfoSize || info.Size == 64:
		return unsupported("an OS/2 BMP")
	case info.Compression > bmpBitFields || info.Bits > 32:
		return unsupported(fmt.Sprintf("a BMP of %d bits with compression method %d", info.Bits, info.Compression))
	case info.Compression != bmpBitFields,
		info.Bits >= 24 && info.Masks == [3]uint32{0xff0000, 0xff00, 0xff} && info.AlphaMask&0xffffff == 0,
		info.Bits == 16 && info.AlphaMask == 0 && (info.Masks == [3]uint32{0xf800, 0x7e0, 0x1f} || info.Masks == [3]uint32{0x7c00, 0x3e0, 0x1f}):
		return nil
	}
	return unsupported("a BMP with unusual bit fields")
}

func (f *bmpFile) decode(_ context.Context, h *Header) (image.Image, error) {
	img, err := bmp.Decode(buffered(f.plain))
	switch img := img.(type) {
	case *image.Paletted:
		return img.SubImage(image.Rect(0, img.Rect.Dy()-h.Height, h.Width, img.Rect.Dy())), nil
	case *image.NRGBA:
		if !f.hasAlpha || alphaUnused(img.Pix) {
			makeOpaque(img.Pix)
		}
	case *image.RGBA:
		if f.info.Bits == 16 {
			f.fillLowBits(img.Pix)
		}
	}
	return img, err
}

// fillLowBits stretches channels of five or six bits over the whole byte, or white would be grey.
func (f *bmpFile) fillLowBits(p []byte) {
	greenBits := 5
	if f.info.Compression == bmpBitFields {
		greenBits = bits.OnesCount32(f.info.Masks[1])
	}
	for ; len(p) >= 4; p = p[4:] {
		p[0], p[1], p[2] = p[0]|p[0]>>5, p[1]|p[1]>>greenBits, p[2]|p[2]>>5
	}
}

// alphaUnused reports whether every fourth byte is 0, as programs that know no transparency leave it.
func alphaUnused(p []byte) bool {
	for i := 3; i < len(p); i += 4 {
		if p[i] != 0 {
			return false
		}
	}
	return true
}

func makeOpaque(p []byte) {
	for i := 3; i < len(p); i += 4 {
		p[i] = 255
	}
}

package codec

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"image"
	"slices"

	"github.com/gen2brain/heic"
	"go4.org/media/heif"

	"github.com/gemdeck/gemdeck/imaging/internal/pixel"
)

// wasmBytes is about what a WebAssembly codec takes before it has seen a picture.
const wasmBytes = 16 << 20

// decoderBytes counts the decoder's several copies of the planes, and those that its memory leaves behind as it grows.
func (l hevcLayout) decoderBytes() int64 {
	return wasmBytes + int64(18+2*l.chroma)*int64(l.stride())*int64(l.size.Y)
}

// stride is the bytes in a row of each plane, as libheif lays them out.
func (l hevcLayout) stride() int {
	const minWidth, alignment = 64, 16
	return ceilDiv(max(l.size.X+l.size.X%2, minWidth)*ceilDiv(l.depth, 8), alignment) * alignment
}

// decode returns one coded picture as three whole planes of 8 bits. It gives the
// library a file that makes two false claims, to steer it around its faults:
//
//   - That chroma is not subsampled. libheif doubles it in any case, and would then halve it again.
//   - That the picture is as wide as a row has bytes. The library copies the planes into a
//     buffer sized for unpadded 8-bit samples, which scrambles narrow and deeper pictures.
func (l hevcLayout) decode(config, data []byte, fullRange bool) (*image.YCbCr, error) {
	const chromaField = 16
	config = bytes.Clone(config)
	config[chromaField] |= chroma444
	if heic.Dynamic() == nil {
		return l.decodeNatively(config, data)
	}
	planes, err := decodeItem(config, data, image.Pt(l.stride(), l.size.Y))
	if err != nil {
		return nil, err
	}
	planes.Rect.Max = l.size
	// It frees the buffer before returning it, and its allocator writes over the start. The row below stands in.
	if overwritten := 24; l.size.Y > 1 {
		copy(planes.Y[:overwritten], planes.Y[planes.YStride:])
	}
	if l.depth > 8 {
		l.narrow(planes.Y, fullRange)
		l.narrow(planes.Cb, false)
		l.narrow(planes.Cr, false)
	}
	if l.chroma == chroma420 {
		l.repairBorder(planes.Cb)
		l.repairBorder(planes.Cr)
	}
	return planes, nil
}

func decodeItem(config, data []byte, size image.Point) (*image.YCbCr, error) {
	file, err := heif.EncodeImage("heic", "hvc1", []heif.Property{
		{Box: newBox("hvcC", config), Essential: true},
		heif.SpatialExtents(uint32(size.X), uint32(size.Y)),
	}, data)
	if err != nil {
		return nil, err
	}
	img, err := heic.Decode(bytes.NewReader(file))
	planes, ok := img.(*image.YCbCr)
	if !ok {
		return nil, cmp.Or(err, heic.ErrDecode)
	}
	return planes, nil
}

// decodeNatively is for a build without the nodynamic tag, in which the library
// uses the system's libheif if there is one. That has none of those faults.
func (l hevcLayout) decodeNatively(config, data []byte) (*image.YCbCr, error) {
	if l.depth > 8 { // whether it comes back at 8 bits depends on the version
		return nil, &UnsupportedError{Kind: "a HEIC of over 8 bits, in a build without -tags nodynamic", Command: "heif-convert INPUT out.png"}
	}
	planes, err := decodeItem(config, data, l.size)
	if err != nil {
		return nil, err
	}
	whole := image.NewYCbCr(planes.Rect, image.YCbCrSubsampleRatio444)
	for y := range l.size.Y {
		for x := range l.size.X {
			c, i := planes.YCbCrAt(x, y), whole.YOffset(x, y)
			whole.Y[i], whole.Cb[i], whole.Cr[i] = c.Y, c.Cb, c.Cr
		}
	}
	return whole, nil
}

// narrow turns each row's 16-bit samples into bytes, in place. Only full-range
// luma reaches its type's top; other samples are multiples of their 8-bit values.
func (l hevcLayout) narrow(plane []byte, fullRange bool) {
	scale := uint32(1) << (24 - l.depth)
	if fullRange {
		scale = 255 << 16 / (1<<l.depth - 1)
	}
	for row := range slices.Chunk(plane, l.stride()) {
		for x := range l.size.X {
			row[x] = byte(min((uint32(binary.LittleEndian.Uint16(row[2*x:]))*scale+1<<15)>>16, 255))
		}
	}
}

// repairBorder works out a doubled plane's outermost samples from the two beside
// each, which were interpolated from it. libheif 1.18 takes them from the wrong place.
func (l hevcLayout) repairBorder(plane []byte) {
	width, height, stride := l.size.X, l.size.Y, l.stride()
	repair := func(at, inward int) {
		plane[at] = pixel.Clamp((3*int32(plane[at+inward]) - int32(plane[at+2*inward]) + 1) / 2)
	}
	if min(width, height) < 3 {
		return
	}
	for y := range height {
		if repair(y*stride, 1); width%2 == 0 {
			repair(y*stride+width-1, -1)
		}
	}
	for x := range width {
		if repair(x, stride); height%2 == 0 {
			repair((height-1)*stride+x, -stride)
		}
	}
}

func newBox(kind string, parts ...[]byte) []byte {
	payload := slices.Concat(parts...)
	return slices.Concat(bigEndian(uint32(8+len(payload))), []byte(kind), payload)
}

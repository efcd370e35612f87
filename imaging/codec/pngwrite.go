package codec

import (
	"bytes"
	"encoding/binary"
	"hash/adler32"
	"hash/crc32"
	"image"
	"io"
	"sync"

	"github.com/klauspost/compress/flate"

	"github.com/gemdeck/gemdeck/imaging/internal/pixel"
)

// stripBytes is about how much of a picture one core filters and compresses at a time.
const stripBytes = 384 << 10

func encodePNG(w io.Writer, img image.Image) error {
	if _, isJPEG := img.(*image.YCbCr); isJPEG {
		return writePNG(w, img, 3)
	}
	src := pixel.ToNRGBA(img)
	return writePNG(w, src, channelsOf(src))
}

// writePNG compresses strips of an NRGBA or YCbCr picture on all cores. Each
// ends on a byte boundary, so that they join into one deflate stream.
func writePNG(w io.Writer, img image.Image, channels int) error {
	size := img.Bounds().Size()
	rowBytes := size.X * channels
	stripRows := max(stripBytes/rowBytes, 8)
	strips := make([]pngStrip, (size.Y+stripRows-1)/stripRows)
	workers := sync.Pool{New: func() any { return newPNGWorker(img, channels) }}
	pixel.InParallel(len(strips), func(i int) {
		worker := workers.Get().(*pngWorker)
		defer workers.Put(worker)
		strips[i] = worker.compress(i*stripRows, min((i+1)*stripRows, size.Y))
	})

	colorType := [...]byte{1: 0, 3: 2, 4: 6}[channels]
	out := chunkWriter{w: w}
	out.write([]byte(pngSignature))
	out.chunk("IHDR", bigEndian(uint32(size.X)), bigEndian(uint32(size.Y)), []byte{8, colorType, 0, 0, 0})
	start, checksum := []byte(zlibHeader), uint32(1)
	for i, strip := range strips {
		checksum = joinAdler(checksum, strip.checksum, strip.size)
		var end []byte
		if i == len(strips)-1 {
			end = append([]byte(lastDeflateBlock), bigEndian(checksum)...)
		}
		out.chunk("IDAT", start, strip.deflated, end)
		start = nil
	}
	out.chunk("IEND")
	return out.err
}

const (
	zlibHeader       = "\x78\x01"
	lastDeflateBlock = "\x01\x00\x00\xff\xff" // stored, and empty
)

// channelsOf returns 4 for a picture with alpha, 1 for a grey one and otherwise 3.
func channelsOf(src *image.NRGBA) int {
	switch {
	case !pixel.Opaque(src):
		return 4
	case pixel.IsGrey(src):
		return 1
	}
	return 3
}

type pngStrip struct {
	deflated []byte
	checksum uint32 // Adler-32, before deflating
	size     int    // before deflating
}

// A pngWorker holds the buffers that one core reuses from strip to strip.
type pngWorker struct {
	read            func(pixels []byte, y int)
	row             []byte
	channels, width int
	raw, filtered   []byte
	deflated        bytes.Buffer
	compressors     map[int]*flate.Writer
}

func newPNGWorker(img image.Image, channels int) *pngWorker {
	return &pngWorker{
		read: pixel.RowReader(img), row: make([]byte, 4*img.Bounds().Dx()),
		channels: channels, width: img.Bounds().Dx(), compressors: map[int]*flate.Writer{},
	}
}

func (w *pngWorker) compress(top, bottom int) pngStrip {
	// Filters look left and up, so the rows have a margin of zeros and the row above comes first.
	rowBytes, rows := w.width*w.channels, bottom-top
	stride := w.channels + rowBytes
	if len(w.raw) < (rows+1)*stride {
		w.raw, w.filtered = make([]byte, (rows+1)*stride), make([]byte, rows*(1+rowBytes))
	}
	clear(w.raw[:stride])
	for y := max(top-1, 0); y < bottom; y++ {
		w.read(w.row, y)
		packRow(w.raw[(y-top+1)*stride+w.channels:][:rowBytes], w.row, w.channels)
	}
	raw, filtered := w.raw[:(rows+1)*stride], w.filtered[:rows*(1+rowBytes)]

	filter, level := chooseFilter(raw, stride, w.channels, filtered)
	for y := range rows {
		filter.apply(filtered[y*(1+rowBytes):][:1+rowBytes], raw[y*stride:][:stride], raw[(y+1)*stride:][:stride])
	}
	return pngStrip{bytes.Clone(w.deflate(filtered, level)), adler32.Checksum(filtered), len(filtered)}
}

// deflate returns a buffer that the next call reuses.
func (w *pngWorker) deflate(data []byte, level int) []byte {
	if w.compressors[level] == nil {
		w.compressors[level], _ = flate.NewWriter(nil, level) // fails only for an unknown level
	}
	compressor := w.compressors[level]
	w.deflated.Reset()
	compressor.Reset(&w.deflated)
	_, _ = compressor.Write(data) // a bytes.Buffer cannot fail
	_ = compressor.Flush()
	return w.deflated.Bytes()
}

func packRow(dst, pixels []byte, channels int) {
	switch channels {
	case 1:
		for x := range dst {
			dst[x] = pixels[4*x]
		}
	case 3:
		for ; len(dst) >= 8 && len(pixels) >= 8; dst, pixels = dst[6:], pixels[8:] {
			two := binary.LittleEndian.Uint64(pixels)
			binary.LittleEndian.PutUint64(dst, two&0xffffff|two>>32<<24)
		}
		for ; len(dst) > 0; dst, pixels = dst[3:], pixels[4:] {
			copy(dst[:3], pixels)
		}
	default:
		copy(dst, pixels)
	}
}

// joinAdler returns the Adler-32 of two pieces from those of each, and the second's size.
func joinAdler(first, second uint32, size int) uint32 {
	const modulus = 65521
	carried := uint64(first&0xffff) + modulus - 1
	low := (carried + uint64(second&0xffff)) % modulus
	high := (uint64(first>>16) + uint64(second>>16) + carried*uint64(size)) % modulus
	return uint32(high<<16 | low)
}

// A chunkWriter writes PNG chunks and keeps the first error.
type chunkWriter struct {
	w   io.Writer
	err error
}

func (c *chunkWriter) write(data []byte) {
	if c.err == nil && len(data) > 0 {
		_, c.err = c.w.Write(data)
	}
}

func (c *chunkWriter) chunk(kind string, parts ...[]byte) {
	size, checksum := 0, crc32.ChecksumIEEE([]byte(kind))
	for _, part := range parts {
		size, checksum = size+len(part), crc32.Update(checksum, crc32.IEEETable, part)
	}
	c.write(append(bigEndian(uint32(size)), kind...))
	for _, part := range parts {
		c.write(part)
	}
	c.write(bigEndian(checksum))
}

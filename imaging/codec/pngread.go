package codec

import (
	"bufio"
	"encoding/binary"
	"image"
	"image/png"
	"io"
	"sync"

	"github.com/klauspost/compress/flate"
)

// decodePNG splits the work between two cores. Inflating is most of it, so a
// faster library does that on one, while the standard decoder on the other is
// handed the same file with its pixels uncompressed.
func decodePNG(r *io.SectionReader) (image.Image, error) {
	var head, pixels []io.Reader
	head = append(head, io.NewSectionReader(r, 0, int64(len(pngSignature))))
	err := walkPNG(r, func(chunk span) bool {
		switch chunk.kind {
		case "IHDR", "PLTE", "tRNS":
			head = append(head, io.NewSectionReader(r, chunk.offset-8, chunk.size+12))
		case "IDAT":
			pixels = append(pixels, io.NewSectionReader(r, chunk.offset, chunk.size))
		}
		return len(head)+len(pixels) < maxPNGChunks
	})
	if err != nil {
		return nil, err
	}

	plain, feed := io.Pipe()
	var inflater sync.WaitGroup
	defer inflater.Wait()
	defer plain.Close()
	inflater.Go(func() { feed.CloseWithError(writeInflated(feed, io.MultiReader(pixels...))) })
	// The buffer takes each write whole, which frees the inflater to prepare the next.
	return png.Decode(bufio.NewReaderSize(io.MultiReader(append(head, plain)...), 2*inflateBatch))
}

const (
	maxPNGChunks = 1 << 20
	inflateBatch = 256 << 10
)

// writeInflated rewrites a zlib stream as IDAT chunks of stored blocks, and ends the file.
// The stream's checksum is passed on for the decoder to verify.
func writeInflated(w io.Writer, stream io.Reader) (err error) {
	defer recoverToError(&err)
	compressed := bufio.NewReaderSize(stream, 64<<10)
	if _, err := compressed.Discard(len(zlibHeader)); err != nil {
		return err
	}
	inflated := flate.NewReader(compressed)
	batch := bufio.NewWriterSize(w, inflateBatch)
	out := chunkWriter{w: batch}
	out.chunk("IDAT", []byte(zlibHeader))
	block := make([]byte, 32<<10)
	for out.err == nil {
		n, err := inflated.Read(block)
		out.chunk("IDAT", binary.LittleEndian.AppendUint32([]byte{0}, uint32(n)|^uint32(n)<<16), block[:n])
		if err == io.EOF {
			break
		}
		if err != nil {
			return err
		}
	}
	checksum, err := compressed.Peek(4)
	if err != nil {
		return err
	}
	out.chunk("IDAT", []byte(lastDeflateBlock), checksum)
	out.chunk("IEND")
	return batch.Flush()
}

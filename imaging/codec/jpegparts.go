package codec

import (
	"bufio"
	"errors"
	"image"
	"io"
	"runtime"
	"slices"

	"github.com/gemdeck/gemdeck/imaging/internal/pixel"
)

// decodeInParts decodes a JPEG with restart markers, as most cameras write, on
// all cores: from a marker at the start of a row, the rest is a picture of its own.
// It returns nil for any other file, and leaves damage to the ordinary decoder.
func (f *jpegFile) decodeInParts(h *Header) image.Image {
	const minPixels, markerCycle = 1 << 19, 8
	scan := fields(f.firstScan.read(h.file))
	if f.restartInterval == 0 || f.frame.marker == markerSOF2 || f.components != 3 || scan.next(1) != 3 || h.pixels() < minPixels {
		return nil
	}
	size := h.storedSize()
	across, down := ceilDiv(size.X, f.unit.X), ceilDiv(size.Y, f.unit.Y)
	rows := ceilDiv(down, 4*runtime.GOMAXPROCS(0)) // of units, in each part
	for rows < down && rows*across%(markerCycle*f.restartInterval) != 0 {
		rows++
	}
	if rows >= down {
		return nil
	}
	bounds := f.restartOffsets(h.file, rows*across/f.restartInterval)
	if len(bounds)-1 != ceilDiv(down, rows) {
		return nil
	}

	parts := make([]*image.YCbCr, len(bounds)-1)
	partHeight := rows * f.unit.Y
	pixel.InParallel(len(parts), func(i int) {
		out := splice{source: h.file}
		out.keep(0, f.frame.offset+1)
		out.add(bigEndian(uint32(min(partHeight, size.Y-i*partHeight)))[2:])
		out.keep(f.frame.offset+3, f.firstScan.end())
		out.keep(bounds[i], bounds[i+1]-2)
		out.add([]byte(jpegEnd))
		if img, err := decodeJPEG(out.file()); err == nil {
			parts[i], _ = img.(*image.YCbCr)
		}
	})
	if slices.Contains(parts, nil) {
		return nil
	}
	whole := image.NewYCbCr(image.Rectangle{Max: size}, parts[0].SubsampleRatio)
	pixel.InParallel(len(parts), func(i int) { pixel.PlacePlanes(whole, parts[i], image.Pt(0, i*partHeight)) })
	return whole
}

// restartOffsets returns where the scan starts, and the offsets after every nth
// restart marker and after the marker that ends the scan.
func (f *jpegFile) restartOffsets(r *io.SectionReader, n int) []int64 {
	offset := f.firstScan.end()
	offsets := []int64{offset}
	scan := buffered(io.NewSectionReader(r, offset, r.Size()-offset))
	for restarts := 0; ; {
		skipped, err := scan.ReadSlice(0xff)
		if offset += int64(len(skipped)); errors.Is(err, bufio.ErrBufferFull) {
			continue
		}
		next, err := scan.Peek(1)
		switch {
		case err != nil:
			return nil
		case next[0]&^7 == markerRST0:
			if restarts++; restarts%n == 0 {
				offsets = append(offsets, offset+1)
			}
		case next[0] != 0 && next[0] != 0xff:
			return append(offsets, offset+1)
		}
	}
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }

package codec

import (
	"io"
	"slices"
)

// Strip returns a view of the file with only what decides how the picture looks:
// pixels, colour space, orientation and density. Whatever follows the picture goes
// too, since phones keep further images and video there. It reports false if
// that cannot be done without encoding afresh.
func (h *Header) Strip() (bare *io.SectionReader, ok bool) {
	c, ok := h.content.(interface {
		strip(*Header, *splice) bool
	})
	if out := (splice{source: h.file}); ok && c.strip(h, &out) {
		return out.file(), true
	}
	return nil, false
}

func (f *jpegFile) strip(h *Header, out *splice) bool {
	out.keep(0, 2)
	var scanEnd int64 // of the segment before, if compressed pixels follow it
	err := walkJPEG(h.file, func(s segment) bool {
		start := s.start()
		if s.marker == markerEOI {
			start = s.offset - 2
		}
		if scanEnd > 0 {
			out.keep(scanEnd, start)
		}
		// JFIF and Adobe segments say what the channels mean. A longer JFIF one holds a thumbnail.
		switch {
		case s.marker < markerAPP0,
			(s.marker == markerAPP0 || s.marker == markerAdobe) && s.size <= 14,
			s.marker == markerAPP2 && hasAt(h.file, s.offset, iccPrefix):
			out.keep(start, s.end())
		case s.marker == markerAPP1 && h.turn != 0 && hasAt(h.file, s.offset, exifPrefix):
			out.add(newSegment(markerAPP1, []byte(exifPrefix), orientationEXIF(h.turn)))
		}
		if scanEnd = 0; s.marker == markerSOS {
			scanEnd = s.end()
		}
		return true
	})
	return err == nil
}

// strip keeps an animation's first frame alone.
func (pngFile) strip(h *Header, out *splice) bool {
	out.keep(0, int64(len(pngSignature)))
	err := walkPNG(h.file, func(chunk span) bool {
		switch chunk.kind {
		case "IHDR", "PLTE", "tRNS", "IDAT", "IEND", "iCCP", "cICP", "sRGB", "gAMA", "cHRM", "pHYs":
			out.keep(chunk.offset-8, chunk.end()+4)
		case "eXIf":
			if h.turn != 0 {
				out.add(newPNGChunk("eXIf", orientationEXIF(h.turn)))
			}
		}
		return true
	})
	return err == nil
}

func (f *webpFile) strip(h *Header, out *splice) bool {
	var exif []byte
	if h.turn != 0 {
		exif = orientationEXIF(h.turn)
	}
	return !h.Animated && rewriteWebP(h, out, exif, nil) == nil
}

// strip keeps every frame.
func (gifFile) strip(h *Header, out *splice) bool {
	err := walkGIF(h.file, func(block span) bool {
		if out.size == 0 {
			out.keep(0, block.offset)
		}
		if block.kind == gifFrame || block.kind == gifControl || block.kind == gifApplication && hasAt(h.file, block.offset+3, "NETSCAPE2.0") {
			out.keep(block.offset, block.end())
		}
		return true
	})
	out.add([]byte(";"))
	return err == nil
}

// strip passes a file that holds only pictures. Taking items out would move all that follows them.
func (f *heifFile) strip(h *Header, out *splice) bool {
	out.keep(0, h.file.Size())
	return !f.extras && !slices.ContainsFunc(f.items, func(it *heifItem) bool {
		return !slices.Contains([]string{"av01", "hvc1", "grid", "tmap"}, it.ItemType) || named(it.properties, "udes") != nil
	})
}

package codec

import (
	"context"
	"errors"
	"fmt"
	"image"
	"io"

	"github.com/hhrutter/tiff"
)

const (
	cameraRaw = "a camera RAW file"
	maxPages  = 10_000
)

// Values of tags.
const (
	subfileReduced = 1
	subfileMask    = 4

	compressionFaxRLE  = 2
	compressionFax3    = 3
	compressionFax4    = 4
	compressionOldJPEG = 6
	compressionJPEG    = 7

	photometricBlackIsZero = 1
	photometricRGB         = 2
	photometricPalette     = 3
	photometricCMYK        = 5
	photometricYCbCr       = 6
)

type tiffFile struct {
	first directory
	pages []tiffPage
}

// A tiffPage says where its directory starts, and where that names the next.
type tiffPage struct{ offset, link int64 }

func (f *tiffFile) readHeader(h *Header) error {
	d := firstDirectory(h.file)
	if f.first = d; len(d.entries) == 0 {
		return errTruncated
	}
	if d.has(tagDNGVersion) || d.has(tagSubDirectories) && d.number(tagSubfileType)&subfileReduced != 0 {
		return unsupported(cameraRaw) // whose first picture is a thumbnail
	}
	if kind := unreadTIFFKind(d); kind != "" {
		return unsupported(kind)
	}
	if err := f.listPages(); err != nil {
		return err
	}
	h.Pages, h.turn, h.profile = len(f.pages), d.turn(), d.bytes(tagProfile)
	err := h.readConfig(fromStart(h.file), tiff.DecodeConfig)
	h.Memory = h.file.Size() + 12*h.pixels() // one strip may be the whole picture, in a buffer that grows
	if bits := d.number(tagBitsPerSample); bits > 8 {
		h.depth, h.Memory = bits, 2*h.Memory
	}
	return f.nameFeature(err)
}

func (f *tiffFile) listPages() error {
	seen, entries := map[int64]bool{0: true}, 0
	for d := f.first; !seen[d.offset]; d = d.at(d.next) {
		if len(d.entries) == 0 {
			return errTruncated
		}
		if seen[d.offset], entries = true, entries+len(d.entries); len(seen) > maxPages || entries > 100*maxPages {
			return unsupported(fmt.Sprintf("a TIFF of %d pages or more", maxPages))
		}
		if f.pages == nil || d.number(tagSubfileType)&(subfileReduced|subfileMask) == 0 {
			f.pages = append(f.pages, tiffPage{d.offset, d.linkOffset()})
		}
	}
	return nil
}

// unreadTIFFKind names what the decoder would refuse obscurely, or misread.
func unreadTIFFKind(d directory) string {
	compression, photometric, bits := d.number(tagCompression), d.number(tagPhotometric), d.number(tagBitsPerSample)
	channels := map[int]int{0: 1, photometricBlackIsZero: 1, photometricRGB: 3, photometricPalette: 1, photometricCMYK: 4, photometricYCbCr: 3}[photometric]
	extra := max(d.number(tagSamplesPerPixel), 1) - channels
	if name, ok := map[int]string{34661: "JBIG", 34712: "JPEG 2000", 34925: "LZMA", 50000: "Zstandard", 50001: "WebP"}[compression]; ok {
		return "a TIFF with " + name + " compression"
	}
	switch {
	case photometric >= 8 && photometric <= 10:
		return "a TIFF in Lab colour"
	case channels == 0:
		return fmt.Sprintf("a TIFF in colour model %d", photometric)
	case d.number(tagSampleFormat) > 1:
		return "a TIFF of floating-point or signed values"
	case bits > 1 && bits != 8 && (bits != 16 || photometric == photometricPalette || photometric == photometricCMYK):
		return fmt.Sprintf("a %d-bit TIFF", bits)
	case d.number(tagPlanar) == 2 && channels+extra > 1:
		return "a planar TIFF"
	case extra > 1 || extra == 1 && (photometric != photometricRGB || d.has(tagExtraSamples) && d.number(tagExtraSamples) == 0):
		return "a TIFF with an extra channel, such as grey or CMYK with alpha"
	case channels+extra > 3 && (compression == compressionJPEG || compression == compressionOldJPEG):
		return "a TIFF with JPEG compression of CMYK or alpha"
	case d.number(tagFillOrder) == 2 && !isFax(d):
		return "a TIFF with reversed bit order"
	}
	return ""
}

func isFax(d directory) bool {
	compression := d.number(tagCompression)
	return compression >= compressionFaxRLE && compression <= compressionFax4
}

func (f *tiffFile) decode(_ context.Context, h *Header) (image.Image, error) {
	img, err := tiff.Decode(fromStart(h.file))
	// A fax's "white" runs are zeros, and so black here. The decoder takes them at their name.
	if grey, ok := img.(*image.Gray); ok && isFax(f.first) && f.first.number(tagPhotometric) == photometricBlackIsZero {
		for i, v := range grey.Pix {
			grey.Pix[i] = ^v
		}
	}
	return img, f.nameFeature(err)
}

func (f *tiffFile) nameFeature(err error) error {
	if feature, ok := errors.AsType[tiff.UnsupportedError](err); ok {
		return unsupported("a TIFF with a rare feature (" + string(feature) + ")")
	}
	if err != nil && f.first.number(tagCompression) == compressionFax3 { // the decoder wants an end that most writers omit
		return unsupported("a Group 3 fax TIFF")
	}
	return err
}

func (f *tiffFile) page(h *Header, n int) *io.SectionReader {
	alone := h.file
	if page := f.pages[n]; page.link+4 <= alone.Size() {
		alone = replaced(alone, page.link, 4, f.first.longBytes(0))
	}
	return replaced(alone, 4, 4, f.first.longBytes(f.pages[n].offset))
}

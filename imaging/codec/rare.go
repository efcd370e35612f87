package codec

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"

	"github.com/gabriel-vasile/mimetype"
)

// refusalOf says what a file holds that starts like no format that is read.
func refusalOf(start []byte) error {
	const formats = "a JPEG, PNG, WebP, GIF, AVIF, HEIC, TIFF, BMP, ICO or SVG picture"
	if name := rareKind(start); name != "" {
		return unsupported(name)
	}
	switch kind := mimetype.Detect(start); {
	case kind.Is("application/octet-stream"), kind.Is(ICO.MIME()): // much else starts like a cursor
		return fmt.Errorf("it is not %s; if it is a rarer kind, convert it first: magick INPUT out.png", formats)
	case strings.HasPrefix(kind.String(), "image/"):
		return unsupported(fmt.Sprintf("a %s picture (%s)", strings.ToUpper(strings.TrimPrefix(kind.Extension(), ".")), kind))
	case kind.Is("application/gzip"):
		return &UnsupportedError{Kind: "compressed with gzip, as an SVGZ is", Command: "gzip -dc < INPUT > out.svg"}
	default:
		return fmt.Errorf("it holds %s, not %s", kind, formats)
	}
}

// rareKind names the pictures that the MIME library does not know, or returns "".
func rareKind(start []byte) string {
	for magic, name := range map[string]string{"DDS |": "a DDS texture", "qoif": "a QOI picture", "v/1\x01": "an OpenEXR picture", "\x01\xda": "an SGI picture"} {
		if bytes.HasPrefix(start, []byte(magic)) {
			return name
		}
	}
	const tgaHeader = 18
	among := func(at int, values string) bool { return strings.IndexByte(values, start[at]) >= 0 }
	switch {
	case regexp.MustCompile(`^P[1-7Ff]\s+(#|\d|WIDTH)`).Match(start):
		return "a Netpbm picture (PBM, PGM, PPM or PAM)"
	case len(start) < tgaHeader:
	case start[0] == 10 && start[1] <= 5 && start[2] <= 1 && among(3, "\x01\x02\x04\x08"): // its version, coding and depth
		return "a PCX picture"
	case start[1] <= 1 && among(2, "\x01\x02\x03\x09\x0a\x0b") && among(16, "\x08\x0f\x10\x18\x20") && start[17] < 0x40: // it has no signature
		return "a TGA picture"
	}
	return ""
}

// Package codec reads and writes picture formats. Only package imaging may
// import it, so that no picture is decoded or encoded around its memory gate.
package codec

import (
	"fmt"
	"strings"
)

// Format is a picture file format.
type Format string

// The formats.
const (
	JPEG Format = "jpeg"
	PNG  Format = "png"
	WebP Format = "webp"
	GIF  Format = "gif"
	AVIF Format = "avif"
	HEIC Format = "heic"
	TIFF Format = "tiff"
	BMP  Format = "bmp"
	ICO  Format = "ico"
	SVG  Format = "svg"
)

// FormatOf returns the format that a file name, an extension or a format's
// name stands for, in any letter case.
func FormatOf(extOrName string) (Format, bool) {
	name := strings.ToLower(extOrName[strings.LastIndexByte(extOrName, '.')+1:])
	switch f := Format(name); f {
	case JPEG, PNG, WebP, GIF, AVIF, HEIC, TIFF, BMP, ICO, SVG:
		return f, true
	case "jpg", "jpe", "jfif":
		return JPEG, true
	case "heif":
		return HEIC, true
	case "tif":
		return TIFF, true
	}
	return "", false
}

// Ext returns the usual file extension, with its dot.
func (f Format) Ext() string {
	if f == JPEG {
		return ".jpg"
	}
	return "." + string(f)
}

// MIME returns the media type.
func (f Format) MIME() string {
	switch f {
	case ICO:
		return "image/x-icon"
	case SVG:
		return "image/svg+xml"
	}
	return "image/" + string(f)
}

// KeepsAlpha reports whether the format stores transparency. GIF does, but
// each of its pixels is either clear or solid.
func (f Format) KeepsAlpha() bool { return f != JPEG && f != BMP }

// Lossless reports whether [Encode] stores every colour exactly.
func (f Format) Lossless() bool { return f == PNG || f == TIFF || f == BMP || f == SVG }

// Writable returns nil if this computer can write the format, and otherwise
// says what is missing.
func (f Format) Writable() error {
	if known, _ := FormatOf(string(f)); known != f || f == "" {
		return fmt.Errorf("%q is not a picture format; use png, jpg, webp, avif, gif, tiff, bmp, ico, svg or heic", string(f))
	}
	if f == HEIC {
		return checkHEICEncoder()
	}
	return nil
}

// The largest picture that is read or made.
const (
	MaxPixels = 200_000_000
	MaxSide   = 65_500 // also the most that JPEG decoders accept
)

// CheckSize refuses a picture that is empty, or over [MaxPixels] or [MaxSide].
func CheckSize(width, height int) error {
	if width < 1 || height < 1 {
		return fmt.Errorf("a picture of %d×%d pixels is empty", width, height)
	}
	if width > MaxPixels/height {
		return sizeError(fmt.Sprintf("%d×%d pixels is over the limit of %d megapixels; use a smaller picture or size", width, height, MaxPixels/1_000_000))
	}
	if max(width, height) > MaxSide {
		return sizeError(fmt.Sprintf("%d×%d pixels is over the limit of %d a side; use a smaller picture or size", width, height, MaxSide))
	}
	return nil
}

// CheckSize refuses a picture that is too large for the format.
func (f Format) CheckSize(width, height int) error {
	const videoSide = 16_383 // formats made from video codecs stop here
	if (f == WebP || f == AVIF || f == HEIC) && max(width, height) > videoSide {
		return fmt.Errorf("%s holds at most %d pixels a side, not %d×%d; use PNG or JPEG", f, videoSide, width, height)
	}
	// These encoders take about 35 and 115 bytes a pixel, so each limit is about 2 GB.
	if most := map[Format]int{WebP: 52, AVIF: 20}[f]; most > 0 && width*height > most*1_000_000 {
		return fmt.Errorf("%s is written at up to %d megapixels, not %d×%d; use a smaller size, PNG or JPEG", f, most, width, height)
	}
	return CheckSize(width, height)
}

// Package imaging reads, changes and writes pictures: pixels in, pixels out.
//
// Start with [Gate.Reserve]. The [Room] that it gives decodes any file to an
// upright sRGB picture, and encodes the result. No function changes a picture that it is given, but a
// result may share memory with one. Errors name the cause and leave the
// file's name to the caller.
package imaging

import "github.com/gemdeck/gemdeck/imaging/codec"

// Format is a picture file format.
type Format = codec.Format

// The formats.
const (
	JPEG = codec.JPEG
	PNG  = codec.PNG
	WebP = codec.WebP
	GIF  = codec.GIF
	AVIF = codec.AVIF
	HEIC = codec.HEIC
	TIFF = codec.TIFF
	BMP  = codec.BMP
	ICO  = codec.ICO
	SVG  = codec.SVG
)

// The largest picture that is read or made, and the largest icon.
const (
	MaxPixels   = codec.MaxPixels
	MaxSide     = codec.MaxSide
	MaxIconSide = codec.MaxIconSide
)

// FormatOf returns the format that a file name, an extension or a format's
// name stands for, in any letter case.
func FormatOf(extOrName string) (Format, bool) { return codec.FormatOf(extOrName) }

// CheckSize refuses a picture that is empty, or over [MaxPixels] or [MaxSide].
func CheckSize(width, height int) error { return codec.CheckSize(width, height) }

package imaging

import (
	"image"
	"image/color"
	"math"

	ops "github.com/disintegration/imaging"

	"github.com/gemdeck/gemdeck/imaging/internal/pixel"
)

// Crop cuts out a rectangle, which must lie within the picture.
func Crop(img image.Image, part image.Rectangle) image.Image { return pixel.Crop(img, part) }

// RotatedSize returns the most that [Rotate] makes of a picture of this size, or why it cannot be turned.
func RotatedSize(source image.Point, degrees float64) (image.Point, error) {
	sin, cos := math.Sincos(degrees * math.Pi / 180)
	sin, cos = math.Abs(sin), math.Abs(cos)
	width, height := float64(source.X), float64(source.Y)
	// The library rounds each side up, by as much as two pixels.
	margin := 2.0
	if math.Mod(degrees, 90) == 0 {
		margin = 0.5
	}
	size := image.Pt(int(width*cos+height*sin+margin), int(width*sin+height*cos+margin))
	return size, CheckSize(size.X, size.Y)
}

// Rotate turns a picture clockwise. Unless by quarter turns, the canvas grows
// to hold it and the corners are clear.
func Rotate(img image.Image, degrees float64) image.Image {
	if math.Mod(degrees, 90) == 0 {
		return pixel.Turned(img, pixel.Clockwise(int(math.Mod(degrees, 360)/90)))
	}
	return ops.Rotate(pixel.ToNRGBA(img), -degrees, color.Transparent)
}

// Flip turns a picture upside down, as a reflection in water.
func Flip(img image.Image) image.Image { return pixel.Turned(img, pixel.MirrorY) }

// Flop mirrors a picture left to right.
func Flop(img image.Image) image.Image { return pixel.Turned(img, pixel.MirrorX) }

package imaging

import (
	"fmt"
	"image"
	"image/color"
	"math"

	ops "github.com/disintegration/imaging"
)

// Crop cuts out a rectangle, which must lie within the picture.
func Crop(img image.Image, left, top, width, height int) (image.Image, error) {
	size := img.Bounds().Size()
	if left < 0 || top < 0 || width < 1 || height < 1 || width > size.X-left || height > size.Y-top {
		return nil, fmt.Errorf("a crop of %d×%d at left %d, top %d does not lie within the %d×%d picture", width, height, left, top, size.X, size.Y)
	}
	return crop(img, image.Rect(left, top, left+width, top+height)), nil
}

func crop(img image.Image, part image.Rectangle) image.Image {
	if part.Size() == img.Bounds().Size() {
		return img
	}
	return toNRGBA(toNRGBA(img).SubImage(part))
}

// Rotate turns a picture clockwise. Unless by quarter turns, the canvas grows
// to hold it and the corners take the background colour.
func Rotate(img image.Image, degrees float64, background color.NRGBA) (image.Image, error) {
	sin, cos := math.Sincos(degrees * math.Pi / 180)
	sin, cos = math.Abs(sin), math.Abs(cos)
	width, height := float64(img.Bounds().Dx()), float64(img.Bounds().Dy())
	// The library rounds each side up, by as much as two pixels.
	margin := 2.0
	if math.Mod(degrees, 90) == 0 {
		margin = 0.5
	}
	if err := CheckSize(int(width*cos+height*sin+margin), int(width*sin+height*cos+margin)); err != nil {
		return nil, err
	}
	return ops.Rotate(toNRGBA(img), -degrees, background), nil
}

// Flip turns a picture upside down, as a reflection in water.
func Flip(img image.Image) image.Image { return ops.FlipV(toNRGBA(img)) }

// Flop mirrors a picture left to right.
func Flop(img image.Image) image.Image { return ops.FlipH(toNRGBA(img)) }

package imaging

import (
	"cmp"
	"fmt"
	"image"
	"image/gif"
	"image/jpeg"
	"image/png"
	"io"

	ops "github.com/disintegration/imaging"
	"github.com/gen2brain/webp"
	"golang.org/x/image/bmp"
	"golang.org/x/image/tiff"
)

// Encode writes a picture. Quality runs from 1 to 100, is ignored by lossless
// formats, and when 0 is the format's default.
func Encode(w io.Writer, img image.Image, f Format, quality int) error {
	switch f {
	case JPEG:
		return jpeg.Encode(w, onWhite(img), &jpeg.Options{Quality: cmp.Or(quality, 90)})
	case PNG:
		return png.Encode(w, toNRGBA(img))
	case WebP:
		return webp.Encode(w, ops.Clone(img), webp.Options{Quality: cmp.Or(quality, 85), Method: 2})
	case GIF:
		return gif.Encode(w, img, nil)
	case TIFF:
		return tiff.Encode(w, toNRGBA(img), &tiff.Options{Compression: tiff.Deflate})
	case BMP:
		return bmp.Encode(w, onWhite(img))
	}
	return fmt.Errorf("%s cannot be written", f)
}

package imaging

import (
	"cmp"
	"image"

	ops "github.com/disintegration/imaging"
)

// Cover scales a picture and crops its centre to exactly this size, which must pass [CheckSize].
func Cover(img image.Image, width, height int) image.Image {
	return ops.Fill(img, width, height, ops.Center, ops.Lanczos)
}

// Shrink scales a picture down, in proportion, until it fits. A maximum of 0 is no bound.
func Shrink(img image.Image, maxWidth, maxHeight int) image.Image {
	size := img.Bounds().Size()
	return ops.Fit(img, cmp.Or(maxWidth, size.X), cmp.Or(maxHeight, size.Y), ops.Lanczos)
}

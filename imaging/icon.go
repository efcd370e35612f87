package imaging

import (
	"fmt"
	"image"
	"io"
	"slices"

	"github.com/gemdeck/gemdeck/imaging/codec"
)

// IconSizes returns the sizes that an ICO of a picture gets unless others are
// asked for: the usual ones that are smaller, and its own, up to 256.
func IconSizes(img image.Image) []int {
	side := min(max(img.Bounds().Dx(), img.Bounds().Dy()), MaxIconSide)
	return append(slices.DeleteFunc([]int{16, 32, 48}, func(size int) bool { return size >= side }), side)
}

// Icon fits a picture in a square, with clear padding.
func Icon(img image.Image, side int) image.Image {
	return Scaling{Width: side, Height: side, Fit: FitContain}.Apply(img)
}

// EncodeICO writes one icon file that holds the picture at each size.
func (r *Room) EncodeICO(w io.Writer, img image.Image, sizes []int) error {
	if err := r.ensure(pixelBytes(img.Bounds().Size())); err != nil {
		return err
	}
	icons := make([]image.Image, len(sizes))
	for i, side := range sizes {
		if side < 1 || side > MaxIconSide {
			return fmt.Errorf("an ICO holds sizes from 1 to %d, not %d; use PNG for larger icons", MaxIconSide, side)
		}
		icons[i] = Icon(img, side)
	}
	return codec.EncodeICO(w, icons...)
}

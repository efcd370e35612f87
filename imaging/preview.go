package imaging

import (
	"image"
	"image/color"

	"github.com/gemdeck/gemdeck/imaging/internal/pixel"
)

// PreviewSide is the longest side of a preview, in pixels.
const PreviewSide = 512

const (
	previewBytes   = 100_000
	previewQuality = 80
	previewGap     = 4
)

// Preview returns one JPEG of at most 512 pixels a side and 100 KB: the
// picture, or a contact sheet of several. Transparency shows as a chequerboard.
func (r *Room) Preview(imgs ...image.Image) ([]byte, error) {
	columns := max(squareColumns(len(imgs)), 1)
	gap := min(previewGap, PreviewSide/columns/8)
	side := max(1, (PreviewSide+gap)/columns-gap)
	thumbs, sizes := make([]image.Image, len(imgs)), make([]image.Point, len(imgs))
	for i, img := range imgs {
		thumbs[i] = onChequerboard(Shrink(img, side, side))
		sizes[i] = thumbs[i].Bounds().Size()
	}
	size, corners := Layout{Direction: Grid, Gap: gap}.Arrange(sizes)
	sheet := BlankCanvas(size, color.NRGBA{})
	for i, thumb := range thumbs {
		sheet.paste(thumb, corners[i])
	}
	data, _, err := r.EncodeWithin(sheet.NRGBA, JPEG, previewQuality, previewBytes)
	return data, err
}

func onChequerboard(img image.Image) *image.NRGBA {
	return pixel.MapRows(pixel.ToNRGBA(img), func(y int, p []byte) {
		for x := 0; len(p) >= 4; x, p = x+1, p[4:] {
			grey := byte(0xdd - 0x33*((x/8+y/8)%2))
			p[0], p[1], p[2], p[3] = pixel.Mix(grey, p[0], p[3]), pixel.Mix(grey, p[1], p[3]), pixel.Mix(grey, p[2], p[3]), 255
		}
	})
}

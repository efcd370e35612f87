package imaging

import (
	"errors"
	"image"
	"image/draw"
	"math"
)

// PreviewSide is the longest side of a preview, in pixels.
const PreviewSide = 512

const (
	previewBytes = 100_000
	previewGap   = 4
)

// Preview returns one JPEG of at most 512 pixels a side and 100 KB: the
// picture, or a contact sheet of several. Transparency shows as a chequerboard.
func Preview(imgs ...image.Image) ([]byte, error) {
	if len(imgs) == 0 {
		return nil, errors.New("there is no picture to preview")
	}
	columns := int(math.Ceil(math.Sqrt(float64(len(imgs)))))
	gap := min(previewGap, PreviewSide/columns/8)
	side := max(1, (PreviewSide+gap)/columns-gap)
	thumbs := make([]*image.NRGBA, len(imgs))
	var cell image.Point
	for i, img := range imgs {
		thumbs[i] = onChequerboard(Shrink(img, side, side))
		cell = image.Pt(max(cell.X, thumbs[i].Rect.Dx()+gap), max(cell.Y, thumbs[i].Rect.Dy()+gap))
	}
	sheet := newNRGBA(image.Pt(columns*cell.X-gap, (len(imgs)+columns-1)/columns*cell.Y-gap))
	for i, thumb := range thumbs {
		draw.Draw(sheet, thumb.Rect.Add(image.Pt(i%columns*cell.X, i/columns*cell.Y)), thumb, image.Point{}, draw.Src)
	}
	for quality := 80; ; quality /= 2 {
		if data, err := encoded(sheet, JPEG, quality); err != nil || len(data) <= previewBytes {
			return data, err
		}
	}
}

func onChequerboard(img image.Image) *image.NRGBA {
	return mapRows(toNRGBA(img), func(y int, p []byte) {
		for x := 0; len(p) >= 4; x, p = x+1, p[4:] {
			grey := byte(0xdd - 0x33*((x/8+y/8)%2))
			p[0], p[1], p[2], p[3] = mix(grey, p[0], p[3]), mix(grey, p[1], p[3]), mix(grey, p[2], p[3]), 255
		}
	})
}

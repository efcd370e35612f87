package imaging

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"image"
	"image/color"
	"math/bits"
	"strings"

	"golang.org/x/image/colornames"
)

// ParseColor reads "transparent", a CSS colour name, or hex digits as rgb, rgba, rrggbb or rrggbbaa with or without a #.
func ParseColor(text string) (color.NRGBA, error) {
	name := strings.ToLower(strings.TrimSpace(text))
	if named, ok := colornames.Map[name]; ok || name == "transparent" {
		return color.NRGBA(named), nil
	}
	digits := strings.TrimPrefix(name, "#")
	if len(digits) <= 4 {
		var doubled []rune
		for _, digit := range digits {
			doubled = append(doubled, digit, digit)
		}
		digits = string(doubled)
	}
	channels, err := hex.DecodeString(digits)
	if err != nil || len(channels) < 3 || len(channels) > 4 {
		return color.NRGBA{}, fmt.Errorf("%q is not a colour; use #rrggbb, a name such as white, or transparent", text)
	}
	channels = append(channels, 255)
	return color.NRGBA{R: channels[0], G: channels[1], B: channels[2], A: channels[3]}, nil
}

// Hex spells a colour as #rrggbb.
func Hex(c color.NRGBA) string { return fmt.Sprintf("#%02x%02x%02x", c.R, c.G, c.B) }

// mapColors returns a copy in which convert has changed each colour.
// Photos repeat their colours, so recent answers are reused.
func mapColors(src *image.NRGBA, convert colorMap) *image.NRGBA {
	dst := newNRGBA(src.Rect.Size())
	cacheBits := min(bits.Len(uint(len(dst.Pix)>>7)), 17)
	inBands(dst.Rect.Dy(), func(top, bottom int) {
		cache := make([]struct{ from, to uint32 }, 1<<cacheBits)
		for y := top; y < bottom; y++ {
			for p, q := row(src, y), row(dst, y); len(p) >= 4; p, q = p[4:], q[4:] {
				from := binary.LittleEndian.Uint32(p) | 0xff<<24
				entry := &cache[from*0x9e3779b1>>(32-cacheBits)]
				if entry.from != from {
					r, g, b := convert(unit(p[0]), unit(p[1]), unit(p[2]))
					entry.from, entry.to = from, uint32(level(r))|uint32(level(g))<<8|uint32(level(b))<<16
				}
				binary.LittleEndian.PutUint32(q, entry.to|uint32(p[3])<<24)
			}
		}
	})
	return dst
}

// unit and level convert a channel between a byte and the range 0 to 1.
func unit(v byte) float64  { return float64(v) * (1.0 / 255) }
func level(v float64) byte { return clampByte(int32(v*255 + 0.5)) }

func luma(p []byte) byte {
	return byte((19595*uint32(p[0]) + 38470*uint32(p[1]) + 7471*uint32(p[2]) + 1<<15) >> 16)
}

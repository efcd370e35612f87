package pixel

import (
	"encoding/binary"
	"image"
	"math/bits"
)

// A ColorMap converts a colour whose channels run from 0 to 1.
type ColorMap func(r, g, b float64) (float64, float64, float64)

// MapColors returns a copy in which convert has changed each colour.
func MapColors(src *image.NRGBA, convert ColorMap) *image.NRGBA {
	return MapColorsInto(New(src.Rect.Size()), src, convert)
}

// MapColorsInto is [MapColors] into dst, which may be src. Photos repeat their
// colours, so recent answers are reused.
func MapColorsInto(dst, src *image.NRGBA, convert ColorMap) *image.NRGBA {
	cacheBits := min(bits.Len(uint(len(dst.Pix)>>7)), 17)
	InBands(dst.Rect.Dy(), func(top, bottom int) {
		cache := make([]struct{ from, to uint32 }, 1<<cacheBits)
		for y := top; y < bottom; y++ {
			for p, q := Row(src, y), Row(dst, y); len(p) >= 4; p, q = p[4:], q[4:] {
				from := binary.LittleEndian.Uint32(p) | 0xff<<24
				entry := &cache[from*0x9e3779b1>>(32-cacheBits)]
				if entry.from != from {
					r, g, b := convert(Unit(p[0]), Unit(p[1]), Unit(p[2]))
					entry.from, entry.to = from, uint32(Level(r))|uint32(Level(g))<<8|uint32(Level(b))<<16
				}
				binary.LittleEndian.PutUint32(q, entry.to|uint32(p[3])<<24)
			}
		}
	})
	return dst
}

// Unit converts a channel from a byte to the range 0 to 1.
func Unit(v byte) float64 { return float64(v) * (1.0 / 255) }

// Level converts a channel from the range 0 to 1 to a byte.
func Level(v float64) byte { return Clamp(int32(v*255 + 0.5)) }

// Mix goes from a to b as share goes from 0 to 255.
func Mix(a, b, share byte) byte {
	return byte((uint32(a)*uint32(255-share) + uint32(b)*uint32(share) + 127) / 255)
}

// Clamp limits a value to the range of a byte.
func Clamp(v int32) byte {
	if uint32(v) > 255 {
		return byte(^(v >> 31))
	}
	return byte(v)
}

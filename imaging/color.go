package imaging

import (
	"encoding/hex"
	"fmt"
	"image/color"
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

func luma(p []byte) byte {
	return byte((19595*uint32(p[0]) + 38470*uint32(p[1]) + 7471*uint32(p[2]) + 1<<15) >> 16)
}

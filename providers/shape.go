package providers

import (
	"image"
	"strconv"
	"strings"
)

// maxRatioTerm keeps a ratio within what a picture can have.
const maxRatioTerm = 1 << 16

// PlainRatio makes "16:9" of "16 : 9", "16x9" and "16/9", "1:1" of "square", and nothing of "auto".
func PlainRatio(ratio string) string {
	return strings.NewReplacer(" ", "", "square", "1:1", "x", ":", "×", ":", "/", ":", "auto", "").Replace(strings.ToLower(ratio))
}

// PlainSize makes "2K" of "2k" and "512" of "512px", and nothing of "auto".
func PlainSize(size string) string {
	return strings.NewReplacer(" ", "", "PX", "", "AUTO", "").Replace(strings.ToUpper(size))
}

// ParsePixels reads a size such as 1024x768.
func ParsePixels(size string) (image.Point, bool) {
	width, height, ok := parseRatio(size)
	return image.Pt(int(width), int(height)), ok && !strings.ContainsAny(size, ":/.")
}

// Ratio returns the value of an aspect ratio such as "16:9" or "1.91:1", or 0 if it is not one.
func Ratio(ratio string) float64 {
	width, height, ok := parseRatio(ratio)
	if !ok {
		return 0
	}
	return width / height
}

func parseRatio(ratio string) (width, height float64, ok bool) {
	across, down, _ := strings.Cut(PlainRatio(ratio), ":")
	// A term that does not parse is 0 or infinite, and so out of range.
	width, _ = strconv.ParseFloat(across, 64)
	height, _ = strconv.ParseFloat(down, 64)
	return width, height, min(width, height) >= 0.1 && max(width, height) < maxRatioTerm
}

// SizeScale returns the length of an image size's sides relative to those of 1K, or 0 if it is not a size.
func SizeScale(size string) float64 {
	if size == "512" {
		return 0.5
	}
	digits, ok := strings.CutSuffix(size, "K")
	kilo, err := strconv.Atoi(digits)
	if !ok || err != nil {
		return 0
	}
	return float64(kilo)
}

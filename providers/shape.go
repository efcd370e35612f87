package providers

import (
	"fmt"
	"strconv"
	"strings"
)

// PlainRatio makes "16:9" of "16 : 9", "16x9" and "16/9".
func PlainRatio(ratio string) string {
	return strings.NewReplacer(" ", "", "x", ":", "/", ":").Replace(ratio)
}

// Ratio returns the value of an aspect ratio such as "16:9", or 0 if it is not one.
func Ratio(ratio string) float64 {
	width, height, ok := parseRatio(ratio)
	if !ok {
		return 0
	}
	return width / height
}

func parseRatio(ratio string) (width, height float64, ok bool) {
	var w, h uint16
	_, err := fmt.Sscanf(PlainRatio(ratio)+";", "%d:%d;", &w, &h)
	return float64(w), float64(h), err == nil && w > 0 && h > 0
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

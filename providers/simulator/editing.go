package simulator

import (
	"bytes"
	"image"
	"image/color"
	"slices"
)

const (
	minMaskPixels = 481 * 481
	maxMaskPixels = 2048 * 2048
)

func (o *order) inputAs(role string) (input, bool) {
	i := slices.IndexFunc(o.inputs, func(in input) bool { return in.Role == role })
	if i < 0 {
		return input{}, false
	}
	return o.inputs[i], true
}

// checkMask refuses a native mask outside its documented limits.
func (o *order) checkMask() *apiError {
	maskInput, masked := o.inputAs("MASK")
	baseInput, based := o.inputAs("BASE_IMAGE")
	switch {
	case !masked:
		return nil
	case !based:
		return invalid("A mask needs a base image.")
	case o.ImageSize != "", o.AspectRatio != "":
		return invalid("image_size and aspect_ratio cannot be set with a mask.")
	case maskInput.MIME != "image/png":
		return invalid("The mask must be a PNG.")
	}
	base, _, baseErr := image.Decode(bytes.NewReader(baseInput.Data))
	mask, _, maskErr := image.Decode(bytes.NewReader(maskInput.Data))
	if baseErr != nil || maskErr != nil {
		return nil // uploaded, or in a format that the simulator does not read
	}
	size := base.Bounds().Size()
	switch pixels := size.X * size.Y; {
	case size != mask.Bounds().Size():
		return invalid("The mask must have the size of the base image.")
	case pixels < minMaskPixels || pixels > maxMaskPixels:
		return invalid("The base image has %d pixels, but must have from %d to %d.", pixels, minMaskPixels, maxMaskPixels)
	case !isOpaque(base):
		return invalid("The base image must be opaque.")
	case !hasTwoColours(mask):
		return invalid("The mask must have no more than two colours.")
	}
	return nil
}

func isOpaque(img image.Image) bool {
	o, ok := img.(interface{ Opaque() bool })
	return !ok || o.Opaque()
}

func hasTwoColours(img image.Image) bool {
	var seen []color.Color
	for y := range img.Bounds().Dy() {
		for x := range img.Bounds().Dx() {
			if c := img.At(x, y); !slices.Contains(seen, c) {
				if seen = append(seen, c); len(seen) > 2 {
					return false
				}
			}
		}
	}
	return true
}

func (o *order) checkUpscale() *apiError {
	switch {
	case o.Task != "UPSCALE":
	case len(o.inputs) != 1, o.Prompt != "", o.AspectRatio != "":
		return invalid("UPSCALE takes one image, and neither text nor an aspect ratio.")
	case !slices.Contains([]string{"2K", "4K", "8K"}, o.ImageSize):
		return invalid("UPSCALE needs an image_size of 2K, 4K or 8K.")
	}
	return nil
}

// ownShape returns the size at 1K of an edit that keeps its input's exact proportions, or at full size for a native mask.
func (o *order) ownShape() (image.Point, bool) {
	source, masked := o.inputAs("BASE_IMAGE")
	if o.Task == "UPSCALE" {
		source = o.inputs[0]
	} else if !masked || o.AspectRatio != "" || o.ImageSize != "" {
		return image.Point{}, false
	}
	given, _, err := image.DecodeConfig(bytes.NewReader(source.Data))
	size := image.Pt(given.Width, given.Height)
	if err == nil && !masked {
		size = size.Mul(1024).Div(max(size.X, size.Y))
	}
	return image.Pt(max(size.X, 8), max(size.Y, 8)), err == nil
}

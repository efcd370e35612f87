package engine

import (
	"fmt"
	"image"
	"image/color"
	"slices"
	"strings"

	"github.com/gemdeck/gemdeck/imaging"
)

// A keyColor is the flat background that a model without transparency is asked to draw on.
type keyColor struct {
	name  string
	color color.NRGBA
	// rivals are words for subjects that would vanish with it.
	rivals string
}

// keyColorFor returns the first key that the prompt's subject is unlikely to share.
func keyColorFor(prompt string) keyColor {
	keys := []keyColor{
		{"green", color.NRGBA{G: 255, A: 255}, "green lime emerald mint neon leaf leaves plant tree grass cactus frog slime"},
		{"magenta", color.NRGBA{R: 255, B: 255, A: 255}, "magenta pink purple violet fuchsia"},
		{"blue", color.NRGBA{B: 255, A: 255}, "blue navy indigo sapphire"},
	}
	prompt = strings.ToLower(prompt)
	return keys[max(0, slices.IndexFunc(keys, func(key keyColor) bool {
		return !slices.ContainsFunc(strings.Fields(key.rivals), func(word string) bool { return strings.Contains(prompt, word) })
	}))]
}

func (k keyColor) instruction() string {
	return fmt.Sprintf("\n\nWhatever is said above about the background, show the subject alone on a flat, solid %[1]s (%[2]s) background "+
		"that reaches every edge, with no shadow, gradient, floor or chequerboard. Use no %[1]s in the subject, and reflect none onto it.",
		k.name, strings.ToUpper(imaging.Hex(k.color)))
}

// cutOut gives a model's picture its transparency. It was paid for, so one that cannot be cut out is kept whole.
func (c *paidCall) cutOut(img image.Image, key keyColor) image.Image {
	cut, flat := imaging.CutOut(img, key.color)
	if !flat || imaging.TransparentPercent(cut) == 100 {
		c.Warn("the model drew no subject on a flat background, so the picture is saved without transparency; ask for one isolated subject, or try make_transparent")
		return img
	}
	return cut
}

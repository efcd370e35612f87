package imagegen

import (
	"cmp"
	"context"
	"fmt"
	"image"
	"image/color"
	"io"
	"slices"
	"strings"

	"github.com/gemdeck/gemdeck/imaging"
	"github.com/gemdeck/gemdeck/providers"
)

const (
	// minCutOutPercent of clear pixels make a picture a subject on a clear ground, and not one with rounded corners.
	minCutOutPercent = 5
	// strayShare of a reference may have the key's hue without ruling it out.
	strayShare = 0.002
	// surveySide is enough to judge a picture's colours.
	surveySide = 256
)

// A keyColor is the flat background that a model without transparency is asked to draw on.
type keyColor struct {
	name  string
	color color.NRGBA
	// rivals are words for subjects that would vanish with it.
	rivals string
}

// keyColorFor returns the key that the subject is least likely to share, by the prompt's words and the references' colours.
func keyColorFor(prompt string, references []image.Image) keyColor {
	keys := []keyColor{
		{"green", color.NRGBA{G: 255, A: 255}, "green lime emerald mint neon leaf leaves plant tree grass cactus frog slime"},
		{"magenta", color.NRGBA{R: 255, B: 255, A: 255}, "magenta pink purple violet fuchsia"},
		{"blue", color.NRGBA{B: 255, A: 255}, "blue navy indigo sapphire"},
	}
	prompt = strings.ToLower(prompt)
	risks := make([]float64, len(keys))
	for i, key := range keys {
		if slices.ContainsFunc(strings.Fields(key.rivals), func(word string) bool { return strings.Contains(prompt, word) }) {
			risks[i] = 0.25 // as if a good part of a reference had it
		}
		for _, img := range references {
			risks[i] += max(0, imaging.HueShare(img, key.color)-strayShare)
		}
	}
	return keys[slices.Index(risks, slices.Min(risks))]
}

func (k keyColor) instruction() string {
	return fmt.Sprintf("\n\nWhatever is said above about the background, show the subject alone on a flat, solid %[1]s (%[2]s) background "+
		"that reaches every edge, with no shadow, gradient, floor or chequerboard. Use no %[1]s in the subject, and reflect none onto it.",
		k.name, strings.ToUpper(imaging.Hex(k.color)))
}

// planTransparency decides where the result's alpha comes from, and returns what the prompt must add for it.
// An edit in place and an enlargement keep the subject's transparency unasked.
func (o *Order) planTransparency(ctx context.Context, facts *providers.Model, parts []providers.Part, enlarging bool) (instruction string, err error) {
	transparent := o.asked.Transparent
	if o.edited >= 0 && !transparent && parts[o.edited].MIME == imaging.PNG.MIME() {
		sent := parts[o.edited].Data
		edited, err := o.survey(ctx, sent)
		if err != nil || edited == nil || imaging.Opaque(edited) {
			return "", err
		}
		format := cmp.Or(o.Finish.To.Format, imaging.PNG)
		if !o.Out.InPlace() && !enlarging || !format.KeepsAlpha() {
			o.Finish.LosesAlpha = true
			return "", nil
		}
		o.Finish.AlphaFrom, o.Finish.To.Format = sent, format
		transparent = !enlarging && imaging.TransparentPercent(edited) >= minCutOutPercent
	}
	if !transparent {
		return "", nil
	}
	key, err := o.chooseKey(ctx, parts)
	if o.Request.Transparent = facts.Can(providers.CanTransparent); o.Request.Transparent {
		return "", err
	}
	return key.instruction(), err
}

// chooseKey sets the colour that is removed from a reply which has no alpha of its own.
func (o *Order) chooseKey(ctx context.Context, parts []providers.Part, more ...image.Image) (keyColor, error) {
	references := more
	for _, part := range parts {
		img, err := o.survey(ctx, part.Data)
		if err != nil {
			return keyColor{}, err
		}
		if img != nil {
			references = append(references, img)
		}
	}
	key := keyColorFor(o.asked.Prompt, references)
	o.Finish.Key = &key.color
	return key, nil
}

// survey returns a small copy of a picture, or nil for one that only the service can read.
func (m Maker) survey(ctx context.Context, file *io.SectionReader) (image.Image, error) {
	if file == nil {
		return nil, nil
	}
	info, err := imaging.Probe(file)
	if err != nil {
		return nil, err
	}
	room, err := m.In.Reserve(ctx, imaging.Work{Inputs: []imaging.Info{info}})
	if err != nil {
		return nil, err
	}
	defer room.Release()
	img, _, err := room.Decode(file)
	if err != nil {
		return nil, err
	}
	return imaging.Shrink(img, surveySide, surveySide), nil
}

// cutOut removes the key from a model's picture, and reports whether there was a subject on it.
func cutOut(img image.Image, key color.NRGBA) (image.Image, bool) {
	if imaging.TransparentPercent(img) >= 1 {
		return img, true
	}
	cut, flat := imaging.CutOut(img, key)
	if !flat || imaging.TransparentPercent(cut) == 100 {
		return img, false
	}
	return cut, true
}

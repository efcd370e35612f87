package text

import (
	"slices"
	"strings"
	"unicode"

	"github.com/go-text/typesetting/font"
	"github.com/go-text/typesetting/fontscan"
	"github.com/go-text/typesetting/segmenter"
)

// fallbacks finds faces for the characters that the chosen font lacks.
type fallbacks struct {
	library *Library
	aspect  font.Aspect
	// faces has the chosen one, and then those that have stood in for it.
	faces []*font.Face
}

// facesOf returns a face for each character. A letter and its accents share one, as the parts of an emoji do.
func (f *fallbacks) facesOf(text []rune) (faces []*font.Face) {
	var graphemes segmenter.Segmenter
	graphemes.Init(text)
	for each := graphemes.GraphemeIterator(); each.Next(); {
		cluster := each.Grapheme().Text
		faces = append(faces, slices.Repeat([]*font.Face{f.faceFor(cluster)}, len(cluster))...)
	}
	return faces
}

func (f *fallbacks) faceFor(cluster []rune) *font.Face {
	const asEmoji, firstEmoji, lastEmoji = '\ufe0f', 0x1f000, 0x1faff
	visible := slices.DeleteFunc(slices.Clone(cluster), func(r rune) bool { return unicode.In(r, unicode.Cf, unicode.Variation_Selector) })
	draws := func(face *font.Face) bool {
		return face != nil && !slices.ContainsFunc(visible, func(r rune) bool {
			id, _ := face.NominalGlyph(r)
			return !drawable(face, id)
		})
	}
	installed := func(family string) *font.Face {
		return f.library.nearest(f.aspect, func(candidate *fontscan.Footprint) bool {
			return strings.Contains(candidate.Family, family) && !slices.ContainsFunc(visible, func(r rune) bool { return !candidate.Runes.Contains(r) })
		})
	}
	if slices.Contains(cluster, asEmoji) || cluster[0] >= firstEmoji && cluster[0] <= lastEmoji && !draws(f.faces[0]) {
		if face := installed("emoji"); draws(face) {
			return face
		}
	}
	if i := slices.IndexFunc(f.faces, draws); i >= 0 {
		return f.faces[i]
	}
	name := "sans"
	if f.aspect.Weight >= font.WeightSemibold {
		name = "bold"
	}
	standIn, _ := f.library.Find(name) // it is embedded
	if !draws(standIn.face) {
		standIn.face = installed("")
	}
	if !draws(standIn.face) {
		return f.faces[0] // shaping gives glyph 0, which is refused
	}
	f.faces = append(f.faces, standIn.face)
	return standIn.face
}

// oneFace is a font map for text whose face has been chosen.
type oneFace struct{ face *font.Face }

func (f oneFace) ResolveFace(rune) *font.Face { return f.face }

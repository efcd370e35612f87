// Package locate asks a model where things are in pictures, and turns its
// answer into boxes in the originals' pixels.
package locate

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"math"
	"slices"
	"strings"

	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/input"
)

// scale is the length of either side of a picture, in the coordinates that the models are trained on.
const scale = 1000

// Box is where one thing is, in the pixels of the upright original.
type Box struct {
	Label  string `json:"label"`
	Source string `json:"source"`
	// Page counts from 1, in a file that has several.
	Page   int `json:"page,omitempty"`
	Left   int `json:"left"`
	Top    int `json:"top"`
	Width  int `json:"width"`
	Height int `json:"height"`
}

func (b Box) rectangle() image.Rectangle {
	return image.Rect(b.Left, b.Top, b.Left+b.Width, b.Top+b.Height)
}

// Question returns the prompt and the schema that ask for boxes. Several views
// must have been numbered for the model, from 1.
func Question(wanted string, shown []input.Shown) (prompt string, schema json.RawMessage, err error) {
	for _, s := range shown {
		if s.Width == 0 {
			return "", nil, call.Invalid("locate needs the size of %s, which gemdeck cannot look inside; give a local copy", s.Source)
		}
	}
	prompt = cmp.Or(wanted, "Find the main objects, controls and pieces of text.") +
		"\n\nGive a tight box for each thing that this asks for, and none for what is not there. " +
		"box_2d is [ymin, xmin, ymax, xmax], from 0 to 1000 across the picture as it is shown. The label is a few words. " +
		"Put a short reply, without coordinates, in answer."
	var view, required string
	if n := len(input.Views(shown)); n > 1 {
		prompt += " view is the number of the view that the box is in."
		view, required = fmt.Sprintf(`"view":{"type":"integer","minimum":1,"maximum":%d},`, n), `"view",`
	}
	return prompt, fmt.Appendf(nil, `{"type":"object","properties":{"boxes":{"type":"array","items":{"type":"object","properties":{%s`+
		`"label":{"type":"string"},"box_2d":{"type":"array","items":{"type":"integer"},"minItems":4,"maxItems":4}},"required":[%s"label","box_2d"]}},`+
		`"answer":{"type":"string"}},"required":["boxes","answer"]}`, view, required), nil
}

// Found is a model's answer to a [Question].
type Found struct {
	Answer string
	// Boxes is empty, not nil, when nothing was found.
	Boxes []Box
	// Dropped counts the boxes that were not in any picture.
	Dropped int
}

// sighting is a box with the last view that it was seen in.
type sighting struct {
	label       string
	area        image.Rectangle
	input, view int
}

// Read maps a model's answer onto the originals. A thing that shows in two overlapping parts gets one box.
func Read(reply string, shown []input.Shown) (Found, error) {
	var said struct {
		Answer string
		Boxes  []struct {
			View  int
			Label string
			Box   []float64 `json:"box_2d"`
		}
	}
	// A bare list is what the models are trained to give.
	if json.Unmarshal([]byte(reply), &said) != nil && json.Unmarshal([]byte(reply), &said.Boxes) != nil {
		return Found{}, errors.New("the model's answer is not a whole list of boxes")
	}
	var inputOf []int // by view
	for i, s := range shown {
		inputOf = append(inputOf, slices.Repeat([]int{i}, len(s.Views))...)
	}
	views, found := input.Views(shown), Found{Answer: said.Answer, Boxes: []Box{}}
	var seen []sighting
	for _, b := range said.Boxes {
		v := b.View - 1
		if len(views) == 1 {
			v = 0
		}
		if v < 0 || v >= len(views) || len(b.Box) != 4 || place(b.Box, views[v].Area).Empty() {
			found.Dropped++
			continue
		}
		seen = append(seen, sighting{b.Label, place(b.Box, views[v].Area), inputOf[v], v})
	}
	for _, s := range joinAcrossParts(seen, views) {
		found.Boxes = append(found.Boxes, Box{
			Label: s.label, Source: shown[s.input].Source, Page: views[s.view].Page,
			Left: s.area.Min.X, Top: s.area.Min.Y, Width: s.area.Dx(), Height: s.area.Dy(),
		})
	}
	return found, nil
}

// place rounds outwards, so that a thin thing keeps a pixel.
func place(box []float64, view image.Rectangle) image.Rectangle {
	along := func(a, b float64, length int) (from, to int) {
		pixels := func(v float64) float64 { return min(max(v, 0), scale) * float64(length) / scale }
		return int(pixels(min(a, b))), int(math.Ceil(pixels(max(a, b))))
	}
	top, bottom := along(box[0], box[2], view.Dy())
	left, right := along(box[1], box[3], view.Dx())
	return image.Rect(left, top, right, bottom).Add(view.Min)
}

// joinAcrossParts unites the boxes of neighbouring parts that agree where the parts overlap.
func joinAcrossParts(seen []sighting, views []input.View) (joined []sighting) {
	slices.SortStableFunc(seen, func(a, b sighting) int { return a.view - b.view })
	for _, s := range seen {
		same := slices.IndexFunc(joined, func(earlier sighting) bool {
			if earlier.view != s.view-1 || earlier.input != s.input || views[earlier.view].Page != views[s.view].Page {
				return false
			}
			overlap := views[earlier.view].Area.Intersect(views[s.view].Area)
			share := agreement(earlier.area.Intersect(overlap), s.area.Intersect(overlap))
			return share > 0.7 || share > 0.3 && strings.EqualFold(earlier.label, s.label)
		})
		if same < 0 {
			joined = append(joined, s)
		} else {
			joined[same].area, joined[same].view = joined[same].area.Union(s.area), s.view
		}
	}
	return joined
}

// agreement is the share of two rectangles' area that both cover.
func agreement(a, b image.Rectangle) float64 {
	area := func(r image.Rectangle) float64 { return float64(r.Dx()) * float64(r.Dy()) }
	both := area(a.Intersect(b))
	return both / max(1, area(a)+area(b)-both)
}

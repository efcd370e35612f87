package providers

import (
	"strings"

	"github.com/agnivade/levenshtein"
)

// DidYouMean returns a sentence that names the listed id nearest to an unlisted one, or "" if none is near.
func (c *Catalogue) DidYouMean(id string) string {
	short := func(name string) string { return strings.TrimPrefix(name, "gemini-") }
	typed := short(canonical(id))
	nearest, least := "", len(typed)/3+1
	for _, m := range c.models {
		name := short(m.ID)
		distance := levenshtein.ComputeDistance(typed, name)
		if strings.HasPrefix(name, typed) { // the version was left out, and the first listed is the usual one
			distance = min(distance, 1)
		}
		if distance < least {
			nearest, least = m.ID, distance
		}
	}
	if nearest == "" || least == 0 && nearest == canonical(id) {
		return ""
	}
	return " Did you mean " + nearest + "?"
}

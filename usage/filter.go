package usage

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"
)

// Label is the state in a user's words.
func (s State) Label() string {
	switch s {
	case Held:
		return "waiting"
	case Sent:
		return "running"
	case Settled:
		return "done"
	case Released:
		return "not billed"
	case Unknown:
		return "no answer"
	}
	return string(s)
}

// A filter is a [View]'s selection, as conditions on a row of calls.
type filter struct {
	conditions []string
	// dates is the condition on held_at, which is among the others too.
	dates string
}

func (f filter) where() string {
	return strings.Join(append([]string{"true"}, f.conditions...), " AND ")
}

// A candidate is a kind or a project, with the text that a word is looked for in.
type candidate struct {
	id   int64
	text string
}

func (v View) filter(s snapshot) (f filter, err error) {
	words, days := cutDates(strings.Fields(strings.ToLower(v.Filter)), s.now, v.Zone)
	if f.dates = "true"; days != nil {
		f.dates = fmt.Sprintf("held_at >= %d AND held_at < %d", days.start.UnixMilli(), days.end.UnixMilli())
		f.conditions = append(f.conditions, f.dates)
	}
	if v.Scope != (Scope{}) {
		ids, err := scopeIDs(s, v.Scope)
		if err != nil {
			return f, err
		}
		condition := inProjects(ids)
		if v.Scope.Project == "" {
			condition = "kind IN (SELECT id FROM kinds WHERE agent IN " + sqlList(ids) + ")"
		}
		f.conditions = append(f.conditions, condition)
	}
	if len(words) == 0 {
		return f, nil
	}
	kinds, err := describeKinds(s)
	if err != nil {
		return f, err
	}
	projects, err := all(s, func(c *candidate) []any { return []any{&c.id, &c.text} }, `SELECT id, name FROM scopes WHERE type = 'project' AND NOT unlogged`)
	f.conditions = append(f.conditions, wordConditions(words, kinds, projects)...)
	return f, err
}

// inProjects repeats the condition of calls_by_project, without which SQLite will not use that index.
func inProjects(ids []int64) string { return "project != 0 AND project IN " + sqlList(ids) }

// wordConditions makes one condition of all the words that only a kind can hold, and one of each other word.
func wordConditions(words []string, kinds, projects []candidate) (conditions []string) {
	var ofKinds []string
	for _, word := range words {
		inProject := idsWhere(projects, func(path string) bool {
			if !strings.ContainsAny(word, `/\`) { // "home" is in every path
				path = filepath.Base(path)
			}
			return strings.Contains(strings.ToLower(path), word)
		})
		switch inKind := idsWhere(kinds, func(text string) bool { return strings.Contains(text, word) }); {
		case len(inProject) == 0:
			ofKinds = append(ofKinds, word)
		case len(inKind) == 0:
			conditions = append(conditions, inProjects(inProject))
		default:
			conditions = append(conditions, "(kind IN "+sqlList(inKind)+" OR "+inProjects(inProject)+")")
		}
	}
	if len(ofKinds) == 0 {
		return conditions
	}
	return append(conditions, "kind IN "+sqlList(idsWhere(kinds, func(text string) bool {
		return !slices.ContainsFunc(ofKinds, func(word string) bool { return !strings.Contains(text, word) })
	})))
}

func idsWhere(list []candidate, matches func(text string) bool) (ids []int64) {
	for _, c := range list {
		if matches(c.text) {
			ids = append(ids, c.id)
		}
	}
	return ids
}

// describeKinds gives each kind every word, in lower case, by which a person may know its calls.
func describeKinds(s snapshot) ([]candidate, error) {
	type row struct {
		candidate
		Failure
		state State
	}
	rows, err := all(s, func(r *row) []any { return []any{&r.id, &r.text, &r.state, &r.ErrorCode, &r.Reason} }, `
		SELECT id, concat_ws(' ', tool, model, backend, client, error_code, state, iif(unpriced, 'unpriced', '')), state, error_code, reason
		FROM kinds`)
	kinds := make([]candidate, len(rows))
	for i, r := range rows {
		words := []string{r.text, r.state.Label()}
		if r.state == Held {
			words = append(words, string(Sent), Sent.Label(), Queued.Label())
		}
		if r.Failed() {
			words = append(words, "failed", r.Explain().Label)
		}
		kinds[i] = candidate{r.id, strings.ToLower(strings.Join(words, " "))}
	}
	return kinds, err
}

// cutDates takes out the longest run of words that is a date, and returns its span, or nil.
func cutDates(words []string, now time.Time, zone *time.Location) (rest []string, days *span) {
	const longestDate = 3 // words, as in "4 jan 2027"
	for n := min(longestDate, len(words)); n > 0; n-- {
		for i := range len(words) - n + 1 {
			text := strings.Join(words[i:i+n], " ")
			start, end, err := ParseDates(text, now, zone)
			if err != nil {
				continue
			}
			if unicode.IsDigit(rune(text[0])) && !strings.HasSuffix(text, "ago") { // "7d" is the last seven days
				if since, until, err := ParseDates("last "+text, now, zone); err == nil {
					start, end = since, until
				}
			}
			if end.Sub(start) <= time.Millisecond { // a moment stands for all since
				end = dayOf(now, zone).end
			}
			return slices.Delete(words, i, i+n), &span{start, end}
		}
	}
	return words, nil
}

package files

import (
	"context"
	"maps"
	"math"
	"slices"
	"sync"
)

// A Trail notes what one call reads and writes, so that a retry can tell whether its result still stands.
// A nil Trail notes nothing.
type Trail struct {
	mu     sync.Mutex
	inputs Inputs
	saved  Outputs
	steps  int
	unused bool
}

// Inputs is what a call found in its sources, each by the name that it was given.
type Inputs struct {
	Digests map[string]string
	// Listings has the files that each folder or glob stood for.
	Listings map[string][]string
	// Unread has the sources that could not be opened, and Base where relative paths started, if there was one.
	Unread []string
	Base   string
}

// Outputs has the digests of the files that a call saved, by path.
type Outputs map[string]string

// NewTrail returns an empty trail.
func NewTrail() *Trail {
	return &Trail{inputs: Inputs{Digests: map[string]string{}, Listings: map[string][]string{}}, saved: Outputs{}}
}

// Read notes the content of a source. [Scope.Open] does so by itself.
func (t *Trail) Read(source string, src *Source) {
	if t == nil || src == nil || hasScheme(source, "data:") { // which is its own content
		return
	}
	t.mu.Lock()
	needless := t.unused || t.inputs.Digests[source] != ""
	t.mu.Unlock()
	if !needless {
		digest := contentID(src)
		t.step(func() { t.inputs.Digests[source] = digest })
	}
}

// Ignore spares the reading of inputs, for a call that no retry will look for.
func (t *Trail) Ignore() { t.step(func() { t.unused = true }) }

// Saved notes a file that the call wrote, with the [Digest] of what it wrote.
func (t *Trail) Saved(path, digest string) { t.step(func() { t.saved[path] = digest }) }

func (t *Trail) missed(source string) {
	if !hasScheme(source, "data:") {
		t.step(func() { t.inputs.Unread = append(t.inputs.Unread, source) })
	}
}

func (t *Trail) startedAt(base string) {
	if t != nil {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.inputs.Base = base
	}
}

func (t *Trail) listed(s Scope, source string) {
	if t != nil && !isRemote(source) {
		found := s.everyMatch(source)
		t.step(func() { t.inputs.Listings[source] = found })
	}
}

func (t *Trail) step(note func()) {
	if t != nil {
		t.mu.Lock()
		defer t.mu.Unlock()
		note()
		t.steps++
	}
}

// Steps counts what has been noted, so that a change is cheap to see.
func (t *Trail) Steps() int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.steps
}

// Inputs returns what has been read so far.
func (t *Trail) Inputs() Inputs {
	t.mu.Lock()
	defer t.mu.Unlock()
	return Inputs{maps.Clone(t.inputs.Digests), maps.Clone(t.inputs.Listings), slices.Clone(t.inputs.Unread), t.inputs.Base}
}

// Outputs returns what has been saved so far.
func (t *Trail) Outputs() Outputs {
	t.mu.Lock()
	defer t.mu.Unlock()
	return maps.Clone(t.saved)
}

// Changed returns the files that are no longer as they were saved.
func (o Outputs) Changed() Outputs {
	changed := maps.Clone(o)
	maps.DeleteFunc(changed, func(path, digest string) bool { return digest != "" && DigestAt(path) == digest })
	return changed
}

// Finds reports whether the sources hold the same as they did for an earlier
// call, apart from the files that this call itself saved, as an edit in place does.
func (s Scope) Finds(ctx context.Context, earlier Inputs, saved Outputs) bool {
	s.Trail = nil
	// Two worktrees are one project, and the same relative path names another file in each.
	if earlier.Base != "" && earlier.Base != s.Base && len(earlier.Digests) > 0 {
		return false
	}
	for _, source := range earlier.Unread {
		if src, err := s.open(ctx, source, math.MaxInt32); err == nil {
			src.Close()
			return false
		}
	}
	own := map[string]bool{}
	for path := range saved {
		own[Identity(path)] = true
	}
	isOwn := func(path string) bool { return own[Identity(path)] }
	for source, found := range earlier.Listings {
		if !slices.Equal(slices.DeleteFunc(s.everyMatch(source), isOwn), slices.DeleteFunc(slices.Clone(found), isOwn)) {
			return false
		}
	}
	for source, digest := range earlier.Digests {
		src, err := s.open(ctx, source, math.MaxInt32)
		if err != nil {
			return false
		}
		same := isOwn(src.Path) || digest != "" && contentID(src) == digest
		if src.Close(); !same {
			return false
		}
	}
	return true
}

func (s Scope) everyMatch(source string) []string {
	s.Trail = nil
	found, _ := s.Expand(source, func(string) bool { return true }) // what cannot be listed matches nothing
	return found
}

// contentID is empty for what cannot be read.
func contentID(src *Source) string {
	digest, err := Digest(src.Data)
	if err != nil {
		return ""
	}
	return digest
}

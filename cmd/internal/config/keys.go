package config

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/gemdeck/gemdeck/server/call"
)

// A key is one setting.
type key struct {
	name      string
	label     string // the name in a user's words
	help      string
	variables []string // strongest first
	fallback  string
	dotenv    dotenvRule
	secret    bool // never listed, and never in config.toml
	shared    bool // other programs use its variable too, so a value we cannot use is theirs
	// loosens is set for a safeguard. It tells which edits of a file wait for looseningDelay.
	loosens func(before, after any) bool
	kind
}

// dotenvRule says when a .env file may give a key's value.
type dotenvRule int

const (
	never dotenvRule = iota
	lastResort
	ifLower     // every source counts, and the lowest value wins
	ifLoggedOut // only when the user has configured no credential
)

// A kind is how a key's text becomes a value, and where that value goes.
type kind struct {
	parse  func(text string, from Source) (any, error)
	assign func(s *call.Settings, value any, from Entry)
}

func field[T any](parse func(string) (T, error), assign func(*call.Settings, T)) kind {
	return kind{
		parse:  func(text string, _ Source) (any, error) { return parse(text) },
		assign: func(s *call.Settings, value any, _ Entry) { assign(s, value.(T)) },
	}
}

// unassigned is a value that is only read back by name, as a credential's parts are.
func unassigned(parse func(string) (string, error)) kind {
	return field(parse, func(*call.Settings, string) {})
}

func (s *Store) path(assign func(*call.Settings, string)) kind {
	k := field(nil, assign)
	k.parse = func(text string, from Source) (any, error) { return s.parsePath(text, from) }
	return k
}

// lookup finds a key that config.toml may hold, by its canonical name.
func (s *Store) lookup(name string) (key, error) {
	switch prefix, _, _ := splitOwned(name); prefix {
	case cataloguePrefix:
		return catalogueKey(name)
	case projectsPrefix, agentsPrefix:
		return s.scopedKey(name)
	}
	keys := s.keys()
	i := slices.IndexFunc(keys, func(k key) bool { return k.name == name })
	switch {
	case i >= 0 && !keys[i].secret:
		return keys[i], nil
	case strings.HasSuffix(name, "key"):
		return key{}, fmt.Errorf("%q is not a setting: `gemdeck login` stores keys", name)
	}
	if near := nearest(name, keys); near != "" {
		return key{}, fmt.Errorf("%q is not a setting: did you mean %s?", name, near)
	}
	return key{}, fmt.Errorf("%q is not a setting: `gemdeck config list` shows them all", name)
}

// canonical folds the letter case and the word separator of a key's name. A model or an agent
// in it keeps its hyphens, and a folder its case too.
func canonical(name string) string {
	fold := func(part string) string { return strings.ReplaceAll(strings.ToLower(part), "-", "_") }
	prefix, owner, setting := splitOwned(strings.TrimSpace(name))
	if owner == "" {
		return prefix + fold(setting)
	}
	if prefix != projectsPrefix {
		owner = strings.ToLower(owner)
	}
	return prefix + owner + "." + fold(setting)
}

// splitOwned takes apart the name of a model's, a project's or an agent's setting. It cuts at the
// last dot, since their names have dots of their own. Any other name is all setting.
func splitOwned(name string) (prefix, owner, setting string) {
	for _, prefix := range []string{cataloguePrefix, projectsPrefix, agentsPrefix} {
		if len(name) >= len(prefix) && strings.EqualFold(name[:len(prefix)], prefix) {
			rest := name[len(prefix):]
			dot := strings.LastIndexByte(rest, '.')
			return prefix, rest[:max(dot, 0)], rest[dot+1:]
		}
	}
	return "", "", name
}

// nearest returns the key that name was probably meant to be, or "".
func nearest(name string, keys []key) (best string) {
	least := math.MaxInt
	for _, k := range keys {
		distance := levenshtein.ComputeDistance(name, k.name)
		similar := distance <= len(k.name)/3 || strings.Contains(k.name, name) || strings.HasSuffix(name, "."+k.name)
		if similar && !k.secret && distance < least {
			best, least = k.name, distance
		}
	}
	return best
}

package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"

	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/usage"
)

// resolved is the outcome of applying the table to one state of the inputs.
type resolved struct {
	call.Settings
	entries map[string]Entry // by key, secrets included
	listed  []Entry
	err     error
	// delayed is set while an older, stricter value has yet to give way.
	delayed bool
}

// sources holds the parsed inputs.
type sources struct {
	getenv              func(string) string
	path                string
	file                map[string]string // by key
	dotEnvLocal, dotEnv map[string]string // by variable
}

func (s *Store) resolve(in inputs) *resolved {
	file, err := s.parseFile(in.file)
	if in.fileErr != "" {
		err = errors.New(in.fileErr)
	}
	var fileDelayed bool
	if err == nil && s.allSettings(file) { // otherwise every call is refused
		file, fileDelayed = s.inForce(s.Path(), FromFile, file, in.fileMemo)
	}
	dotEnvLocal, localDelayed := s.dotEnvInForce(FromDotEnvLocal, in.dotEnvLocal, in.dotEnvLocalMemo)
	dotEnv, dotEnvDelayed := s.dotEnvInForce(FromDotEnv, in.dotEnv, in.dotEnvMemo)

	keys := slices.Clone(s.keys())
	for _, name := range slices.Sorted(maps.Keys(file)) {
		prefix, _, _ := splitOwned(name)
		switch k, unknown := s.lookup(name); {
		case unknown != nil: // it may be a misspelt limit
			err = errors.Join(err, fmt.Errorf("%s: %w", s.Path(), unknown))
		case prefix != "":
			keys = append(keys, k)
		}
	}

	from := sources{s.getenv, s.Path(), file, dotEnvLocal, dotEnv}
	r := from.apply(keys, false)
	backend := r.firstCredential(in)
	if backend == "" {
		r = from.apply(keys, true)
		backend = cmp.Or(r.firstCredential(in), providers.Backends()[0])
	}
	if r.Backend == "" {
		r.Backend = backend
		r.listed[slices.IndexFunc(r.listed, func(e Entry) bool { return e.Key == KeyBackend })].Value = string(backend)
	}
	r.delayed = fileDelayed || localDelayed || dotEnvDelayed
	r.ProjectDir = s.clientProjectDir()
	r.err = errors.Join(err, r.err)
	r.LimitErr = errors.Join(r.err, r.LimitErr)
	return r
}

func (from sources) apply(keys []key, loggedOut bool) *resolved {
	r := &resolved{entries: map[string]Entry{}}
	r.Models, r.Overrides, r.BaseURLs = map[call.Task]call.Default{}, map[string]providers.Override{}, map[providers.Backend]string{}
	var mistakes []string
	for _, k := range keys {
		entry, value, err := from.choose(k, loggedOut)
		if k.dotenv == ifLower {
			r.LimitErr = errors.Join(r.LimitErr, err)
		} else if err != nil && !slices.Contains(mistakes, err.Error()) { // one variable can serve two keys
			mistakes = append(mistakes, err.Error())
			r.err = errors.Join(r.err, err)
		}
		if value != nil {
			k.assign(&r.Settings, value, entry)
		}
		entry.Key, entry.Label, entry.Help = k.name, cmp.Or(k.label, k.name), k.help
		r.entries[k.name] = entry
		if !k.secret {
			entry.Value = withoutPassword(entry.Value)
			r.listed = append(r.listed, entry)
		}
	}
	return r
}

// choose picks the offer that decides k. Beside an error it returns the best
// of the others.
func (from sources) choose(k key, loggedOut bool) (chosen Entry, value any, err error) {
	chosen.Source = FromDefault
	for _, offer := range from.offers(k, loggedOut) {
		parsed, invalid := k.parse(offer.Value, offer.Source)
		if invalid != nil {
			err = errors.Join(err, from.objection(k, offer, invalid))
			continue
		}
		if value == nil || lower(parsed, value) {
			chosen, value = offer, parsed
			chosen.Value = format(parsed)
		}
		if k.dotenv != ifLower {
			break
		}
	}
	return chosen, value, err
}

// lower compares two budgets, of which either may be [Off].
func lower(a, b any) bool { return a != Off && (b == Off || a.(usage.Money) < b.(usage.Money)) }

// offers lists the values that the sources have for k, strongest first.
func (from sources) offers(k key, loggedOut bool) []Entry {
	var offers []Entry
	add := func(source Source, name, value string) {
		if value != "" {
			offers = append(offers, Entry{Value: value, Source: source, Variable: name})
		}
	}
	for _, name := range k.variables {
		add(FromEnvironment, name, variable(from.getenv(name)))
	}
	if !k.secret {
		add(FromFile, "", from.file[k.name])
	}
	if k.dotenv != never && (k.dotenv != ifLoggedOut || loggedOut) {
		for _, name := range k.variables {
			add(FromDotEnvLocal, name, variable(from.dotEnvLocal[name]))
		}
		for _, name := range k.variables {
			add(FromDotEnv, name, variable(from.dotEnv[name]))
		}
	}
	add(FromDefault, "", k.fallback)
	return offers
}

// objection is the error for an invalid offer, or nil when the value may be
// meant for another program.
func (from sources) objection(k key, offer Entry, invalid error) error {
	switch {
	case offer.Source == FromFile:
		return fmt.Errorf("%s: %s %w", from.path, k.name, invalid)
	case !k.shared:
		return fmt.Errorf("%s %w", offer.Origin(), invalid)
	}
	return nil
}

func withoutPassword(value string) string {
	if u, err := url.Parse(value); err == nil && u.User != nil {
		return u.Redacted()
	}
	return value
}

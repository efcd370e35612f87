package tools

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/gemdeck/gemdeck/server/files"
)

// arguments is a call's input, in the one spelling that the engine's requests use.
type arguments struct {
	json []byte
	// hasRelativePath tells whether the client's root folder matters to the call.
	hasRelativePath bool
}

// normalise reads arguments the way models write them (other spellings of a
// name, values sent as strings, one value for a list) and checks them against params.
func normalise(params []param, raw json.RawMessage) (arguments, error) {
	if raw = bytes.TrimSpace(raw); isAbsent(raw) {
		raw = json.RawMessage("{}")
	}
	var args arguments
	value, err := args.read(object("", "", params...), "", raw)
	if err != nil {
		return args, err
	}
	args.json, err = json.Marshal(value)
	return args, err
}

// read converts one value, which messages call name.
func (a *arguments) read(p param, name string, raw json.RawMessage) (any, error) {
	// A string stands for its content, whatever was expected.
	content, isString := unquote(raw)
	trimmed := strings.TrimSpace(content)
	switch p.kind {
	case kindObject:
		return a.readObject(p, name, []byte(trimmed))
	case kindList:
		var items []json.RawMessage
		if json.Unmarshal([]byte(trimmed), &items) != nil {
			items = []json.RawMessage{raw}
		}
		return a.readList(*p.item, name, items)
	case kindPath:
		var wrapped struct{ Data *string }
		if !isString && json.Unmarshal(raw, &wrapped) == nil && wrapped.Data != nil {
			content, isString = *wrapped.Data, true
		}
		if !isString {
			return nil, mismatch(name, "a path or URL", content)
		}
		a.hasRelativePath = a.hasRelativePath || files.IsRelative(content)
		return content, nil
	case kindJSON:
		if !json.Valid([]byte(content)) {
			return nil, mismatch(name, "valid JSON", content)
		}
		return json.RawMessage(content), nil
	case kindInteger, kindNumber:
		return readNumber(p, name, trimmed)
	case kindFlag:
		value, err := strconv.ParseBool(strings.ToLower(trimmed))
		if err != nil {
			return nil, mismatch(name, "true or false", content)
		}
		return value, nil
	}
	if !isString && strings.ContainsAny(trimmed[:1], "[{") {
		return nil, mismatch(name, "a string", content)
	}
	if p.choices == nil {
		return content, nil
	}
	if i := slices.IndexFunc(p.choices, func(c string) bool { return strings.EqualFold(c, trimmed) }); i >= 0 {
		return p.choices[i], nil
	}
	return nil, mismatch(name, "one of "+strings.Join(p.choices, ", "), content)
}

func (a *arguments) readObject(p param, name string, raw json.RawMessage) (any, error) {
	var given map[string]json.RawMessage
	if json.Unmarshal(raw, &given) != nil {
		return nil, mismatch(cmp.Or(name, "the arguments"), "an object with any of "+namesOf(p.fields), string(raw))
	}
	if name != "" {
		name += "."
	}
	values := make(map[string]any, len(given))
	for _, key := range slices.Sorted(maps.Keys(given)) {
		if isAbsent(given[key]) {
			continue
		}
		i := slices.IndexFunc(p.fields, func(field param) bool { return field.answersTo(key) })
		if i < 0 {
			return nil, unknown(name, key, p.fields)
		}
		field := p.fields[i]
		value, err := a.read(field, name+field.name, given[key])
		if err != nil {
			return nil, err
		}
		if earlier, twice := values[field.name]; twice && !reflect.DeepEqual(earlier, value) {
			return nil, fmt.Errorf("%s is given twice, under different names; keep one", name+field.name)
		}
		values[field.name] = value
	}
	for _, field := range p.fields {
		if _, ok := values[field.name]; field.needed && !ok {
			return nil, fmt.Errorf("%s is required", name+field.name)
		}
	}
	return values, nil
}

func (a *arguments) readList(item param, name string, items []json.RawMessage) (any, error) {
	values := make([]any, len(items))
	for i, raw := range items {
		var err error
		if values[i], err = a.read(item, fmt.Sprintf("%s[%d]", name, i), raw); err != nil {
			return nil, err
		}
	}
	return values, nil
}

func readNumber(p param, name, digits string) (any, error) {
	value, err := strconv.ParseFloat(strings.TrimSuffix(digits, "px"), 64)
	switch {
	case err != nil || math.IsNaN(value) || math.IsInf(value, 0):
		return nil, mismatch(name, "a number", digits)
	case p.bounds != nil && (value < p.bounds[0] || value > p.bounds[1]):
		return nil, mismatch(name, fmt.Sprintf("from %g to %g", p.bounds[0], p.bounds[1]), digits)
	case p.kind == kindInteger && (value != math.Trunc(value) || math.Abs(value) > math.MaxInt32):
		return nil, mismatch(name, "a whole number of ordinary size", digits)
	}
	return value, nil
}

func (p param) answersTo(key string) bool {
	key = foldName(key)
	return key == foldName(p.name) || slices.ContainsFunc(p.aliases, func(alias string) bool { return key == foldName(alias) })
}

// foldName makes output_path, outputPath and output-path equal.
func foldName(name string) string {
	return strings.ToLower(strings.ReplaceAll(strings.ReplaceAll(name, "_", ""), "-", ""))
}

// isAbsent covers the ways in which models say "not given".
func isAbsent(raw json.RawMessage) bool {
	return len(raw) == 0 || string(raw) == "null" || string(raw) == `""`
}

func unquote(raw json.RawMessage) (content string, isString bool) {
	if raw[0] == '"' && json.Unmarshal(raw, &content) == nil {
		return content, true
	}
	return string(raw), false
}

func mismatch(name, want, got string) error {
	return fmt.Errorf("%s must be %s, not %.60q", name, want, got)
}

// unknown says where an argument belongs or what it resembles, and failing that lists the known ones.
func unknown(prefix, key string, known []param) error {
	key = fmt.Sprintf("%.60s", key)
	typed := foldName(key)
	distance := func(p param) int {
		if name := foldName(p.name); len(typed) > 3 && (strings.Contains(name, typed) || strings.Contains(typed, name)) {
			return 1 // "aspect" for "aspect_ratio"
		}
		return levenshtein.ComputeDistance(foldName(p.name), typed)
	}
	meant := nestedNames(prefix, key, known)
	if nearest := slices.MinFunc(known, func(a, b param) int { return cmp.Compare(distance(a), distance(b)) }); meant == nil &&
		distance(nearest) <= min(len(typed)/2, 2) {
		meant = []string{strconv.Quote(prefix + nearest.name)}
	}
	if meant != nil {
		return fmt.Errorf("unknown argument %q; did you mean %s?", prefix+key, strings.Join(meant, " or "))
	}
	return fmt.Errorf("unknown argument %q; the known ones are %s", prefix+key, namesOf(known))
}

func namesOf(params []param) string {
	names := make([]string, len(params))
	for i, p := range params {
		names[i] = p.name
	}
	return strings.Join(names, ", ")
}

// nestedNames returns, quoted, the places within objects where key would be understood.
func nestedNames(prefix, key string, params []param) (places []string) {
	for _, p := range params {
		if p.answersTo(key) {
			places = append(places, strconv.Quote(prefix+p.name))
		}
		places = append(places, nestedNames(prefix+p.name+".", key, p.fields)...)
	}
	return places
}

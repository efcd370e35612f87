package tools

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/gemdeck/gemdeck/server/files"
)

// normaliser reads arguments the way models and people write them (other
// spellings of a name, values sent as strings, one value for a list) and checks them.
//
// What is given is a json.RawMessage, or from a command line a string, []any or map[string]any.
type normaliser struct {
	// namesFlags makes messages speak of a command's flags.
	namesFlags      bool
	hasRelativePath bool
}

// normalise returns the arguments in the one spelling that the engine's requests use.
func (n *normaliser) normalise(params []param, given any) (any, error) {
	if isAbsent(given) {
		given = map[string]any{}
	}
	return n.read(object("", "", params...), "", given)
}

// read converts one value, which messages call name.
func (n *normaliser) read(p param, name string, given any) (any, error) {
	switch p.kind {
	case kindObject:
		return n.readObject(p, name, given)
	case kindList:
		return n.readList(*p.item, name, given)
	case kindPath:
		return n.readPath(name, given)
	}
	// A string stands for its content, whatever was expected.
	content, isString := contentOf(given)
	trimmed := strings.TrimSpace(content)
	switch p.kind {
	case kindJSON:
		if !json.Valid([]byte(content)) {
			return nil, mismatch(name, "valid JSON", content)
		}
		return json.RawMessage(content), nil
	case kindInteger, kindBytes, kindNumber:
		return readNumber(p, name, trimmed)
	case kindBoolean:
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

func (n *normaliser) readObject(p param, name string, given any) (any, error) {
	fields, ok := fieldsOf(p, given)
	if !ok {
		want := "an object with any of " + namesOf(p.fields)
		if p.inOrder > 0 && n.namesFlags {
			want = strings.ToUpper(strings.ReplaceAll(namesOf(p.fields[:p.inOrder]), " ", ""))
		}
		content, _ := contentOf(given)
		return nil, mismatch(cmp.Or(name, "the arguments"), want, content)
	}
	if name != "" {
		name += "."
	}
	values := make(map[string]any, len(fields))
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		if isAbsent(fields[key]) {
			continue
		}
		i := slices.IndexFunc(p.fields, func(field param) bool { return field.answersTo(key) })
		if i < 0 {
			return nil, unknown(name, key, p.fields)
		}
		field, fieldName := p.fields[i], name+p.fields[i].name
		if n.namesFlags && !strings.HasPrefix(name, "--") && field.isFlag() {
			fieldName = "--" + field.flagName()
		}
		value, err := n.read(field, fieldName, fields[key])
		if err != nil {
			return nil, err
		}
		if earlier, twice := values[field.name]; twice && !reflect.DeepEqual(earlier, value) {
			return nil, fmt.Errorf("%s is given twice, under different names; keep one", fieldName)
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

func (n *normaliser) readList(item param, name string, given any) (any, error) {
	items := itemsOf(given)
	values := make([]any, len(items))
	for i, each := range items {
		var err error
		if values[i], err = n.read(item, fmt.Sprintf("%s[%d]", name, i), each); err != nil {
			return nil, err
		}
	}
	return values, nil
}

func (n *normaliser) readPath(name string, given any) (any, error) {
	content, isString := contentOf(given)
	var wrapped struct{ Data *string }
	if !isString && json.Unmarshal([]byte(content), &wrapped) == nil && wrapped.Data != nil {
		content, isString = *wrapped.Data, true
	}
	if !isString {
		return nil, mismatch(name, "a path or URL", content)
	}
	n.hasRelativePath = n.hasRelativePath || files.IsRelative(content)
	return content, nil
}

func readNumber(p param, name, digits string) (any, error) {
	value, err := strconv.ParseFloat(strings.TrimSuffix(digits, "px"), 64)
	if err != nil && p.kind == kindBytes {
		var size uint64
		size, err = humanize.ParseBytes(digits)
		value = float64(size)
	}
	switch {
	case err != nil || math.IsNaN(value) || math.IsInf(value, 0):
		return nil, mismatch(name, "a number", digits)
	case p.bounds != nil && (value < p.bounds[0] || value > p.bounds[1]):
		return nil, mismatch(name, fmt.Sprintf("from %g to %g", p.bounds[0], p.bounds[1]), digits)
	case p.kind != kindNumber && (value != math.Trunc(value) || math.Abs(value) > math.MaxInt32):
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

func mismatch(name, want, got string) error {
	return fmt.Errorf("%s must be %s, not %.60q", name, want, got)
}

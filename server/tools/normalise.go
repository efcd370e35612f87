package tools

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/gemdeck/gemdeck/server/files"
)

// maxProblems is how many mistakes one error names.
const maxProblems = 10

// normaliser reads arguments the way models and people write them, wherever the
// meaning is plain, and notes every mistake so that one retry can mend them all.
//
// What is given is a json.RawMessage, or from a command line a string, []any or map[string]any.
type normaliser struct {
	// namesFlags makes messages speak of a command's flags.
	namesFlags      bool
	hasRelativePath bool
	problems        []string
}

// normalise returns the arguments in the one spelling that the engine's requests use.
func (n *normaliser) normalise(params []param, given any) (any, error) {
	if isAbsent(given) {
		given = map[string]any{}
	}
	values := n.read(object("", "", params...), "", given)
	if len(n.problems) > maxProblems {
		n.problems = append(n.problems[:maxProblems], "There are more")
	}
	if len(n.problems) > 0 {
		return nil, errors.New(strings.Join(n.problems, "\n"))
	}
	return values, nil
}

func (n *normaliser) notef(format string, args ...any) {
	if problem := fmt.Sprintf(format, args...); !slices.Contains(n.problems, problem) {
		n.problems = append(n.problems, problem)
	}
}

func (n *normaliser) hasEnoughProblems() bool { return len(n.problems) > maxProblems }

// read converts one value, which messages call name. It returns nil after noting a problem.
func (n *normaliser) read(p param, name string, given any) any {
	content, isString := contentOf(given)
	if isString && (p.kind == kindObject || p.kind == kindList || p.kind == kindJSON) && hasTooManyValues(content) {
		n.notef("%s holds too many values", cmp.Or(name, "the arguments"))
		return nil
	}
	switch p.kind {
	case kindObject:
		return n.readObject(p, name, given, content)
	case kindList:
		return n.readList(*p.item, name, itemsOf(*p.item, given, content))
	}
	value, want := readScalar(p, content, isString)
	if want != "" {
		n.notef("%s must be %s, not %.60q", name, want, content)
		return nil
	}
	if source, ok := value.(string); ok && p.kind == kindPath {
		n.hasRelativePath = n.hasRelativePath || files.IsRelative(source)
	}
	return value
}

func (n *normaliser) readList(item param, name string, items []any) any {
	values := make([]any, len(items))
	for i := 0; i < len(items) && !n.hasEnoughProblems(); i++ {
		values[i] = n.read(item, fmt.Sprintf("%s[%d]", name, i), items[i])
	}
	return values
}

func (n *normaliser) readObject(p param, name string, given any, content string) any {
	fields, ok := fieldsOf(p, given, content)
	if !ok {
		want := "an object with any of " + namesOf(p.fields)
		if p.inOrder > 0 && n.namesFlags {
			want = strings.ToUpper(strings.ReplaceAll(namesOf(p.fields[:p.inOrder]), " ", ""))
		}
		n.notef("%s must be %s, not %.60q", cmp.Or(name, "the arguments"), want, content)
		return nil
	}
	if name != "" {
		name += "."
	}
	byField, strays := n.sortOut(p, name, fields)
	values := make(map[string]any, len(byField))
	for _, field := range p.fields {
		fieldName := name + field.name
		if n.namesFlags && !strings.HasPrefix(name, "--") && field.isFlag() {
			fieldName = "--" + field.flagName()
		}
		// A stray that resembles the field has been pointed to it already.
		if len(byField[field.name]) == 0 && field.needed && !slices.ContainsFunc(strays, field.resembles) {
			n.notef("%s is required", fieldName)
		}
		for _, each := range byField[field.name] {
			value := n.read(field, fieldName, each)
			if earlier := values[field.name]; earlier != nil && value != nil && !reflect.DeepEqual(earlier, value) {
				n.notef("%s is given twice, under different names; keep one", fieldName)
			}
			values[field.name] = value
		}
	}
	return values
}

// sortOut groups what is given by the field that it is for, and notes the names that have none.
// A name that belongs to exactly one object further in is moved there.
func (n *normaliser) sortOut(p param, prefix string, fields map[string]any) (byField map[string][]any, strays []string) {
	byField = map[string][]any{}
	moved := map[string]map[string]any{}
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		if isAbsent(fields[key]) || n.hasEnoughProblems() {
			continue
		}
		if field, ok := fieldFor(key, p.fields); ok {
			if !field.isLeftToDefault(fields[key]) {
				byField[field.name] = append(byField[field.name], fields[key])
			}
		} else if places := placesFor(key, p.fields); len(places) == 1 {
			outer, _, _ := strings.Cut(places[0], ".")
			if moved[outer] == nil {
				moved[outer] = map[string]any{}
			}
			moved[outer][key] = fields[key]
		} else {
			strays = append(strays, key)
			n.noteUnknown(prefix, key, p.fields)
		}
	}
	for _, field := range p.fields {
		if more := moved[field.name]; more != nil {
			byField[field.name] = withFields(field, byField[field.name], more)
		}
	}
	return byField, strays
}

// withFields adds more to the first of an object's values. One that cannot take
// them is kept beside them, and so is reported as wrong or as given twice.
func withFields(object param, given []any, more map[string]any) []any {
	if len(given) == 0 {
		return []any{more}
	}
	content, _ := contentOf(given[0])
	if hasTooManyValues(content) {
		return given
	}
	fields, ok := fieldsOf(object, given[0], content)
	for key := range more {
		ok = ok && isAbsent(fields[key])
	}
	if !ok {
		return append(given, more)
	}
	maps.Copy(fields, more)
	return append([]any{fields}, given[1:]...)
}

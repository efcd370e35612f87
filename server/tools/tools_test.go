package tools

import (
	"bytes"
	"cmp"
	cmdflag "flag"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
)

var update = cmdflag.Bool("update", false, "rewrite docs/tools.md")

func TestEveryObjectHasProperties(t *testing.T) {
	var plain func(where string, p param)
	plain = func(where string, p param) {
		if p.kind == kindObject && len(p.fields) == 0 {
			t.Errorf("%s is an object without properties", where)
		}
		if p.item != nil {
			plain(where+"[]", *p.item)
		}
		for _, field := range p.fields {
			plain(where+"."+field.name, field)
		}
	}
	for _, tool := range All() {
		plain(tool.Name, object("", "", tool.params...))
	}
}

// An argument that is advertised and has no field would be dropped in silence.
func TestEveryArgumentReachesTheEngine(t *testing.T) {
	var check func(where string, params []param, request reflect.Type)
	check = func(where string, params []param, request reflect.Type) {
		for request.Kind() == reflect.Pointer || request.Kind() == reflect.Slice {
			request = request.Elem()
		}
		fields := reflect.VisibleFields(request)
		for _, p := range params {
			i := slices.IndexFunc(fields, func(f reflect.StructField) bool {
				name, _, _ := strings.Cut(f.Tag.Get("json"), ",")
				return strings.EqualFold(cmp.Or(name, f.Name), p.name)
			})
			if i < 0 {
				t.Errorf("%s.%s has no field in %s", where, p.name, request)
			} else if nested := cmp.Or(p.item, &p).fields; nested != nil {
				check(where+"."+p.name, nested, fields[i].Type)
			}
		}
	}
	for _, tool := range All() {
		check(tool.Name, tool.params, reflect.TypeOf(tool.action.newRequest()))
	}
}

func TestToolsets(t *testing.T) {
	tools, err := InSets([]string{" Text", "image"})
	var names []string
	for _, tool := range tools {
		names = append(names, tool.Name)
	}
	if want := []string{"generate_image", "generate_text", "get_job"}; !slices.Equal(names, want) {
		t.Errorf("got %v, %v; want %v", names, err, want)
	}
	if _, err := InSets([]string{"imagez"}); err == nil || !strings.Contains(err.Error(), "choose from image") {
		t.Errorf("an unknown toolset gave %v", err)
	}
}

// The reference is everything in docs/tools.md after the marker.
func TestReferenceIsCurrent(t *testing.T) {
	const page, marker = "../../docs/tools.md", "<!-- The rest is generated from the tool table by `make generate`. -->\n"
	current, err := os.ReadFile(page)
	if err != nil {
		t.Fatal(err)
	}
	written, _, _ := strings.Cut(string(current), marker)
	doc := bytes.NewBufferString(written + marker)
	for _, tool := range All() {
		fmt.Fprintf(doc, "\n### `%s`\n\n%s\n\n", tool.Name, tool.About)
		own, shared := splitShared(tool.params)
		fmt.Fprintf(doc, "Toolset: %s.%s\n\n| Argument | Type | Notes |\n|---|---|---|\n", cmp.Or(tool.set, "every one"), shared)
		writeRows(doc, "", own)
	}
	if *update {
		if err := os.WriteFile(page, doc.Bytes(), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if !bytes.Equal(current, doc.Bytes()) {
		t.Errorf("%s does not match the tool table; if the change is meant, run `make generate`", page)
	}
}

// splitShared sets aside the groups of arguments that the page explains once.
func splitShared(params []param) (own []param, sentence string) {
	own = slices.Clone(params)
	for _, group := range []struct {
		name   string
		params []param
	}{{"output", withOutput()}, {"model", withModel()}} {
		inGroup := func(p param) bool {
			return slices.ContainsFunc(group.params, func(q param) bool { return reflect.DeepEqual(p, q) })
		}
		if rest := slices.DeleteFunc(slices.Clone(own), inGroup); len(own)-len(rest) == len(group.params) {
			own = rest
			sentence += fmt.Sprintf(" Also takes the [%s arguments](#%[1]s-arguments).", group.name)
		}
	}
	return own, sentence
}

func writeRows(doc *bytes.Buffer, prefix string, params []param) {
	for _, p := range params {
		value, kind, name := p, p.kind.schemaType(), prefix+p.name
		if p.item != nil {
			value, kind = *p.item, "list of "+p.item.kind.schemaType()+"s"
		}
		var notes []string
		if p.needed {
			notes = append(notes, "Required")
		}
		if p.about != "" {
			notes = append(notes, p.about)
		}
		if value.choices != nil {
			notes = append(notes, "`"+strings.Join(value.choices, "`, `")+"`")
		}
		if value.bounds != nil {
			notes = append(notes, fmt.Sprintf("%g to %g", value.bounds[0], value.bounds[1]))
		}
		fmt.Fprintf(doc, "| `%s` | %s | %s |\n", name, kind, strings.Join(notes, ". "))
		if p.item != nil {
			name += "[]"
		}
		writeRows(doc, name+".", value.fields)
	}
}

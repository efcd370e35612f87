package tools

import (
	"bytes"
	"cmp"
	"flag"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite the reference in docs/tools.md")

const tableHead = "| Argument | Type | Flag | Notes |\n|---|---|---|---|\n"

// sharedGroup is arguments that the reference explains once.
type sharedGroup struct {
	title  string
	params []param
}

func sharedGroups() []sharedGroup {
	return []sharedGroup{{"Output", withOutput()}, {"Model", withModel()}}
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
	for _, group := range sharedGroups() {
		fmt.Fprintf(doc, "\n### %s arguments\n\n%s", group.title, tableHead)
		writeRows(doc, "", group.params, true)
	}
	for _, tool := range All() {
		own, shared := splitShared(tool.params)
		command := commandOf(tool)
		fmt.Fprintf(doc, "\n### `%s`\n\n%s\n\nToolset: %s.", tool.Name, tool.About, cmp.Or(tool.set, "every one"))
		if command != "" {
			fmt.Fprintf(doc, " Command: `gemdeck %s`.", command)
		}
		fmt.Fprintf(doc, "%s\n\n%s", shared, tableHead)
		writeRows(doc, "", own, command != "")
	}
	if *update {
		if err := os.WriteFile(page, doc.Bytes(), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if !bytes.Equal(current, doc.Bytes()) {
		t.Errorf("%s does not match the tool table; if the change is meant, run `make generate`", page)
	}
}

func commandOf(tool Tool) string {
	if tool.set == setAnalyze && tool.Command.Use == "" {
		tool = analyzeFiles()
	}
	return cmp.Or(tool.Command.flagsOf, strings.TrimSpace(tool.Command.Parent+" "+tool.Command.Use))
}

func splitShared(params []param) (own []param, sentence string) {
	own = slices.Clone(params)
	for _, group := range sharedGroups() {
		inGroup := func(p param) bool {
			return slices.ContainsFunc(group.params, func(q param) bool { return reflect.DeepEqual(p, q) })
		}
		if rest := slices.DeleteFunc(slices.Clone(own), inGroup); len(own)-len(rest) == len(group.params) {
			own = rest
			sentence += fmt.Sprintf(" Also takes the [%s arguments](#%[1]s-arguments).", strings.ToLower(group.title))
		}
	}
	return own, sentence
}

func writeRows(doc *bytes.Buffer, prefix string, params []param, hasFlags bool) {
	for _, p := range params {
		value, kind, name, flag := p, p.kind.schemaType(), prefix+p.name, ""
		if p.item != nil {
			value, kind = *p.item, "list of "+p.item.kind.schemaType()+"s"
		}
		if hasFlags && p.isFlag() {
			flag = "`--" + p.flagName() + "`"
		}
		fmt.Fprintf(doc, "| `%s` | %s | %s | %s |\n", name, kind, flag, notesOn(p, value))
		if p.item != nil {
			name += "[]"
		}
		writeRows(doc, name+".", value.fields, hasFlags && p.isSpread() && !p.shell.isOmitted)
	}
}

func notesOn(p, value param) string {
	var notes []string
	if p.needed {
		notes = append(notes, "Required")
	}
	if p.isHidden {
		notes = append(notes, "Unlisted")
	}
	if about := cmp.Or(p.details, p.about); about != "" {
		notes = append(notes, about)
	}
	if value.choices != nil {
		notes = append(notes, "`"+strings.Join(value.choices, "`, `")+"`")
	}
	if value.bounds != nil {
		notes = append(notes, fmt.Sprintf("%g to %g", value.bounds[0], value.bounds[1]))
	}
	return strings.Join(notes, ". ")
}

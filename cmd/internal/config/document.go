package config

import (
	"encoding/json"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"
)

// A document is valid TOML with the places of its values, so that one can be
// changed without touching a byte of the rest.
type document struct {
	text   string
	values map[string]assignment // by canonical name
	tables map[string]int        // where each table's last line ends; "" is the top level
}

// An assignment is `key = value`, as offsets into the text.
type assignment struct{ start, value, end int }

func scan(text string) document {
	d := document{text, map[string]assignment{}, map[string]int{}}
	var p unstable.Parser
	p.Reset([]byte(text))
	prefix := ""
	for p.NextExpression() {
		node := p.Expression()
		name, end := keyOf(node)
		if node.Kind == unstable.KeyValue {
			start := int(node.Raw.Offset)
			value := len(text) - len(strings.TrimLeft(text[end:], " \t="))
			end = start + int(node.Raw.Length)
			d.values[canonical(prefix+name)] = assignment{start, value, end}
		} else {
			prefix = canonical(name + ".")
		}
		d.tables[prefix] = d.lineEnd(end)
	}
	return d
}

func keyOf(node *unstable.Node) (name string, end int) {
	var parts []string
	for it := node.Key(); it.Next(); {
		part := it.Node()
		parts = append(parts, string(part.Data))
		end = int(part.Raw.Offset + part.Raw.Length)
	}
	return strings.Join(parts, "."), end
}

// lineEnd returns the offset just after the line that holds offset.
func (d document) lineEnd(offset int) int {
	if i := strings.IndexByte(d.text[offset:], '\n'); i >= 0 {
		return offset + i + 1
	}
	return len(d.text)
}

// with returns the text with name set to value, a TOML literal.
func (d document) with(name, value string) string {
	if a, ok := d.values[name]; ok {
		return d.text[:a.value] + value + d.text[a.end:]
	}
	// A new line goes at the end of the innermost table that exists for it.
	parts := strings.Split(name, ".")
	if strings.HasPrefix(name, cataloguePrefix) {
		id, part := splitCatalogueName(name)
		parts = []string{parts[0], id, part}
	}
	at, depth := d.tables[""], 0
	for i := 1; i < len(parts); i++ {
		if end, ok := d.tables[strings.Join(parts[:i], ".")+"."]; ok {
			at, depth = end, i
		}
	}
	parts = parts[depth:]
	for i, part := range parts {
		if !only(part, lowerAndDigits+"_-") {
			parts[i] = literal(part)
		}
	}
	newline := "\n"
	if strings.Contains(d.text, "\r\n") {
		newline = "\r\n"
	}
	head := d.text[:at]
	if head != "" && !strings.HasSuffix(head, "\n") {
		head += newline
	}
	return head + strings.Join(parts, ".") + " = " + value + newline + d.text[at:]
}

// without returns the text without name's assignment. A comment on its line stays.
func (d document) without(name string) string {
	a, ok := d.values[name]
	if !ok {
		return d.text
	}
	if end := d.lineEnd(a.end); strings.TrimSpace(d.text[a.end:end]) == "" {
		return strings.TrimRight(d.text[:a.start], " \t") + d.text[end:]
	}
	return d.text[:a.start] + strings.TrimLeft(d.text[a.end:], " \t")
}

// literal spells a parsed value in TOML, which reads these types as JSON writes them.
func literal(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value)
	return strings.TrimSpace(text.String())
}

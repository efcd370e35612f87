package textedit

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

// TOML edits TOML.
type TOML struct {
	// Dotted writes a key whose table is missing as a dotted key, and not under a new header,
	// which would capture whatever the user adds at the end of the file.
	Dotted bool
}

// statement is a table header or an assignment, and where it stands.
type statement struct {
	key        []string // in full
	table      []string // the table that it opens, or is written in
	start, end int
	value      int  // where an assignment's value starts; 0 for a header
	inline     bool // written inside braces
	opens      bool // its value is a table in braces
}

// Decode returns the top-level table.
func (TOML) Decode(text string) (map[string]any, error) {
	var tree map[string]any
	err := toml.Unmarshal([]byte(text), &tree)
	if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, column := syntax.Position()
		err = fmt.Errorf("line %d, column %d: %s", line, column, strings.TrimPrefix(err.Error(), "toml: "))
	}
	return tree, err
}

// Set gives the key at path a string, a number, a boolean or a list of strings, making its parents.
func (f TOML) Set(text string, path []string, value any) string {
	literal, parent, eol := tomlLiteral(value), path[:len(path)-1], newline(text)
	assignment := func(table []string) string { return tomlKey(path[len(table):]) + " = " + literal }

	// TOML lets a table be defined in one place only, so a new key joins its siblings.
	var sibling, braces, neighbour *statement
	for _, s := range statements(text) {
		switch {
		case s.value > 0 && slices.Equal(s.key, path):
			return splice(text, s.value, s.end, literal)
		case s.opens && hasPrefix(parent, s.key):
			sibling, braces = nil, &s
		case s.value > 0 && hasPrefix(parent, s.key): // a plain value where a table belongs
			return f.Set(splice(text, s.value, s.end, "{}"), path, value)
		case hasPrefix(parent, s.table) && hasPrefix(s.key, parent),
			braces != nil && slices.Equal(s.table, braces.key):
			sibling = &s
		case hasPrefix(parent, s.table) && (neighbour == nil || len(s.table) >= len(neighbour.table)):
			neighbour = &s // the last line of the innermost table around the key
		}
	}
	if sibling == nil && braces == nil && f.Dotted {
		sibling = neighbour
	}
	switch {
	case braces != nil && sibling != nil:
		return splice(text, sibling.end, sibling.end, ", "+assignment(braces.key))
	case braces != nil:
		return splice(text, braces.value+1, braces.value+1, " "+assignment(braces.key)+" ")
	case sibling != nil:
		if f.Dotted {
			text = terminated(text)
		}
		at := lineEnd(text, sibling.end)
		return splice(text, at, at, eol+indentAt(text, sibling.start)+assignment(sibling.table))
	case f.Dotted || len(parent) == 0:
		return assignment(nil) + eol + text
	case text != "":
		text = terminated(text) + eol
	}
	return text + "[" + tomlKey(parent) + "]" + eol + assignment(parent) + eol
}

// Remove takes out the value or the table at path. A comment beside a single value stays.
func (TOML) Remove(text string, path []string) string {
	for _, s := range slices.Backward(statements(text)) {
		switch {
		case !hasPrefix(s.key, path), s.inline && hasPrefix(s.table, path): // the latter goes with its braces
		case s.inline:
			text = cutInline(text, s)
		case s.value > 0 && !s.opens && len(s.key) == len(path) && !isBlank(text[s.end:lineEnd(text, s.end)]):
			text = text[:s.start] + strings.TrimLeft(text[s.end:], blanks)
		default:
			start := lineStart(text, s.start)
			text = splice(text, start, nextLine(text, s.end), "")
			// A header takes the blank line that set it off.
			above := lineStart(text, len(strings.TrimSuffix(strings.TrimSuffix(text[:start], "\n"), "\r")))
			if s.value == 0 && isBlank(text[above:start]) {
				text = splice(text, above, start, "")
			}
		}
	}
	return text
}

// cutInline removes an assignment from between braces, with one of its commas.
func cutInline(text string, s statement) string {
	if after := strings.TrimLeft(text[s.end:], blanks+lineBreaks); strings.HasPrefix(after, ",") {
		return cut(text, s.start, len(text)-len(after)+1)
	}
	if before := strings.TrimRight(text[:s.start], blanks); strings.HasSuffix(before, ",") {
		return splice(text, len(before)-1, s.end, "")
	}
	return cut(text, s.start, s.end)
}

// statements lists a text's headers and assignments, in the order written.
func statements(text string) []statement {
	var (
		list   []statement
		table  []string
		parser unstable.Parser
	)
	parser.Reset([]byte(text))
	for parser.NextExpression() {
		node := parser.Expression()
		if node.Kind == unstable.KeyValue {
			list = appendAssignment(list, text, node, table, false)
			continue
		}
		var end int
		table, end = keyOf(node)
		list = append(list, statement{key: table, table: table, start: end, end: end})
	}
	return list
}

func appendAssignment(list []statement, text string, node *unstable.Node, table []string, inline bool) []statement {
	key, keyEnd := keyOf(node)
	s := statement{
		key: slices.Concat(table, key), table: table,
		start: int(node.Raw.Offset), end: int(node.Raw.Offset + node.Raw.Length),
		value:  len(text) - len(strings.TrimLeft(text[keyEnd:], blanks+"=")),
		inline: inline, opens: node.Value().Kind == unstable.InlineTable,
	}
	list = append(list, s)
	for members := node.Value().Children(); s.opens && members.Next(); {
		list = appendAssignment(list, text, members.Node(), s.key, true)
	}
	return list
}

// keyOf returns the parts of a node's dotted key, and where the key ends.
func keyOf(node *unstable.Node) (key []string, end int) {
	for parts := node.Key(); parts.Next(); {
		part := parts.Node()
		key, end = append(key, string(part.Data)), int(part.Raw.Offset+part.Raw.Length)
	}
	return key, end
}

func hasPrefix(key, prefix []string) bool {
	return len(key) >= len(prefix) && slices.Equal(key[:len(prefix)], prefix)
}

// tomlKey spells a dotted key, with quotes around the parts that need them.
func tomlKey(path []string) string {
	const bare = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-"
	parts := slices.Clone(path)
	for i, part := range parts {
		if part == "" || strings.Trim(part, bare) != "" {
			parts[i] = tomlLiteral(part)
		}
	}
	return strings.Join(parts, ".")
}

// tomlLiteral spells a value as JSON does, which TOML reads the same way but for a bare DEL.
func tomlLiteral(value any) string {
	switch value.(type) {
	case string, []string:
		return strings.ReplaceAll(jsonLiteral(value), "\x7f", `\u007f`)
	}
	text, _ := json.Marshal(value) // numbers and booleans always encode
	return string(text)
}

package textedit

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// JSON edits JSON, with comments and trailing commas unless it is Strict.
type JSON struct{ Strict bool }

// Decode returns the top-level object. Its errors never quote the text.
func (f JSON) Decode(text string) (map[string]any, error) {
	root, err := parseJSON(withRoot(text))
	if err != nil {
		// What follows "literal" is the file's own text, which may be a key.
		cause, _, _ := strings.Cut(strings.TrimPrefix(err.Error(), "hujson: "), "literal: ")
		if strings.HasSuffix(cause, "invalid ") {
			cause += "value"
		}
		return nil, errors.New(cause)
	}
	if root.Value.Kind() != '{' {
		return nil, errors.New("the top level is not a JSON object")
	}
	if f.Strict && !root.IsStandard() {
		return nil, errors.New("it has a comment or a trailing comma, which this client cannot read")
	}
	root.Standardize()
	decoder := json.NewDecoder(strings.NewReader(root.String()))
	decoder.UseNumber()
	var tree map[string]any
	if err := decoder.Decode(&tree); err != nil {
		return nil, fmt.Errorf("reading JSON: %w", err)
	}
	return tree, nil
}

// Set gives the key at path a string or a list of strings, making its parents.
func (f JSON) Set(text string, path []string, value any) string {
	text = withRoot(text)
	parent, err := parseJSON(text)
	if err != nil {
		return text
	}
	for depth, name := range path {
		last, literal := depth == len(path)-1, "{}"
		if last {
			literal = jsonLiteral(value)
		}
		members, at := findMember(parent, name)
		switch {
		case at < 0:
			text = appendMember(text, parent, jsonLiteral(name)+": "+literal)
		case last || members[at].Value.Value.Kind() != '{':
			text = splice(text, members[at].Value.StartOffset, members[at].Value.EndOffset, literal)
		default:
			parent = members[at].Value
			continue
		}
		if !last {
			return f.Set(text, path, value) // afresh, since the positions have moved
		}
	}
	return text
}

// Remove takes out the key at path.
func (f JSON) Remove(text string, path []string) string {
	value, err := parseJSON(text)
	if err != nil {
		return text
	}
	for depth, name := range path {
		members, at := findMember(value, name)
		if at < 0 {
			break
		}
		if depth == len(path)-1 {
			return f.Remove(cutMember(text, value, at), path) // it may have hidden a namesake
		}
		value = members[at].Value
	}
	return text
}

// parseJSON parses text, keeping its positions. hujson ends a comment only at
// a line feed, whereas editors also end it at a lone CR or the end of the file.
func parseJSON(text string) (hujson.Value, error) {
	return hujson.Parse([]byte(strings.NewReplacer("\r\n", "\r\n", "\r", "\n").Replace(text) + "\n"))
}

// withRoot adds an empty object to a text that has only comments, or nothing.
func withRoot(text string) string {
	if _, err := parseJSON("{}" + text); err != nil {
		return text
	}
	return terminated(text) + "{}" + newline(text)
}

// findMember returns an object's members and the index of the last with that
// name, which is the one that clients obey, or -1.
func findMember(value hujson.Value, name string) ([]hujson.ObjectMember, int) {
	if object, ok := value.Value.(*hujson.Object); ok {
		for i, member := range slices.Backward(object.Members) {
			if member.Name.Value.(hujson.Literal).String() == name {
				return object.Members, i
			}
		}
	}
	return nil, -1
}

// appendMember adds a member to an object, laid out like its neighbours.
func appendMember(text string, object hujson.Value, member string) string {
	members, brace := object.Value.(*hujson.Object).Members, object.EndOffset-1
	at := len(strings.TrimRight(text[:brace], blanks+lineBreaks))
	eol, outer := newline(text), indentAt(text, object.StartOffset)
	indent, braceBelow := outer+indentStep(text), lineEnd(text, at) < brace
	if braceBelow {
		at = lineEnd(text, at)
	}
	if len(members) == 0 {
		if braceBelow {
			return splice(text, at, at, eol+indent+member)
		}
		if object.StartOffset > 0 && !strings.ContainsAny(strings.TrimSpace(text), lineBreaks) {
			return splice(text, at, at, member)
		}
		return splice(text, at, brace, eol+indent+member+eol+outer)
	}

	last := members[len(members)-1]
	if lineStart(text, last.Name.StartOffset) > object.StartOffset {
		indent = indentAt(text, last.Name.StartOffset)
	}
	lead := " "
	if braceBelow {
		lead = eol + indent
	}
	if commaAfter(text, last) >= 0 {
		return splice(text, at, at, lead+member+",")
	}
	return splice(splice(text, at, at, lead+member), last.Value.EndOffset, last.Value.EndOffset, ",")
}

// cutMember removes one of an object's members, and the comma that it needed.
func cutMember(text string, object hujson.Value, index int) string {
	members, size := object.Value.(*hujson.Object).Members, len(text)
	start, end := members[index].Name.StartOffset, members[index].Value.EndOffset
	if comma := commaAfter(text, members[index]); comma >= 0 {
		text = cut(splice(text, comma, comma+1, ""), start, end)
	} else if text = cut(text, start, end); index > 0 {
		comma = commaAfter(text, members[index-1])
		text = splice(text, comma, comma+1, "")
	}
	if inside, brace := object.StartOffset+1, object.EndOffset-1-(size-len(text)); isBlank(text[inside:brace]) {
		return splice(text, inside, brace, "")
	}
	return text
}

// commaAfter returns the position of the comma that follows a member, or -1.
func commaAfter(text string, member hujson.ObjectMember) int {
	if at := member.Value.EndOffset + len(member.Value.AfterExtra); text[at] == ',' {
		return at
	}
	return -1
}

// indentStep returns one level of the text's indentation.
func indentStep(text string) string {
	var step string
	for at := 0; at < len(text) && step == ""; at = nextLine(text, at) {
		if indent := indentAt(text, at); strings.HasPrefix(text[at+len(indent):], `"`) {
			step = indent
		}
	}
	return cmp.Or(step, "  ")
}

func jsonLiteral(value any) string {
	list, ok := value.([]string)
	if !ok {
		return string(hujson.String(value.(string)))
	}
	items := make([]string, len(list))
	for i, item := range list {
		items[i] = jsonLiteral(item)
	}
	return "[" + strings.Join(items, ", ") + "]"
}

package tools

import (
	"bytes"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/server/message"
)

// isAbsent covers the ways in which models say "not given".
func isAbsent(given any) bool {
	if raw, ok := given.(json.RawMessage); ok {
		raw = bytes.TrimSpace(raw)
		return len(raw) == 0 || string(raw) == "null" || string(raw) == `""`
	}
	return given == nil || given == ""
}

// isLeftToDefault reports whether a value such as "auto" stands for giving none.
func (p param) isLeftToDefault(given any) bool {
	if p.needed || p.kind == kindPath || p.kind == kindList || p.kind == kindJSON || p.kind == kindText && p.choices == nil && !p.isToken {
		return false
	}
	content, _ := contentOf(given)
	word := strings.ToLower(strings.TrimSpace(content))
	return (word == "auto" || word == "default") && !slices.Contains(p.choices, word)
}

// contentOf returns a string's content, or any other value's JSON.
func contentOf(given any) (content string, isString bool) {
	raw, isJSON := given.(json.RawMessage)
	if !isJSON {
		content, _ = given.(string)
		return content, true
	}
	if raw = bytes.TrimSpace(raw); raw[0] == '"' && json.Unmarshal(raw, &content) == nil {
		return content, true
	}
	return string(raw), false
}

// hasTooManyValues holds JSON inside a string to the bound that the transports set on the rest.
func hasTooManyValues(content string) bool {
	return isStructured(content) && strings.Count(content, ",")+strings.Count(content, "[")+strings.Count(content, "{") > message.MaxValues
}

func isStructured(content string) bool {
	content = strings.TrimSpace(content)
	return strings.HasPrefix(content, "[") || strings.HasPrefix(content, "{")
}

// fieldsOf opens an object, or one inside a string, or reads a shorter way of writing it.
func fieldsOf(object param, given any, content string) (fields map[string]any, ok bool) {
	if fields, ok = given.(map[string]any); ok {
		return fields, true
	}
	fields = map[string]any{}
	var decoded map[string]json.RawMessage
	if json.Unmarshal([]byte(content), &decoded) == nil {
		for key, value := range decoded {
			fields[key] = value
		}
		return fields, true
	}
	if isStructured(content) { // [10, 10, 90, 90] may be two corners, or a corner and a size
		return nil, false
	}
	if strings.Count(content, ",")+1 == object.inOrder {
		for i, value := range strings.Split(content, ",") {
			fields[object.fields[i].name] = value
		}
		return fields, true
	}
	if size, isSize := providers.ParsePixels(content); isSize && len(object.fields) > 1 && object.fields[0].name == "width" {
		return map[string]any{"width": strconv.Itoa(size.X), "height": strconv.Itoa(size.Y)}, true
	}
	if i := slices.IndexFunc(object.fields, param.hasOperand); i >= 0 && object.name != "" { // an overlay by its path alone
		return map[string]any{object.fields[i].name: given}, true
	}
	return nil, false
}

// itemsOf opens a list, one inside a string, or numbers between commas. Anything else is a list of one.
func itemsOf(item param, given any, content string) []any {
	if items, ok := given.([]any); ok {
		return items
	}
	var decoded []json.RawMessage
	switch {
	case json.Unmarshal([]byte(content), &decoded) == nil:
		return anys(decoded)
	case item.kind.isNumeric():
		return anys(strings.SplitN(content, ",", message.MaxValues))
	}
	return []any{given}
}

func anys[T any](values []T) []any {
	items := make([]any, len(values))
	for i, value := range values {
		items[i] = value
	}
	return items
}

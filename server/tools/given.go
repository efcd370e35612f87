package tools

import (
	"bytes"
	"encoding/json"
	"strings"
)

// isAbsent covers the ways in which models say "not given".
func isAbsent(given any) bool {
	if raw, ok := given.(json.RawMessage); ok {
		raw = bytes.TrimSpace(raw)
		return len(raw) == 0 || string(raw) == "null" || string(raw) == `""`
	}
	return given == nil || given == ""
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

// fieldsOf opens an object, one inside a string, or the bare values of an ordered one.
func fieldsOf(object param, given any) (fields map[string]any, ok bool) {
	if fields, ok = given.(map[string]any); ok {
		return fields, true
	}
	content, _ := contentOf(given)
	fields = map[string]any{}
	var decoded map[string]json.RawMessage
	if json.Unmarshal([]byte(content), &decoded) == nil {
		for key, value := range decoded {
			fields[key] = value
		}
		return fields, true
	}
	if strings.Count(content, ",")+1 != object.inOrder {
		return nil, false
	}
	for i, value := range strings.Split(content, ",") {
		fields[object.fields[i].name] = value
	}
	return fields, true
}

// itemsOf opens a list, or one inside a string. Anything else is a list of one.
func itemsOf(given any) []any {
	if items, ok := given.([]any); ok {
		return items
	}
	content, _ := contentOf(given)
	var decoded []json.RawMessage
	if json.Unmarshal([]byte(content), &decoded) != nil {
		return []any{given}
	}
	return anys(decoded)
}

func anys[T any](values []T) []any {
	items := make([]any, len(values))
	for i, value := range values {
		items[i] = value
	}
	return items
}

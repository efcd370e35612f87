package simulator

import (
	"fmt"
	"strings"
)

// example returns a plain value that fits a JSON Schema. It follows the
// keywords that the API documents for structured output.
func example(root, schema object, depth int) any {
	const maxDepth = 12 // A schema may refer to itself.
	nested := func(v any) any {
		child, _ := v.(object)
		return example(root, child, depth+1)
	}
	if depth > maxDepth {
		return nil
	}
	if ref, ok := schema["$ref"].(string); ok {
		target := root
		for _, name := range strings.Split(ref, "/")[1:] {
			target, _ = target[name].(object)
		}
		return nested(target)
	}
	if value, ok := schema["const"]; ok {
		return value
	}
	if value, ok := first(schema["enum"]); ok {
		return value
	}
	for _, keyword := range []string{"anyOf", "oneOf"} {
		if choice, ok := first(schema[keyword]); ok {
			return nested(choice)
		}
	}

	kind, ok := first(schema["type"])
	if !ok {
		kind = schema["type"]
	}
	switch kind {
	case "string":
		return "simulated"
	case "integer", "number":
		for _, bound := range []string{"minimum", "maximum"} {
			if value, ok := schema[bound]; ok {
				return value
			}
		}
		return 1
	case "boolean":
		return true
	case "null":
		return nil
	case "array":
		if cues := exampleCues(schema["items"], nested); cues != nil {
			return cues
		}
		least, _ := schema["minItems"].(float64)
		items := make([]any, int(min(max(least, 1), 100)))
		item := nested(schema["items"])
		for i := range items {
			items[i] = item
		}
		return items
	}
	value := object{}
	properties, _ := schema["properties"].(object)
	for name, property := range properties {
		value[name] = nested(property)
		if name == "box_2d" {
			value[name] = []int{250, 125, 750, 625} // top, left, bottom and right, in thousandths
		}
	}
	return value
}

// exampleCues returns three cues in order if item has a start and an end, and otherwise nil.
func exampleCues(item any, example func(any) any) (cues []any) {
	schema, _ := item.(object)
	properties, _ := schema["properties"].(object)
	for name := range properties {
		unit, ok := strings.CutPrefix(name, "start")
		if !ok || properties["end"+unit] == nil {
			continue
		}
		for i := range 3 {
			cue, ok := example(item).(object)
			if !ok {
				return nil
			}
			for field, ms := range map[string]int{name: i * 2000, "end" + unit: i*2000 + 1500} {
				if _, isText := cue[field].(string); isText {
					cue[field] = fmt.Sprintf("00:%02d.%03d", ms/1000, ms%1000)
				} else if strings.HasSuffix(strings.ToLower(unit), "ms") {
					cue[field] = ms
				} else {
					cue[field] = float64(ms) / 1000
				}
			}
			cues = append(cues, cue)
		}
		return cues
	}
	return nil
}

func first(list any) (any, bool) {
	if items, _ := list.([]any); len(items) > 0 {
		return items[0], true
	}
	return nil, false
}

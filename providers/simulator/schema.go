package simulator

import "strings"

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
	}
	return value
}

func first(list any) (any, bool) {
	if items, _ := list.([]any); len(items) > 0 {
		return items[0], true
	}
	return nil, false
}

package tools

import (
	"encoding/json"
	"fmt"
	"slices"
)

// Schema returns the JSON Schema of the tool's listed arguments.
func (t Tool) Schema() (json.RawMessage, error) {
	return json.Marshal(object("", "", t.params...).schema())
}

// schemaType is one plain type, since some clients hide every tool when they
// meet a union or an untyped property.
func (k kind) schemaType() string {
	switch k {
	case kindInteger, kindPixels, kindBytes:
		return "integer"
	case kindNumber:
		return "number"
	case kindBoolean:
		return "boolean"
	case kindList:
		return "array"
	case kindObject:
		return "object"
	}
	return "string"
}

type schema struct {
	Type        string     `json:"type"`
	Description string     `json:"description,omitempty"`
	Enum        []string   `json:"enum,omitempty"`
	Minimum     *float64   `json:"minimum,omitempty"`
	Maximum     *float64   `json:"maximum,omitempty"`
	Items       *schema    `json:"items,omitempty"`
	Properties  properties `json:"properties,omitzero"`
	Required    []string   `json:"required,omitempty"`
}

func (p param) schema() *schema {
	listed := slices.DeleteFunc(slices.Clone(p.fields), func(field param) bool { return field.isHidden })
	s := &schema{Type: p.kind.schemaType(), Description: p.about, Enum: p.choices, Properties: listed}
	if p.bounds != nil {
		s.Minimum, s.Maximum = &p.bounds[0], &p.bounds[1]
	}
	if p.item != nil {
		s.Items = p.item.schema()
	}
	for _, field := range listed {
		if field.needed {
			s.Required = append(s.Required, field.name)
		}
	}
	return s
}

// properties marshals in the order written, so that a model reads the main arguments first.
type properties []param

func (ps properties) MarshalJSON() ([]byte, error) {
	out := []byte{'{'}
	for i, p := range ps {
		value, err := json.Marshal(p.schema())
		if err != nil {
			return nil, err
		}
		if i > 0 {
			out = append(out, ',')
		}
		out = fmt.Appendf(out, "%q:%s", p.name, value)
	}
	return append(out, '}'), nil
}

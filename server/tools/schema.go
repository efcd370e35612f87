package tools

import (
	"encoding/json"
	"fmt"
	"slices"
)

// kind is what an argument holds. Each has one plain JSON Schema type, since
// some clients hide every tool when they meet a union or an untyped property.
type kind int

const (
	kindText kind = iota
	kindPath      // a media source or a destination
	kindJSON      // any JSON document, advertised as a string
	kindInteger
	kindNumber
	kindFlag
	kindList
	kindObject
)

func (k kind) schemaType() string {
	return [...]string{"string", "string", "string", "integer", "number", "boolean", "array", "object"}[k]
}

// param describes one argument. It yields the published schema and steers normalising.
type param struct {
	name, about string
	kind        kind
	needed      bool
	aliases     []string
	choices     []string
	bounds      *[2]float64
	item        *param  // of a list
	fields      []param // of an object
}

func text(name, about string) param     { return param{name: name, about: about, kind: kindText} }
func path(name, about string) param     { return param{name: name, about: about, kind: kindPath} }
func document(name, about string) param { return param{name: name, about: about, kind: kindJSON} }
func integer(name, about string) param  { return param{name: name, about: about, kind: kindInteger} }
func number(name, about string) param   { return param{name: name, about: about, kind: kindNumber} }
func flag(name, about string) param     { return param{name: name, about: about, kind: kindFlag} }

func choice[T ~string](name, about string, choices ...T) param {
	p := text(name, about)
	for _, c := range choices {
		p.choices = append(p.choices, string(c))
	}
	return p
}

func object(name, about string, fields ...param) param {
	return param{name: name, about: about, kind: kindObject, fields: fields}
}

// listOf makes a list of item, which lends the list its name and description.
func listOf(item param) param {
	list := param{name: item.name, about: item.about, kind: kindList, item: &item}
	item.about = ""
	return list
}

func (p param) required() param {
	p.needed = true
	return p
}

func (p param) between(low, high float64) param {
	p.bounds = &[2]float64{low, high}
	return p
}

// or adds names that are understood but not advertised.
func (p param) or(aliases ...string) param {
	p.aliases = slices.Concat(p.aliases, aliases)
	return p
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
	s := &schema{Type: p.kind.schemaType(), Description: p.about, Enum: p.choices, Properties: p.fields}
	if p.bounds != nil {
		s.Minimum, s.Maximum = &p.bounds[0], &p.bounds[1]
	}
	if p.item != nil {
		s.Items = p.item.schema()
	}
	for _, field := range p.fields {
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

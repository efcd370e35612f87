package message

import "encoding/json"

// maxOutline is far more than a message's id and method take.
const maxOutline = 4 << 10

// outline is a JSON text with its inner objects and arrays emptied, as in
// {"method":"tools/call","params":{},"id":7}. It is built as the text streams
// past, since clients put the id last and a decoder would hold each string whole.
type outline struct {
	text   []byte
	values int // about how many the whole text has

	depth             int
	inString, escaped bool
}

// name sets a message's id and method. Whoever handles it says what is wrong with one that has neither.
func (o *outline) name(m *Message) { _ = json.Unmarshal(o.text, m) }

func (o *outline) scan(piece []byte) {
	for _, b := range piece {
		depth := o.depth
		switch {
		case o.escaped:
			o.escaped = false
		case o.inString:
			o.escaped, o.inString = b == '\\', b != '"'
		case b == '"':
			o.inString = true
		case b == ',':
			o.values++
		case b == '{', b == '[':
			o.values++
			o.depth++
		case b == '}', b == ']':
			o.depth--
		case b <= ' ':
			continue
		}
		if min(depth, o.depth) <= 1 && len(o.text) < maxOutline {
			o.text = append(o.text, b)
		}
	}
}

package svg

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/charset"
)

const (
	svgNamespace   = "http://www.w3.org/2000/svg"
	xlinkNamespace = "http://www.w3.org/1999/xlink"
	// longestPreamble is how far into a file the <svg> tag may end.
	longestPreamble = 64 << 10
)

func newDecoder(r io.Reader) *xml.Decoder {
	decoder := xml.NewDecoder(r)
	decoder.CharsetReader = charset.NewReaderLabel
	return decoder
}

// Sniff reports whether content is XML whose first element is <svg>.
func Sniff(r io.Reader) bool {
	decoder := newDecoder(io.LimitReader(r, longestPreamble))
	decoder.Strict = false // entities are not known yet
	for {
		token, err := decoder.RawToken()
		if err != nil {
			return false
		}
		if start, ok := token.(xml.StartElement); ok {
			return start.Name.Local == "svg"
		}
	}
}

// readTree builds the elements as HTML nodes, which is what CSS selectors
// match, so their names are in lower case. It leaves out an editor's own elements.
func (d *Document) readTree(onlyRoot bool) error {
	decoder := newDecoder(bytes.NewReader(d.source))
	top := &html.Node{Type: html.DocumentNode}
	open, depth, count := top, 0, 0
	for d.root == nil || open != top && !onlyRoot {
		token, err := decoder.Token()
		if err != nil {
			return fmt.Errorf("this SVG is not well-formed XML: %w", err)
		}
		switch token := token.(type) {
		case xml.Directive:
			if decoder.Entity, err = d.entities(token); err != nil {
				return err
			}
		case xml.ProcInst:
			if token.Target == "xml-stylesheet" {
				return &UnsupportedError{Feature: "a style sheet in another file"}
			}
		case xml.StartElement:
			if count++; count > maxElements {
				return errTooManyElements()
			}
			if space := token.Name.Space; space != "" && space != svgNamespace {
				if err := decoder.Skip(); err != nil {
					return fmt.Errorf("this SVG is not well-formed XML: %w", err)
				}
				continue
			}
			if depth++; depth > maxDepth {
				return errTooDeep()
			}
			element := d.newElement(token)
			open.AppendChild(element)
			open, d.root = element, top.FirstChild
		case xml.EndElement:
			open, depth = open.Parent, depth-1
		case xml.CharData:
			if open != top && len(bytes.TrimSpace(token)) > 0 {
				open.AppendChild(&html.Node{Type: html.TextNode, Data: string(token)})
			}
		}
	}
	if d.root.Data != "svg" {
		return errors.New("its first element is not <svg>")
	}
	return nil
}

func (d *Document) newElement(start xml.StartElement) *html.Node {
	n := &html.Node{Type: html.ElementNode, Data: strings.ToLower(start.Name.Local)}
	for _, a := range start.Attr {
		// Pasted markup often leaves the xlink prefix undeclared.
		if space := a.Name.Space; space == "" || space == xlinkNamespace || space == "xlink" {
			n.Attr = append(n.Attr, html.Attribute{Key: a.Name.Local, Val: a.Value})
		}
	}
	if id := attr(n, "id"); id != "" && d.byID[id] == nil {
		d.byID[id] = n
	}
	return n
}

// entities reads the abbreviations that Illustrator declares in the DOCTYPE.
// Those that name a file or another entity stay undefined, so using one is an error.
func (d *Document) entities(doctype []byte) (map[string]string, error) {
	defined := map[string]string{}
	references := bytes.Count(d.source, []byte("&"))
	for _, match := range regexp.MustCompile(`<!ENTITY\s+(\S+)\s+(?:"([^"&<]*)"|'([^'&<]*)')`).FindAllSubmatch(doctype, -1) {
		value := string(match[2]) + string(match[3])
		if int64(len(value))*int64(references) > MaxBytes {
			return nil, fmt.Errorf("this SVG's entities may expand to more than %d MB", MaxBytes/1_000_000)
		}
		defined[string(match[1])] = value
	}
	return defined, nil
}

// textOf returns all the text inside an element.
func textOf(n *html.Node) string {
	var text strings.Builder
	for inner := range n.Descendants() {
		if inner.Type == html.TextNode {
			text.WriteString(inner.Data)
		}
	}
	return text.String()
}

func errTooManyElements() error {
	return fmt.Errorf("this SVG has more than %d elements, counting each reuse", maxElements)
}

func errTooDeep() error {
	return fmt.Errorf("this SVG is nested more than %d deep, or refers to itself", maxDepth)
}

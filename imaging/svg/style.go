package svg

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mazznoer/csscolorparser"
	"golang.org/x/net/html"
)

const defaultFontSize = 16

// style is an element's properties. Those that are inherited are looked up in its ancestors.
type style struct {
	parent   *style
	values   map[string]string
	fontSize float64
}

// own returns a property that is not inherited, or "".
func (s *style) own(name string) string {
	if value := s.values[name]; value != "inherit" || s.parent == nil {
		return value
	}
	return s.parent.own(name)
}

// inherited returns a property from the nearest element that sets it, or "".
func (s *style) inherited(name string) string {
	for ; s != nil; s = s.parent {
		switch value := s.values[name]; value {
		case "", "inherit", "unset":
		case "initial":
			return ""
		default:
			return value
		}
	}
	return ""
}

func (c *compiler) styleOf(n *html.Node, parent *style) *style {
	s := &style{parent: parent, values: map[string]string{}, fontSize: defaultFontSize}
	for _, a := range n.Attr {
		s.values[a.Key] = strings.TrimSpace(a.Val)
	}
	for _, d := range c.styles[n] {
		// A browser that lacks a colour's notation keeps the value before it, which exporters count on.
		if s.values[d.name] != "" && (strings.HasPrefix(d.value, "color(") || strings.HasPrefix(d.value, "light-dark(")) {
			continue
		}
		if onlyAsAttribute(n, d) {
			c.refuse("the CSS property " + d.name)
		}
		s.values[d.name] = d.value
	}
	for name, value := range s.values {
		if strings.HasPrefix(value, "var(") && !strings.HasPrefix(name, "--") {
			s.values[name] = s.substitute(value)
		}
	}
	if parent != nil {
		s.fontSize = parent.fontSize
	}
	if size, ok := parseLength(s.values["font-size"], s.fontSize, s.fontSize); ok {
		s.fontSize = size
	}
	return s
}

// onlyAsAttribute reports whether CSS sets something that is read only from attributes, or not at all.
func onlyAsAttribute(n *html.Node, d declaration) bool {
	switch d.name {
	case "transform", "rotate", "scale", "translate", "animation", "animation-name", "offset-path", "mask-image", "d":
		return d.value != "none"
	case "x", "y", "cx", "cy", "r", "rx", "ry", "width", "height":
		return slices.Contains([]string{"rect", "circle", "ellipse", "image"}, n.Data)
	}
	return false
}

// substitute resolves a value of the form var(--name, fallback).
func (s *style) substitute(value string) string {
	for range maxDepth {
		inner, ok := strings.CutPrefix(value, "var(")
		if !ok {
			return value
		}
		name, fallback, _ := strings.Cut(strings.TrimSuffix(inner, ")"), ",")
		value = cmp.Or(s.inherited(strings.TrimSpace(name)), strings.TrimSpace(fallback))
	}
	return ""
}

// styleInPlace returns the style of an element that is referred to, such as a
// clip or a gradient. It inherits from where it stands, not from what uses it.
func (c *compiler) styleInPlace(n *html.Node) *style {
	if n.Type != html.ElementNode {
		return nil
	}
	return c.styleOf(n, c.styleInPlace(n.Parent))
}

// rgba is a colour from 0 to 1, not premultiplied.
type rgba struct{ r, g, b, a float64 }

func (c *compiler) color(value string, s *style) rgba {
	if strings.EqualFold(value, "currentColor") {
		if value = s.inherited("color"); strings.EqualFold(value, "currentColor") {
			return c.color(value, s.parent)
		}
	}
	value, _, _ = strings.Cut(cmp.Or(value, "black"), " icc-color(")
	parsed, err := csscolorparser.Parse(value)
	if err != nil {
		c.refuse("the colour " + quote(value))
	}
	return rgba{clamp(parsed.R), clamp(parsed.G), clamp(parsed.B), clamp(parsed.A)}
}

// fraction reads an opacity or an offset.
func (c *compiler) fraction(value string, fallback float64) float64 {
	return clamp(c.length(cmp.Or(value, fmt.Sprint(fallback)), 1, nil))
}

// length reads a length, of which 100% is whole. Nothing is zero.
func (c *compiler) length(value string, whole float64, s *style) float64 {
	if value == "" || value == "auto" || value == "none" {
		return 0
	}
	fontSize := float64(defaultFontSize)
	if s != nil {
		fontSize = s.fontSize
	}
	length, ok := parseLength(value, whole, fontSize)
	if !ok {
		c.refuse("the length " + quote(value))
	}
	return length
}

func clamp(v float64) float64 {
	if v > 0 { // which NaN is not
		return min(v, 1)
	}
	return 0
}

func quote(text string) string { return fmt.Sprintf("%.40q", text) }

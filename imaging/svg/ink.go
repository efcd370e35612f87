package svg

import (
	"cmp"
	"fmt"
	"math"

	"golang.org/x/net/html"
)

// premultiplied is a colour from 0 to 255, already multiplied by its alpha.
type premultiplied [4]float32

func (c rgba) premultiplied() premultiplied {
	a := c.a * 255
	return premultiplied{float32(c.r * a), float32(c.g * a), float32(c.b * a), float32(a)}
}

func byteOf(v float64) uint8 { return uint8(v*255 + 0.5) }

// ink is what fills a shape: one colour, or a gradient.
type ink struct {
	color   premultiplied
	opacity float32

	ramp   *ramp
	spread string
	// position returns how far along the ramp a pixel is, or NaN where the gradient does not reach.
	position func(point) float64
}

// ramp is a gradient's colours from start to end.
type ramp [512]premultiplied

func opaque() *ink { return &ink{color: premultiplied{255, 255, 255, 255}, opacity: 1} }

func (k *ink) at(x, y int) premultiplied {
	if k.ramp == nil {
		return k.color
	}
	t := k.position(point{float64(x) + 0.5, float64(y) + 0.5})
	switch {
	case math.IsNaN(t):
		return premultiplied{}
	case k.spread == "repeat":
		t -= math.Floor(t)
	case k.spread == "reflect":
		t = math.Abs(t - 2*math.Round(t/2))
	}
	return k.ramp[int(clamp(t)*float64(len(k.ramp)-1)+0.5)]
}

// ink returns the paint of the fill or the stroke, or nil for none.
func (c *compiler) ink(property, initial string, bounds box, at place) *ink {
	value := cmp.Or(at.style.inherited(property), initial)
	k := &ink{opacity: float32(c.fraction(at.style.inherited(property+"-opacity"), 1))}
	if address, fallback, ok := parseURL(value); ok {
		switch server := c.lookUp(address); {
		case server != nil && server.Data == "pattern":
			c.delegate("a pattern or picture fill")
			return nil
		case server != nil && (server.Data == "lineargradient" || server.Data == "radialgradient"):
			return c.gradient(k, server, bounds, at)
		}
		value = cmp.Or(fallback, "none")
	}
	if value == "none" {
		return nil
	}
	k.color = c.color(value, at.style).premultiplied()
	return k
}

// gradient completes k, or returns nil if the gradient paints nothing.
func (c *compiler) gradient(k *ink, n *html.Node, bounds box, at place) *ink {
	// A gradient takes what it does not say from the one that it refers to.
	var chain []*html.Node
	for link := n; link != nil; link = c.lookUp(attr(link, "href")) {
		if chain = append(chain, link); len(chain) > maxDepth {
			c.fail(errTooDeep())
			return nil
		}
	}
	get := func(name, fallback string) string {
		for _, link := range chain {
			if value := attr(link, name); value != "" {
				return value
			}
		}
		return fallback
	}
	for _, link := range chain {
		if k.ramp = c.rampOf(link); k.ramp != nil {
			break
		}
	}
	if get("gradientUnits", "") != "userSpaceOnUse" {
		at.matrix, at.viewport = at.matrix.Mult(bounds.unit()), point{1, 1}
	}
	toPixels := at.matrix.Mult(c.transform(get("gradientTransform", "")))
	if k.ramp == nil || toPixels.A*toPixels.D == toPixels.B*toPixels.C {
		return nil
	}
	fromPixels := toPixels.Invert()
	pair := func(x, y string) point {
		return point{c.length(x, at.viewport.x, at.style), c.length(y, at.viewport.y, at.style)}
	}
	var position func(point) float64
	if n.Data == "lineargradient" {
		position = linear(pair(get("x1", "0"), get("y1", "0")), pair(get("x2", "100%"), get("y2", "0")))
	} else {
		cx, cy := get("cx", "50%"), get("cy", "50%")
		radius := func(value string) float64 { return c.length(value, at.diagonal(), at.style) }
		position = radial(pair(get("fx", cx), get("fy", cy)), radius(get("fr", "0")), pair(cx, cy), radius(get("r", "50%")))
	}
	k.spread = get("spreadMethod", "pad")
	k.position = func(p point) float64 { return position(p.through(fromPixels)) }
	return k
}

func linear(from, to point) func(point) float64 {
	along := to.minus(from)
	if along == (point{}) {
		return func(point) float64 { return 1 }
	}
	along = along.times(1 / along.dot(along))
	return func(p point) float64 { return p.minus(from).dot(along) }
}

// radial finds the last of the circles, from the focus's to the outer one, that passes through a point.
func radial(focus point, focusRadius float64, centre point, radius float64) func(point) float64 {
	if radius <= 0 {
		return func(point) float64 { return 1 }
	}
	drift, growth := centre.minus(focus), radius-focusRadius
	a := drift.dot(drift) - growth*growth
	return func(p point) float64 {
		p = p.minus(focus)
		b, c := p.dot(drift)+focusRadius*growth, p.dot(p)-focusRadius*focusRadius
		t := c / (2 * b)
		if a != 0 {
			root := math.Sqrt(b*b - a*c)
			t = max((b+root)/a, (b-root)/a)
		}
		if focusRadius+t*growth < -1e-9 {
			return math.NaN()
		}
		return t
	}
}

// rampOf returns the colours of a gradient's own stops, or nil if it has none.
func (c *compiler) rampOf(n *html.Node) *ramp {
	const maxGradients = 10_000
	if r, done := c.gradients[n]; done {
		return r
	}
	var (
		r      *ramp
		filled int
		last   rgba
		offset float64
	)
	around := c.styleInPlace(n)
	for stop := range n.ChildNodes() {
		if stop.Type != html.ElementNode || stop.Data != "stop" {
			continue
		}
		s := c.styleOf(stop, around)
		next, nextOffset := c.color(s.own("stop-color"), s), max(offset, c.fraction(attr(stop, "offset"), 0))
		next.a *= c.fraction(s.own("stop-opacity"), 1)
		if r == nil {
			r, last = new(ramp), next
		}
		for ; float64(filled) < nextOffset*float64(len(r)-1); filled++ {
			t := clamp((float64(filled)/float64(len(r)-1) - offset) / (nextOffset - offset))
			mix := func(from, to float64) float64 { return from + (to-from)*t }
			r[filled] = rgba{mix(last.r, next.r), mix(last.g, next.g), mix(last.b, next.b), mix(last.a, next.a)}.premultiplied()
		}
		last, offset = next, nextOffset
	}
	for ; r != nil && filled < len(r); filled++ {
		r[filled] = last.premultiplied()
	}
	if c.gradients[n] = r; len(c.gradients) > maxGradients {
		c.fail(fmt.Errorf("this SVG has more than %d gradients", maxGradients))
	}
	return r
}

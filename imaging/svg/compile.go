package svg

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"image"
	"image/color"
	_ "image/jpeg" // to measure an embedded picture
	"math"
	"slices"
	"strings"

	"github.com/srwiley/rasterx"
	"golang.org/x/net/html"
)

// compiler turns the element tree into a scene. It goes on past a feature that
// needs the outside renderer, so that the limits hold for that one too.
type compiler struct {
	ctx    context.Context
	doc    *Document
	styles map[*html.Node][]declaration
	canvas image.Rectangle

	elements, edges int
	gradients       map[*html.Node]*ramp
	background      color.NRGBA
	// foreign names the first feature that only the outside renderer draws.
	foreign               string
	hasText, hasAlphaMask bool
	err                   error
}

// place is what an element gets from those around it.
type place struct {
	matrix   matrix // to pixels
	viewport point  // what percentages are of
	style    *style
	depth    int
	// clipping is set inside a clip path, where only the geometry counts.
	clipping bool
}

func (p place) diagonal() float64 { return math.Hypot(p.viewport.x, p.viewport.y) / math.Sqrt2 }

func (c *compiler) fail(err error)          { c.err = cmp.Or(c.err, err) }
func (c *compiler) refuse(feature string)   { c.fail(&UnsupportedError{Feature: feature}) }
func (c *compiler) delegate(feature string) { c.foreign = cmp.Or(c.foreign, feature) }

func (c *compiler) stopped() bool {
	if c.ctx.Err() != nil {
		c.fail(context.Cause(c.ctx))
	}
	return c.err != nil
}

// lostOutside names a feature that the outside renderer would get wrong, or is empty.
func (c *compiler) lostOutside() string {
	switch {
	case c.hasAlphaMask:
		return "an alpha mask"
	case bytes.Contains(c.doc.source, []byte("var(--")):
		return "CSS variables"
	case c.hasText && bytes.Contains(c.doc.source, []byte("@font-face")):
		return "a font of its own"
	}
	return ""
}

func (c *compiler) compileRoot() *group {
	for n := range c.doc.root.Descendants() {
		c.checkAnywhere(n)
	}
	s := c.styleOf(c.doc.root, nil)
	if value := cmp.Or(s.own("background-color"), s.own("background")); value != "" && value != "none" && value != "new" {
		ground := c.color(value, s)
		c.background = color.NRGBA{byteOf(ground.r), byteOf(ground.g), byteOf(ground.b), byteOf(ground.a)}
	}
	size, scene := c.doc.size, &group{opacity: 1}
	c.add(scene, c.doc.root, place{matrix: rasterx.Identity.Scale(float64(c.canvas.Dx())/size.x, float64(c.canvas.Dy())/size.y), viewport: size})
	return scene
}

// checkAnywhere refuses what no renderer here would draw right, even from inside a pattern or a filter.
func (c *compiler) checkAnywhere(n *html.Node) {
	if n.Type != html.ElementNode {
		return
	}
	switch n.Data {
	case "animate", "animatetransform", "animatemotion", "animatecolor", "set":
		c.refuse("animation")
	case "textpath":
		c.refuse("text on a path")
	case "use":
		c.lookUp(attr(n, "href"))
	case "image", "feimage":
		c.checkImage(attr(n, "href"))
	}
}

func (c *compiler) checkImage(address string) {
	const maxPixels = 50_000_000
	header, payload, _ := strings.Cut(address, ",")
	switch {
	case address == "" || address[0] == '#':
		return
	case !strings.HasPrefix(header, "data:"):
		c.refuse("a picture in another file (" + quote(address) + ")")
		return
	}
	payload = strings.Join(strings.Fields(payload), "")
	config, format, err := image.DecodeConfig(base64.NewDecoder(base64.StdEncoding, strings.NewReader(payload)))
	switch {
	case err != nil || format != "png" && format != "jpeg":
		c.refuse("an embedded picture that is neither PNG nor JPEG")
	case int64(config.Width)*int64(config.Height) > maxPixels:
		c.fail(fmt.Errorf("this SVG embeds a picture of more than %d megapixels", maxPixels/1_000_000))
	}
}

// add compiles an element into a group, and returns its box in the coordinates around it.
func (c *compiler) add(to *group, n *html.Node, at place) box {
	if n.Type != html.ElementNode || !isDrawn(n) || c.stopped() {
		return box{}
	}
	c.elements++
	switch at.depth++; {
	case c.elements > maxElements:
		c.fail(errTooManyElements())
	case at.depth > maxDepth:
		c.fail(errTooDeep())
	}
	at.style = c.styleOf(n, at.style)
	if at.style.own("display") == "none" {
		return box{}
	}
	own := c.transform(attr(n, "transform"))
	if origin := at.style.own("transform-origin"); origin != "" && origin != "0 0" && own != rasterx.Identity {
		c.refuse("transform-origin")
	}
	if n.Data == "use" {
		own = own.Translate(c.coordinates(n, "x", "y", at))
	}
	at.matrix = at.matrix.Mult(own)
	if determinant := at.matrix.A*at.matrix.D - at.matrix.B*at.matrix.C; determinant == 0 || math.IsNaN(determinant) {
		return box{}
	}

	content := &group{opacity: 1}
	bounds := c.addContent(content, n, at)
	c.applyEffects(content, bounds, at)
	to.add(content)
	return box{}.withBox(bounds, own)
}

// isDrawn reports whether an element draws where it stands. Definitions and unknown elements do not.
func isDrawn(n *html.Node) bool {
	switch n.Data {
	case "svg", "g", "a", "switch", "use", "path", "rect", "circle", "ellipse", "line", "polyline", "polygon", "text", "image", "foreignobject", "flowroot":
		return attr(n, "requiredExtensions") == "" && (attr(n, "systemLanguage") == "" || strings.Contains(attr(n, "systemLanguage"), "en"))
	}
	return false
}

func (c *compiler) addContent(to *group, n *html.Node, at place) box {
	switch n.Data {
	case "g", "a":
		return c.addChildren(to, n, at)
	case "svg":
		return c.addViewport(to, n, n, at)
	case "use":
		return c.addUse(to, n, at)
	case "switch":
		for child := range n.ChildNodes() {
			if child.Type == html.ElementNode && isDrawn(child) {
				return c.add(to, child, at)
			}
		}
	case "text":
		if textOf(n) != "" {
			c.delegate("text that is not converted to outlines")
			c.hasText = true
		}
	case "image":
		c.delegate("an embedded picture")
	case "foreignobject":
		c.refuse("HTML in a foreignObject")
	case "flowroot":
		if textOf(n) != "" {
			c.refuse("flowed text")
		}
	default:
		return c.addShape(to, c.outline(n, at), at)
	}
	return box{}
}

func (c *compiler) addChildren(to *group, n *html.Node, at place) (bounds box) {
	for child := range n.ChildNodes() {
		bounds = bounds.withBox(c.add(to, child, at), rasterx.Identity)
	}
	return bounds
}

func (c *compiler) addUse(to *group, use *html.Node, at place) box {
	target := c.lookUp(attr(use, "href"))
	switch {
	case target == nil:
		return box{}
	case target.Data != "symbol" && target.Data != "svg":
		return c.add(to, target, at)
	}
	at.style = c.styleOf(target, at.style)
	content := &group{opacity: 1}
	bounds := c.addViewport(content, target, use, at)
	c.applyEffects(content, bounds, at)
	to.add(content)
	return bounds
}

// addViewport adds the children of an <svg> or a <symbol>, whose size sizedBy may override.
func (c *compiler) addViewport(to *group, n, sizedBy *html.Node, at place) box {
	port := boxAt(point{}, c.doc.size)
	if n != c.doc.root {
		side := func(name string, whole float64) float64 {
			return c.length(cmp.Or(attr(sizedBy, name), attr(n, name), "100%"), whole, at.style)
		}
		x, y := c.coordinates(n, "x", "y", at)
		port = boxAt(point{x, y}, point{side("width", at.viewport.x), side("height", at.viewport.y)})
	}
	content := &group{opacity: 1}
	if overflow := at.style.own("overflow"); n != c.doc.root && overflow != "visible" && overflow != "auto" {
		content.masks = []mask{c.rectangleMask(port, at.matrix)}
	}
	inner := rasterx.Identity.Translate(port.min.x, port.min.y)
	at.viewport = port.size()
	if view, ok := parseViewBox(attr(n, "viewBox")); ok {
		inner, at.viewport = fit(view, port, attr(n, "preserveAspectRatio")), view.size()
	}
	at.matrix = at.matrix.Mult(inner)
	bounds := c.addChildren(content, n, at)
	to.add(content)
	return box{}.withBox(bounds, inner)
}

// applyEffects gives an element's content its opacity, clip and mask.
func (c *compiler) applyEffects(content *group, bounds box, at place) {
	if clip := c.referred(at.style, "clip-path"); clip != nil && clip.Data == "clippath" {
		content.masks = append(content.masks, c.clip(clip, bounds, at))
	}
	if at.clipping {
		return
	}
	content.opacity = c.fraction(at.style.own("opacity"), 1)
	if mask := c.referred(at.style, "mask"); mask != nil && mask.Data == "mask" {
		content.masks = append(content.masks, c.mask(mask, bounds, at)...)
	}
	if filter := at.style.own("filter"); filter != "" && filter != "none" {
		if address, _, ok := parseURL(filter); ok {
			c.lookUp(address)
		}
		c.delegate("a filter, such as a shadow or a blur")
	}
	if mode := at.style.own("mix-blend-mode"); mode != "" && mode != "normal" {
		c.delegate("the blend mode " + quote(mode))
	}
}

func (c *compiler) clip(n *html.Node, bounds box, at place) mask {
	at.style, at.clipping = c.styleInPlace(n), true
	if at.depth++; at.depth > maxDepth {
		c.fail(errTooDeep())
	}
	shapes := &group{opacity: 1}
	if c.stopped() {
		return mask{content: shapes}
	}
	c.applyEffects(shapes, bounds, at)
	at.matrix = at.matrix.Mult(c.transform(attr(n, "transform")))
	if attr(n, "clipPathUnits") == "objectBoundingBox" {
		at.matrix = at.matrix.Mult(bounds.unit())
	}
	c.addChildren(shapes, n, at)
	return mask{content: shapes}
}

// mask returns a mask's content, and the region outside which it hides everything.
func (c *compiler) mask(n *html.Node, bounds box, at place) []mask {
	at.style = c.styleInPlace(n)
	units, whole := at.matrix.Mult(bounds.unit()), point{1, 1}
	if attr(n, "maskUnits") == "userSpaceOnUse" {
		units, whole = at.matrix, at.viewport
	}
	length := func(name, fallback string, whole float64) float64 {
		return c.length(cmp.Or(attr(n, name), fallback), whole, at.style)
	}
	region := boxAt(point{length("x", "-10%", whole.x), length("y", "-10%", whole.y)}, point{length("width", "120%", whole.x), length("height", "120%", whole.y)})
	if attr(n, "maskContentUnits") == "objectBoundingBox" {
		at.matrix = at.matrix.Mult(bounds.unit())
	}
	content := &group{opacity: 1}
	c.addChildren(content, n, at)
	byAlpha := at.style.own("mask-type") == "alpha"
	c.hasAlphaMask = c.hasAlphaMask || byAlpha
	return []mask{c.rectangleMask(region, units), {content: content, luminance: !byAlpha}}
}

func (c *compiler) rectangleMask(b box, m matrix) mask {
	s := &shape{ink: opaque()}
	roundedRect(b, point{}).flatten(m, true, func(from, to point) { c.addEdge(s, from, to) })
	content := &group{opacity: 1}
	content.add(s.finish(c.canvas))
	return mask{content: content}
}

func (c *compiler) outline(n *html.Node, at place) *path {
	pair := func(x, y string) point {
		var p point
		p.x, p.y = c.coordinates(n, x, y, at)
		return p
	}
	radius := pair("rx", "ry")
	if attr(n, "rx") == "" {
		radius.x = radius.y
	} else if attr(n, "ry") == "" {
		radius.y = radius.x
	}
	p, ok := &path{}, true
	switch n.Data {
	case "rect":
		if size := pair("width", "height"); size.x > 0 && size.y > 0 {
			if radius.x <= 0 || radius.y <= 0 {
				radius = point{}
			}
			p = roundedRect(boxAt(pair("x", "y"), size), point{min(radius.x, size.x/2), min(radius.y, size.y/2)})
		}
	case "circle", "ellipse":
		if n.Data == "circle" {
			radius = point{1, 1}.times(c.length(attr(n, "r"), at.diagonal(), at.style))
		}
		if radius.x > 0 && radius.y > 0 {
			p = ellipse(pair("cx", "cy"), radius)
		}
	case "line":
		p.move(pair("x1", "y1"))
		p.line(pair("x2", "y2"))
	case "polyline", "polygon":
		if points := attr(n, "points"); points != "" {
			if p, ok = parsePath("M" + points); ok && n.Data == "polygon" {
				p.close()
			}
		}
	default:
		p, ok = parsePath(attr(n, "d"))
	}
	if !ok {
		c.fail(fmt.Errorf("this SVG has a <%s> whose coordinates do not parse", n.Data))
		return &path{}
	}
	if c.edges += len(p.segments); c.edges > maxEdges {
		c.fail(errTooManyEdges())
	}
	return p
}

func (c *compiler) addShape(to *group, p *path, at place) box {
	s := at.style
	bounds, length := p.measure(stretch(at.matrix))
	if visibility := s.inherited("visibility"); visibility == "hidden" || visibility == "collapse" || !bounds.set || c.stopped() {
		return bounds
	}
	fill, stroke := &shape{ink: opaque(), evenOdd: s.inherited("clip-rule") == "evenodd"}, &shape{}
	if !at.clipping {
		fill = &shape{ink: c.ink("fill", "black", bounds, at), evenOdd: s.inherited("fill-rule") == "evenodd"}
		stroke.ink = c.ink("stroke", "none", bounds, at)
		for _, name := range []string{"marker", "marker-start", "marker-mid", "marker-end"} {
			if strings.HasPrefix(s.inherited(name), "url(") {
				c.delegate("markers, such as arrowheads")
			}
		}
	}
	if fill.ink != nil {
		p.flatten(at.matrix, true, func(from, to point) { c.addEdge(fill, from, to) })
	}
	if stroke.ink != nil {
		if s.own("vector-effect") == "non-scaling-stroke" {
			c.refuse("a non-scaling stroke")
		}
		c.stroke(stroke, p, bounds, length, at)
	}
	order := strings.Fields(s.inherited("paint-order") + " fill stroke")
	if slices.Index(order, "stroke") < slices.Index(order, "fill") {
		fill, stroke = stroke, fill
	}
	to.add(fill.finish(c.canvas))
	to.add(stroke.finish(c.canvas))
	return bounds
}

func (c *compiler) addEdge(to *shape, a, b point) {
	if c.edges++; c.edges > maxEdges {
		c.fail(errTooManyEdges())
		return
	}
	to.addEdge(a, b)
}

func errTooManyEdges() error {
	return fmt.Errorf("this SVG is too complex: it comes to more than %d lines", maxEdges)
}

func (c *compiler) coordinates(n *html.Node, x, y string, at place) (float64, float64) {
	return c.length(attr(n, x), at.viewport.x, at.style), c.length(attr(n, y), at.viewport.y, at.style)
}

func (c *compiler) transform(text string) matrix {
	m, ok := parseTransform(text)
	if !ok {
		c.refuse("the transform " + quote(text))
	}
	return m
}

// referred returns the element that a property names with url(), or nil.
func (c *compiler) referred(s *style, property string) *html.Node {
	value := s.own(property)
	if address, _, ok := parseURL(value); ok {
		return c.lookUp(address)
	}
	if value != "" && value != "none" {
		c.refuse(property + " " + quote(value))
	}
	return nil
}

// lookUp returns the element at an address, or nil. It refuses one in another file.
func (c *compiler) lookUp(address string) *html.Node {
	id, local := strings.CutPrefix(address, "#")
	if !local && address != "" {
		c.refuse("a part of another file (" + quote(address) + ")")
		return nil
	}
	return c.doc.byID[id]
}

package simulator

import (
	"bytes"
	"cmp"
	"hash/crc32"
	"image"
	"image/jpeg"
	"image/png"
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// A pictureSpec is everything that decides a picture's pixels.
type pictureSpec struct {
	width, height   int
	palette, layout int
	backdrop        string // rrggbb: paint a subject on this flat colour
	transparent     bool   // paint a subject on nothing
}

// gallery keeps recent pictures, since encoding one costs far more than a call.
type gallery struct {
	mu       sync.Mutex
	pictures map[pictureSpec]func() []byte
}

func (g *gallery) picture(c pictureSpec) []byte {
	const capacity = 64
	g.mu.Lock()
	picture, ok := g.pictures[c]
	if !ok {
		if g.pictures == nil || len(g.pictures) == capacity {
			g.pictures = map[pictureSpec]func() []byte{}
		}
		picture = sync.OnceValue(c.render)
		g.pictures[c] = picture
	}
	g.mu.Unlock()
	return picture()
}

func (c pictureSpec) render() []byte {
	// Encoding to memory fails only for sizes that no model makes.
	var out bytes.Buffer
	switch {
	case c.transparent:
		_ = (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&out, paintBalloon(c))
	case c.backdrop != "":
		_ = jpeg.Encode(&out, paintBalloon(c), &jpeg.Options{Quality: 95})
	default:
		_ = jpeg.Encode(&out, paintLandscape(c), &jpeg.Options{Quality: 92})
	}
	return out.Bytes()
}

var hexColour = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`#([[:xdigit:]]{6})\b`) })

// pictureSpec lets the prompt choose the colours and take choose among a few
// layouts, so that variations differ and most pictures are already painted.
func (o *order) pictureSpec(take int, small bool) pictureSpec {
	const layouts = 4
	size, _ := pixels(cmp.Or(o.AspectRatio, o.inputRatio()), true)
	if own, ok := o.ownShape(); ok {
		size = own
	}
	if k, ok := strings.CutSuffix(cmp.Or(o.ImageSize, "1K"), "K"); ok {
		scale, _ := strconv.Atoi(k)
		size = size.Mul(scale)
	} else {
		size = size.Div(2)
	}
	if small {
		size = size.Div(8)
	}

	c := pictureSpec{width: size.X, height: size.Y, transparent: o.transparent}
	colours := hexColour().FindAllStringSubmatch(o.Prompt, -1)
	switch {
	case o.transparent:
	case colours != nil && strings.Contains(strings.ToLower(o.Prompt), "background"):
		c.backdrop = colours[len(colours)-1][1]
	default:
		c.palette = int(crc32.ChecksumIEEE([]byte(o.Prompt)) % uint32(len(palettes())))
		c.layout = take % layouts
	}
	return c
}

const commonRatios = "1:1 2:3 3:2 3:4 4:3 4:5 5:4 9:16 16:9 21:9"

// pixels returns the size of a 1K picture, and whether the ratio is offered.
func pixels(ratio string, panoramas bool) (image.Point, bool) {
	size, ok := map[string]image.Point{
		"1:1": {1024, 1024}, "21:9": {1584, 672},
		"2:3": {848, 1264}, "3:2": {1264, 848},
		"3:4": {896, 1200}, "4:3": {1200, 896},
		"4:5": {928, 1152}, "5:4": {1152, 928},
		"9:16": {768, 1376}, "16:9": {1376, 768},
		"1:4": {512, 2048}, "4:1": {2048, 512},
		"1:8": {384, 3072}, "8:1": {3072, 384},
	}[ratio]
	return size, ok && (panoramas || max(size.X, size.Y) < 2048)
}

// inputRatio is the ratio nearest to the first picture given, which an edit keeps.
func (o *order) inputRatio() string {
	nearest := "1:1"
	if len(o.inputs) == 0 {
		return nearest
	}
	given, _, err := image.DecodeConfig(bytes.NewReader(o.inputs[0].Data))
	if err != nil {
		return nearest
	}
	distance := func(ratio string) float64 {
		size, _ := pixels(ratio, false)
		return math.Abs(math.Log(float64(size.X*given.Height) / float64(size.Y*given.Width)))
	}
	for ratio := range strings.FieldsSeq(commonRatios) {
		if distance(ratio) < distance(nearest) {
			nearest = ratio
		}
	}
	return nearest
}

package simulator

import (
	"image"
	"math"
	"math/rand/v2"
	"strconv"
)

// rgb is a colour with channels from 0 to 255.
type rgb struct{ r, g, b float64 }

func hex(v uint64) rgb { return rgb{float64(v >> 16), float64(v >> 8 & 0xff), float64(v & 0xff)} }

// mix moves c towards other by t, which is held between 0 and 1.
func (c rgb) mix(other rgb, t float64) rgb {
	t = unit(t)
	return rgb{c.r + (other.r-c.r)*t, c.g + (other.g-c.g)*t, c.b + (other.b-c.b)*t}
}

func unit(t float64) float64 {
	if t < 0 {
		return 0
	}
	if t > 1 {
		return 1
	}
	return t
}

func put(img *image.RGBA, x, y int, c rgb, alpha float64) {
	p := img.Pix[y*img.Stride+4*x:][:4]
	p[0], p[1], p[2], p[3] = uint8(c.r*alpha), uint8(c.g*alpha), uint8(c.b*alpha), uint8(255*alpha)
}

type palette struct{ zenith, sky, horizon, sun, far, near uint64 }

func palettes() []palette {
	return []palette{
		{0x1d1b4b, 0xb4477f, 0xffb066, 0xfff1c9, 0x9a4f86, 0x140f2e}, // violet dusk
		{0x0c2a4d, 0x3c8d9e, 0xffd9a0, 0xfffbe6, 0x4f8c9b, 0x06202e}, // teal dawn
		{0x3a1230, 0xd9483b, 0xffc15e, 0xfff4cf, 0xb5473f, 0x230b1d}, // embers
		{0x070d2b, 0x2b3f8c, 0x9fb4ee, 0xf4f7ff, 0x44559f, 0x060a1f}, // moonrise
		{0x35407f, 0xd983a6, 0xffd6ba, 0xffffff, 0x8d7bb5, 0x1b1d45}, // alpine rose
		{0x14323c, 0x6f9a76, 0xf7dd86, 0xfffbe0, 0x5f8a6e, 0x081d1e}, // forest gold
	}
}

// A ridge is one layer of hills: its skyline in pixels from the top.
type ridge struct {
	skyline     []float64
	crest, foot rgb
	depth       float64 // from crest to foot
}

// paintLandscape paints ridges fading into haze under a low sun, above a lake.
func paintLandscape(c pictureSpec) *image.RGBA {
	p := palettes()[c.palette]
	random := rand.New(rand.NewPCG(uint64(c.palette), uint64(c.layout)))
	w, h := float64(c.width), float64(c.height)
	scale := math.Sqrt(w * h)
	sunX, sunY, sunRadius := w*(0.25+0.5*random.Float64()), h*(0.3+0.06*random.Float64()), 0.055*scale
	shore := c.height * 3 / 4

	const layers = 5
	var ridges [layers]ridge
	for i := range ridges {
		nearness := float64(i) / (layers - 1)
		crest := hex(p.far).mix(hex(p.horizon), 0.3).mix(hex(p.near), math.Pow(nearness, 0.85))
		ridges[i] = ridge{
			skyline: skyline(random, c.width, h*(0.47+0.255*nearness), min(h, scale)*(0.2-0.15*nearness), scale*(0.3-0.06*nearness)),
			crest:   crest, foot: crest.mix(hex(p.horizon), 0.42*(1-nearness)), depth: 0.16 * h,
		}
	}
	plantPines(random, ridges[layers-2].skyline, 0.014*scale)
	plantPines(random, ridges[layers-1].skyline, 0.045*scale)

	img := image.NewRGBA(image.Rect(0, 0, c.width, c.height))
	horizon, sun := hex(p.horizon), hex(p.sun)
	for y := range shore {
		fy := float64(y)
		sky := hex(p.zenith).mix(hex(p.sky), fy/(0.3*h)).mix(horizon, (fy-0.2*h)/(0.3*h))
		for x := range c.width {
			dx, dy := float64(x)-sunX, fy-sunY
			distance := math.Sqrt(dx*dx + dy*dy)
			glow := 1 / (1 + distance*distance/(5*sunRadius*sunRadius))
			colour := sky.mix(horizon, glow).mix(sun, 0.35*glow).mix(sun, sunRadius-distance)
			for i := range ridges {
				r := &ridges[i]
				if below := fy - r.skyline[x]; below > 0 {
					colour = colour.mix(r.crest.mix(r.foot, below/r.depth).mix(horizon, 0.25*glow), below)
				}
			}
			put(img, x, y, colour, 1)
		}
	}
	scatterStars(random, img, sun)
	paintLake(img, shore, hex(p.near))
	return img
}

// skyline sums folded noise, which gives sharp peaks and round valleys.
func skyline(random *rand.Rand, width int, base, height, wavelength float64) []float64 {
	line := make([]float64, width)
	for x := range line {
		line[x] = base + 0.45*height
	}
	for range 6 {
		knots := make([]float64, int(float64(width)/wavelength)+3)
		for i := range knots {
			knots[i] = 2*random.Float64() - 1
		}
		offset := random.Float64()
		for x := range line {
			knot, t := math.Modf(float64(x)/wavelength + offset)
			from, to := knots[int(knot)], knots[int(knot)+1]
			line[x] -= 0.6 * height * (1 - math.Abs(from+(to-from)*t*t*(3-2*t)))
		}
		height, wavelength = height*0.42, wavelength/2.1
	}
	return line
}

// plantPines raises a skyline into stands of trees.
func plantPines(random *rand.Rand, line []float64, tallest float64) {
	ground := append([]float64(nil), line...)
	phase := 2 * math.Pi * random.Float64()
	for at := 0.0; at < float64(len(line)); at += tallest * (0.12 + 0.25*random.Float64()) {
		height := tallest * (0.5 + 0.5*random.Float64()) * unit(0.7+math.Sin(phase+at/tallest/3))
		for x := max(0, int(at-height/3)); x < min(len(line), int(at+height/3)+1); x++ {
			line[x] = min(line[x], ground[int(at)]-height+3.6*math.Abs(float64(x)-at))
		}
	}
}

func colourAt(img *image.RGBA, x, y int) rgb {
	p := img.Pix[y*img.Stride+4*x:][:3]
	return rgb{float64(p[0]), float64(p[1]), float64(p[2])}
}

func scatterStars(random *rand.Rand, img *image.RGBA, light rgb) {
	size := img.Rect.Size()
	for range size.X / 8 {
		height := random.Float64()
		x, y := random.IntN(size.X), int(height*0.22*float64(size.Y))
		put(img, x, y, colourAt(img, x, y).mix(light, (1-height)*random.Float64()), 1)
	}
}

// paintLake mirrors the land, foreshortened, with ripples that widen nearby.
func paintLake(img *image.RGBA, shore int, deep rgb) {
	size := img.Rect.Size()
	for y := shore; y < size.Y; y++ {
		nearness := float64(y-shore) / float64(size.Y-shore)
		ripple := math.Sin(150*math.Sqrt(nearness)) * math.Sin(37*nearness+1)
		source := max(0, shore-1-int(float64(y-shore)*2.1))
		shift := int(ripple * (0.002 + 0.012*nearness) * float64(size.Y))
		for x := range size.X {
			mirrored := colourAt(img, min(max(x+shift, 0), size.X-1), source)
			put(img, x, y, mirrored.mix(deep, 0.16+0.3*nearness+0.04*ripple), 1)
		}
	}
}

// paintBalloon paints a striped balloon with a soft edge and white parts, on a
// flat colour or on nothing.
func paintBalloon(c pictureSpec) *image.RGBA {
	backdrop, _ := strconv.ParseUint(c.backdrop, 16, 24)
	stripes := [...]rgb{hex(0xe8552f), hex(0xffffff), hex(0xf2a03d), hex(0xffffff)}
	radius := 0.27 * float64(min(c.width, c.height))
	img := image.NewRGBA(image.Rect(0, 0, c.width, c.height))
	for y := range c.height {
		v := (float64(y)-float64(c.height)/2)/radius + 0.3
		halfWidth := math.Sqrt(unit(1 - v*v))
		if v > 0.6 {
			halfWidth = 0.8 - 0.85*(v-0.6)
		}
		basket := v > 1.3
		if basket {
			halfWidth = 0.2
		}
		for x := range c.width {
			u := (float64(x) - float64(c.width)/2) / radius
			cover := unit(radius * min(halfWidth-math.Abs(u), v+1, 1.6-v) / 1.5)
			colour := hex(0x6b4226)
			if cover > 0 && !basket {
				colour = stripes[int((math.Asin(u/halfWidth)/math.Pi+0.5)*9)%len(stripes)].mix(colour, 0.25*u)
			}
			if c.transparent {
				put(img, x, y, colour, cover)
			} else {
				put(img, x, y, hex(backdrop).mix(colour, cover), 1)
			}
		}
	}
	return img
}

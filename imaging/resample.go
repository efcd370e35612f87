package imaging

import (
	"encoding/binary"
	"image"
	"math"

	"github.com/gemdeck/gemdeck/imaging/internal/pixel"
)

// A triple packs three channels into one word, 21 bits apart, so that one
// multiplication weighs them all. A lane has room for a byte times a 12-bit
// weight, and for a kernel's overshoot on either side.
type triple = uint64

const (
	laneBits   = 21
	laneMask   = 1<<laneBits - 1
	eachLane   = 1 | 1<<laneBits | 1<<(2*laneBits)
	weightBits = 12
	headroom   = 128
	// sumStart keeps a weighted sum's lanes positive, and rounds them.
	sumStart = (headroom<<weightBits + 1<<(weightBits-1)) * eachLane
	// maxBox is the longest side of a box whose sum fits a lane.
	maxBox = 64
)

func pack(a, b, c byte) triple { return triple(a) | triple(b)<<laneBits | triple(c)<<(2*laneBits) }

func unpack(t triple) (a, b, c byte) { return byte(t), byte(t >> laneBits), byte(t >> (2 * laneBits)) }

// settle turns a weighted sum back into three clamped bytes, without a branch.
func settle(sum triple) triple {
	// After this, bit 8 of a lane is set for 0 to 255 and bit 9 for more.
	t := sum>>weightBits&(0x1ff*eachLane) + (256-headroom)*eachLane
	return t&((t>>8&eachLane)*255) | (t>>9&eachLane)*255
}

// A kernel weighs source pixels by their distance from a result pixel, in result pixels.
type kernel struct {
	radius float64
	// minStretch is the fewest source pixels that count as one of distance: to enlarge, a kernel has to span the source's own.
	minStretch float64
	weight     func(distance float64) float64
}

func lanczos() kernel {
	return kernel{radius: 3, minStretch: 1, weight: func(d float64) float64 {
		if d *= math.Pi; d != 0 {
			return 3 * math.Sin(d) * math.Sin(d/3) / (d * d)
		}
		return 1
	}}
}

func gaussian(sigma float64) kernel {
	return kernel{radius: 3*sigma + 0.5, weight: func(d float64) float64 { return math.Exp(-d * d / (2 * sigma * sigma)) }}
}

// An axis says how each column, or each row, of a result is made.
type axis struct {
	kernel  kernel
	start   float64  // source pixels before the part that is shown
	scale   float64  // source pixels to one result pixel
	box     int      // source pixels averaged into one cell before the kernel applies
	cells   int      // in the source
	taps    int      // cells weighed for one result pixel
	first   []int    // for each result pixel, its first cell
	weights []triple // for each result pixel, taps weights in two's complement
}

// newAxis maps the middle part of a source side, visible pixels long, onto size pixels.
func newAxis(source int, visible float64, size int, k kernel) axis {
	return axisFrom((float64(source)-visible)/2, visible/float64(size), source, size, k)
}

// subsampled is the axis for a plane that has one sample to every step pixels, where the picture runs from pixel from up to to.
func (a *axis) subsampled(step, from, to int) (_ axis, samples int) {
	samples = (to+step-1)/step - from/step
	return axisFrom((a.start+float64(from%step))/float64(step), a.scale/float64(step), samples, len(a.first), a.kernel), samples
}

func axisFrom(start, scale float64, source, size int, k kernel) axis {
	// Averaging boxes down to twice the wanted size is far cheaper than a wide kernel, and looks the same.
	a := axis{kernel: k, start: start, scale: scale, first: make([]int, size)}
	a.box = min(max(int(a.scale/2), 1), maxBox)
	a.cells = (source + a.box - 1) / a.box
	step := a.scale / float64(a.box)
	start /= float64(a.box)
	stretch := max(step, k.minStretch)
	reach := k.radius * stretch
	a.taps = min(int(math.Ceil(2*reach)), a.cells)
	a.weights = make([]triple, 0, size*a.taps)

	running := make([]float64, a.taps)
	for i := range size {
		centre := start + (float64(i)+0.5)*step - 0.5
		a.first[i] = min(max(int(math.Floor(centre-reach))+1, 0), a.cells-a.taps)
		var total float64
		for tap := range running {
			if distance := float64(a.first[i]+tap) - centre; math.Abs(distance) < reach {
				total += k.weight(distance / stretch)
			}
			running[tap] = total
		}
		// Rounding the running total makes the weights sum to exactly one, so flat colour stays exact.
		var given int64
		for _, sum := range running {
			rounded := int64(math.Round(sum / total * (1 << weightBits)))
			a.weights = append(a.weights, triple(rounded-given))
			given = rounded
		}
	}
	return a
}

// A resampler filters three channels down the columns and then along the rows.
type resampler struct {
	source       image.Point
	across, down axis
}

// resample works on a picture as it was stored if that makes it smaller, so that
// fewer pixels are left to turn and to convert to sRGB.
func resample(img image.Image, across, down axis) image.Image {
	stored, steps := pixel.Split(img)
	if across.scale*down.scale <= 1 {
		return resampleStored(img, across, down)
	}
	if steps.Turn.SwapsSides() {
		across, down = down, across
	}
	return steps.After(resampleStored(stored, across, down))
}

func resampleStored(img image.Image, across, down axis) image.Image {
	r, size := resampler{img.Bounds().Size(), across, down}, image.Pt(len(across.first), len(down.first))
	if planes, ok := img.(*image.YCbCr); ok && min(across.scale, down.scale) > 1 {
		return r.planes(planes, size)
	}
	src := pixel.ToNRGBA(img)
	if pixel.Opaque(src) {
		return r.opaque(src, size)
	}
	return r.translucent(src, size)
}

// planes works on a JPEG's own channels, each at its own size, which spares converting the larger picture to RGB.
func (r *resampler) planes(src *image.YCbCr, size image.Point) *image.YCbCr {
	dst := image.NewYCbCr(image.Rectangle{Max: size}, image.YCbCrSubsampleRatio444)
	var chroma resampler
	step := pixel.Subsampling(src.SubsampleRatio)
	chroma.across, chroma.source.X = r.across.subsampled(step.X, src.Rect.Min.X, src.Rect.Max.X)
	chroma.down, chroma.source.Y = r.down.subsampled(step.Y, src.Rect.Min.Y, src.Rect.Max.Y)
	pixel.InBands(size.Y, func(top, bottom int) {
		r.plane(dst.Y, src.Y, src.YStride, top, bottom)
		chroma.plane(dst.Cb, src.Cb, src.CStride, top, bottom)
		chroma.plane(dst.Cr, src.Cr, src.CStride, top, bottom)
	})
	return dst
}

// plane makes some rows of one channel. To fill a triple's lanes, it takes the three
// thirds of a row down the columns together, and then three rows along.
func (r *resampler) plane(dst, src []byte, stride, top, bottom int) {
	third, width := (r.source.X+2)/3, len(r.across.first)
	middle, last := (r.source.X-third)/2, r.source.X-third // where the other thirds start; they may overlap
	filterDown := r.down.rowFilter(image.Pt(third, r.source.Y), 1, func(sums []triple, y int) {
		row := src[y*stride:]
		a, b, c := row[:len(sums)], row[middle:][:len(sums)], row[last:][:len(sums)]
		for x := range sums {
			sums[x] += pack(a[x], b[x], c[x])
		}
	})
	rows := [3][]triple{make([]triple, third), make([]triple, third), make([]triple, third)}
	line, result := make([]triple, r.source.X), make([]triple, width)
	for y := top; y < bottom; y += len(rows) {
		count := min(len(rows), bottom-y)
		for i, row := range rows[:count] {
			filterDown(row, 0, y+i)
		}
		for lane, start := range [3]int{0, middle, last} {
			gatherLane(line[start:][:third], &rows, lane)
		}
		averageBoxes(line[:r.across.cells], line, r.across.box, 1)
		r.across.weigh(result, line)
		for lane := range count {
			row, shift := dst[(y+lane)*width:][:len(result)], lane*laneBits&63
			for x, t := range result {
				row[x] = byte(t >> shift)
			}
		}
	}
}

// gatherLane packs one lane of each of three rows.
func gatherLane(dst []triple, rows *[3][]triple, lane int) {
	a, b, c, shift := rows[0][:len(dst)], rows[1][:len(dst)], rows[2][:len(dst)], lane*laneBits&63
	for x := range dst {
		dst[x] = pack(byte(a[x]>>shift), byte(b[x]>>shift), byte(c[x]>>shift))
	}
}

func (r *resampler) opaque(src *image.NRGBA, size image.Point) *image.NRGBA {
	dst := pixel.New(size)
	r.run(func(sums []triple, y int) {
		p := pixel.Row(src, y)
		for x := range sums {
			v := triple(binary.LittleEndian.Uint32(p[4*x:]))
			sums[x] += v&0xff | v&0xff00<<(laneBits-8) | v&0xff0000<<(2*laneBits-16)
		}
	}, func(pixels []triple, y int) {
		p := pixel.Row(dst, y)
		for x, t := range pixels {
			binary.LittleEndian.PutUint32(p[4*x:], uint32(t&0xff|t>>(laneBits-8)&0xff00|t>>(2*laneBits-16)&0xff0000)|0xff<<24)
		}
	})
	return dst
}

// translucent weighs each colour by its alpha, so that what hides under clear pixels never shows.
func (r *resampler) translucent(src *image.NRGBA, size image.Point) *image.NRGBA {
	dst := pixel.New(size)
	r.run(func(sums []triple, y int) {
		p := pixel.Row(src, y)
		for x := range sums {
			sums[x] += triple(p[4*x+3])
		}
	}, func(pixels []triple, y int) {
		p := pixel.Row(dst, y)
		for x, t := range pixels {
			p[4*x+3] = byte(t)
		}
	})
	r.run(func(sums []triple, y int) {
		for x, p := 0, pixel.Row(src, y); len(p) >= 4; x, p = x+1, p[4:] {
			sums[x] += pack(pixel.Mix(0, p[0], p[3]), pixel.Mix(0, p[1], p[3]), pixel.Mix(0, p[2], p[3]))
		}
	}, func(pixels []triple, y int) {
		for x, p := 0, pixel.Row(dst, y); len(p) >= 4; x, p = x+1, p[4:] {
			if alpha := uint32(p[3]); alpha > 0 {
				restore := func(v byte) byte { return byte(min((uint32(v)*255+alpha/2)/alpha, 255)) }
				red, green, blue := unpack(pixels[x])
				p[0], p[1], p[2] = restore(red), restore(green), restore(blue)
			}
		}
	})
	return dst
}

// run calls add to sum source row y into a buffer, and store with each finished row.
func (r *resampler) run(add, store func(pixels []triple, y int)) {
	left, right := r.across.first[0], r.across.first[len(r.across.first)-1]+r.across.taps // the rest is cropped away
	pixel.InBands(len(r.down.first), func(top, bottom int) {
		filterDown := r.down.rowFilter(r.source, r.across.box, add)
		line, result := make([]triple, r.across.cells), make([]triple, len(r.across.first))
		for y := top; y < bottom; y++ {
			filterDown(line[left:right], left, y)
			r.across.weigh(result, line)
			store(result, y)
		}
	})
}

// rowFilter returns a function, for one goroutine, that fills dst with the cells of
// result row y from left on. Rows are asked for in order, and only those under the kernel are held.
func (a *axis) rowFilter(source image.Point, boxWidth int, add func(sums []triple, y int)) func(dst []triple, left, y int) {
	cells := (source.X + boxWidth - 1) / boxWidth
	ring, window, loaded := make([]triple, a.taps*cells), make([][]triple, a.taps), 0
	wide := make([]triple, source.X)
	load := func(row []triple, top int) {
		sums, height := wide, min(a.box, source.Y-top)
		if boxWidth == 1 {
			sums = row
		}
		clear(sums)
		for y := range height {
			add(sums, top+y)
		}
		averageBoxes(row, sums, boxWidth, height)
	}
	return func(dst []triple, left, y int) {
		for tap := range window {
			cellRow := a.first[y] + tap
			row := ring[cellRow%a.taps*cells:][:cells]
			if cellRow >= loaded {
				load(row, cellRow*a.box)
				loaded = cellRow + 1
			}
			window[tap] = row[left:]
		}
		weighRows(dst, window, a.weights[y*a.taps:][:a.taps])
	}
}

// averageBoxes fills cells with the means of boxes, from sums of so many rows. The two
// may start at the same place, and must if a box is one pixel.
func averageBoxes(cells, sums []triple, width, height int) {
	if width*height == 1 {
		return
	}
	inverse := 1 << 32 / triple(width*height)
	for i := range cells {
		if len(sums) < width {
			width, inverse = len(sums), 1<<32/triple(len(sums)*height)
		}
		var sum triple
		for _, t := range sums[:width] {
			sum += t
		}
		mean := func(lane triple) triple { return (lane&laneMask*inverse + 1<<31) >> 32 }
		cells[i], sums = mean(sum)|mean(sum>>laneBits)<<laneBits|mean(sum>>(2*laneBits))<<(2*laneBits), sums[width:]
	}
}

func weighRows(dst []triple, rows [][]triple, weights []triple) {
	for x := range dst {
		dst[x] = sumStart
	}
	for ; len(weights) >= 6; rows, weights = rows[6:], weights[6:] {
		a, b, c, d, e, f := rows[0][:len(dst)], rows[1][:len(dst)], rows[2][:len(dst)], rows[3][:len(dst)], rows[4][:len(dst)], rows[5][:len(dst)]
		w := [6]triple(weights)
		for x := range dst {
			dst[x] += a[x]*w[0] + b[x]*w[1] + c[x]*w[2] + d[x]*w[3] + e[x]*w[4] + f[x]*w[5]
		}
	}
	for ; len(weights) >= 3; rows, weights = rows[3:], weights[3:] {
		a, b, c := rows[0][:len(dst)], rows[1][:len(dst)], rows[2][:len(dst)]
		wa, wb, wc := weights[0], weights[1], weights[2]
		for x := range dst {
			dst[x] += a[x]*wa + b[x]*wb + c[x]*wc
		}
	}
	for i, w := range weights {
		for x, t := range rows[i][:len(dst)] {
			dst[x] += t * w
		}
	}
	for x, sum := range dst {
		dst[x] = settle(sum)
	}
}

func (a *axis) weigh(dst, src []triple) {
	for x, first := range a.first {
		weights := a.weights[x*a.taps:][:a.taps]
		cells := src[first:][:len(weights)]
		sum, i := triple(sumStart), 0
		for ; i < len(weights)-2; i += 3 {
			sum += cells[i]*weights[i] + cells[i+1]*weights[i+1] + cells[i+2]*weights[i+2]
		}
		for ; i < len(weights); i++ {
			sum += cells[i] * weights[i]
		}
		dst[x] = settle(sum)
	}
}

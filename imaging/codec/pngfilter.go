package codec

import (
	"encoding/binary"
	"math"

	"github.com/klauspost/compress/flate"
)

// A pngFilter predicts each byte from its neighbours, and stores what is left over.
type pngFilter byte

const (
	filterNone pngFilter = iota
	filterSub
	filterUp
	filterAverage
	filterPaeth
)

// chooseFilter picks a strip's filter and deflate level from a few of its rows.
func chooseFilter(raw []byte, stride, channels int, scratch []byte) (pngFilter, int) {
	const samples = 4
	rows, out := len(raw)/stride-1, scratch[:1+stride-channels]
	best, fewest, repeats := filterSub, math.Inf(1), 0
	for filter := filterSub; filter <= filterPaeth; filter++ {
		var counts [256]int
		for i := range samples {
			above := raw[(2*i+1)*rows/(2*samples)*stride:]
			filter.apply(out, above[:stride], above[stride:][:stride])
			for _, v := range out[1:] {
				counts[v]++
			}
			for rest := out[1:]; filter == filterSub && len(rest) >= 8; rest = rest[8:] {
				if binary.LittleEndian.Uint64(rest) == 0 {
					repeats += 8
				}
			}
		}
		var cost float64 // in bits, less a constant
		for _, n := range counts {
			cost -= float64(n) * math.Log2(float64(max(n, 1)))
		}
		if cost < fewest {
			best, fewest = filter, cost
		}
	}
	// Drawings and text have flat runs and exact repeats, which are worth a search. Photos have neither.
	if repeats > samples*len(out)/4 {
		return best, 5
	}
	return best, flate.BestSpeed
}

// apply writes the filter's type and a filtered row to out. Both rows start with one pixel of zeros.
func (f pngFilter) apply(out, above, current []byte) {
	out[0], out = byte(f), out[1:]
	margin := len(current) - len(out)
	here, left, up, corner := current[margin:][:len(out)], current[:len(out)], above[margin:][:len(out)], above[:len(out)]
	switch f {
	case filterNone:
		copy(out, here)
	case filterSub:
		subtractMean(out, here, left, left)
	case filterUp:
		subtractMean(out, here, up, up)
	case filterAverage:
		subtractMean(out, here, left, up)
	case filterPaeth:
		for i := range out {
			out[i] = here[i] - paeth(int32(left[i]), int32(up[i]), int32(corner[i]))
		}
	}
}

// subtractMean takes the mean of a and b from each byte, eight bytes at a time.
func subtractMean(out, from, a, b []byte) {
	const high = 0x8080808080808080
	i := 0
	for ; i+8 <= len(out); i += 8 {
		v, x, y := binary.LittleEndian.Uint64(from[i:]), binary.LittleEndian.Uint64(a[i:]), binary.LittleEndian.Uint64(b[i:])
		mean := x&y + (x^y)>>1&^high
		binary.LittleEndian.PutUint64(out[i:], ((v|high)-mean&^high)^((v^^mean)&high))
	}
	for ; i < len(out); i++ {
		out[i] = from[i] - byte((int(a[i])+int(b[i]))/2)
	}
}

// paeth is PNG's predictor, arranged to compile without branches: noise makes them unpredictable.
func paeth(left, up, corner int32) byte {
	threshold := 3*corner - left - up
	low, high := min(left, up), max(left, up)
	if high <= threshold {
		corner = low
	}
	if threshold <= low {
		corner = high
	}
	return byte(corner)
}

package codec

import (
	"bytes"
	"errors"
	"image"

	"github.com/gemdeck/gemdeck/imaging/internal/pixel"
)

// How HEVC samples chroma.
const (
	chromaNone = iota
	chroma420
	chroma422
	chroma444
)

// hevcLayout is the shape of a coded picture's planes.
type hevcLayout struct {
	size          image.Point
	chroma, depth int
}

// hevcStream is what a stream's sequence parameters state (ITU-T H.265, 7.3.2.2).
type hevcStream struct {
	hevcLayout
	coding *pixel.Coding // nil if it lies beyond features that only video needs
}

// readHEVCConfig reads the body of an hvcC box.
func readHEVCConfig(config fields) (hevcStream, error) {
	const sequenceParameters = 33
	config.take(22)
	for range config.next(1) {
		kind := config.next(1) & 0x3f
		for n := config.next(2); n > 0 && len(config) > 0; n-- {
			if unit := config.take(config.next(2)); kind == sequenceParameters {
				b := &bitReader{data: bytes.ReplaceAll(unit, []byte{0, 0, 3}, []byte{0, 0})}
				layers := b.skipProfile()
				layout, err := b.layout()
				return hevcStream{layout, b.coding(layers)}, err
			}
		}
	}
	return hevcStream{}, errors.New("it does not say how its pixels are coded")
}

// skipProfile steps over profiles and levels, and returns the number of temporal layers.
func (b *bitReader) skipProfile() (layers int) {
	const profileBits, levelBits = 88, 8
	b.at += 16 + 4
	layers = b.bits(3) + 1
	b.at += 1 + profileBits + levelBits
	if layers > 1 {
		present := 0
		for range 8 {
			present += b.bits(1)*profileBits + b.bits(1)*levelBits
		}
		b.at += present
	}
	return layers
}

func (b *bitReader) layout() (l hevcLayout, err error) {
	if l.chroma = b.numbers(2); l.chroma > chroma444 || l.chroma == chroma444 && b.flag() {
		return hevcLayout{}, unsupported("a HEIC with separately coded colour planes")
	}
	l.size = image.Pt(b.numbers(1), b.numbers(1))
	if cropped := b.flag(); cropped {
		unit := [...]image.Point{chromaNone: {1, 1}, chroma420: {2, 2}, chroma422: {2, 1}, chroma444: {1, 1}}[l.chroma]
		l.size = l.size.Sub(image.Pt(unit.X*(b.numbers(1)+b.numbers(1)), unit.Y*(b.numbers(1)+b.numbers(1))))
	}
	l.depth = 8 + b.numbers(1)
	if chromaDepth := 8 + b.numbers(1); l.depth > 16 || l.chroma != chromaNone && chromaDepth != l.depth {
		return hevcLayout{}, unsupported("a HEIC whose channels differ in depth")
	}
	return l, CheckSize(l.size.X, l.size.Y)
}

func (b *bitReader) coding(layers int) *pixel.Coding {
	b.numbers(1) // picture order
	if eachLayer := b.flag(); !eachLayer {
		layers = 1
	}
	b.numbers(3*layers + 6) // buffering and block sizes
	if scalingLists := b.flag(); scalingLists && b.flag() {
		return nil
	}
	b.bits(2)
	if pcm, references, longTerm := b.flag(), b.numbers(1), b.flag(); pcm || references > 0 || longTerm {
		return nil
	}
	b.bits(2)

	coding := &pixel.Coding{Matrix: pixel.MatrixBT601} // limited range, unless the usability information says otherwise
	if !b.flag() {
		return coding
	}
	if aspect := b.flag(); aspect && b.bits(8) == 255 {
		b.bits(32)
	}
	if overscan := b.flag(); overscan {
		b.bits(1)
	}
	if signal := b.flag(); signal {
		b.bits(3)
		if coding.FullRange = b.flag(); b.flag() {
			coding.Primaries, coding.Transfer, coding.Matrix = byte(b.bits(8)), byte(b.bits(8)), byte(b.bits(8))
		}
	}
	return coding
}

// A bitReader gives zeros past the end.
type bitReader struct {
	data []byte
	at   int
}

func (b *bitReader) bits(n int) (value int) {
	for end := b.at + n; b.at < end; b.at++ {
		if value <<= 1; b.at/8 < len(b.data) {
			value |= int(b.data[b.at/8] >> (7 - b.at%8) & 1)
		}
	}
	return value
}

func (b *bitReader) flag() bool { return b.bits(1) == 1 }

// numbers reads n Exp-Golomb numbers, and returns the last.
func (b *bitReader) numbers(n int) (last int) {
	for range n {
		zeros := 0
		for zeros < 32 && !b.flag() {
			zeros++
		}
		last = 1<<zeros - 1 + b.bits(zeros)
	}
	return last
}

package codec

import (
	"bytes"

	"github.com/gemdeck/gemdeck/imaging/internal/pixel"
)

// hevcCoding returns the colour coding that an hvcC box's sequence parameters
// state (ITU-T H.265, 7.3.2.2), or nil if they use features that only video needs.
func hevcCoding(config fields) *pixel.Coding {
	const sequenceParameters = 33
	config.next(22)
	for range config.next(1) {
		kind := config.next(1) & 0x3f
		for n := config.next(2); n > 0 && len(config) > 0; n-- {
			size := config.next(2)
			if kind == sequenceParameters {
				unescaped := bytes.ReplaceAll(config[:min(size, len(config))], []byte{0, 0, 3}, []byte{0, 0})
				return (&bitReader{data: unescaped}).sequenceCoding()
			}
			config.next(size)
		}
	}
	return nil
}

func (b *bitReader) sequenceCoding() *pixel.Coding {
	b.bits(16 + 4)
	if subLayers := b.bits(3); subLayers > 0 {
		return nil
	}
	b.bits(1 + 96) // profile and level
	if b.numbers(2) == 3 {
		b.bits(1) // of 4:4:4 only
	}
	if b.numbers(2); b.flag() { // size, and crop
		b.numbers(4)
	}
	b.numbers(3) // bit depths and picture order
	b.bits(1)
	b.numbers(3 + 6) // buffering and block sizes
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

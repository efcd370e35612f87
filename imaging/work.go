package imaging

import (
	"cmp"
	"image"
	"slices"
)

// Work describes all that will be done in one [Room].
type Work struct {
	// Inputs are the pictures that are decoded and held together.
	Inputs []Info
	// Largest is the size of the largest picture made on the way, if that is no input or output.
	Largest image.Point
	// Outputs are the pictures that are encoded at the same time.
	Outputs []Output
	// Paid work has cost money, and goes first.
	Paid bool
}

// Output is a picture to be encoded.
type Output struct {
	Format  Format
	Size    image.Point
	Quality int // 0 is the default
}

// Check returns [ErrTooLarge] if [Gate.Reserve] would.
func (w Work) Check() error { return checkBytes(w.bytes()) }

// bytes is the most that the work holds at once: its inputs, and beside them
// a decoder, or an operation's source and result, or the encoders.
func (w Work) bytes() int64 {
	const buffers = 4 << 20
	var inputs, decoder, encoders int64
	largest := pixelBytes(w.Largest)
	for _, in := range w.Inputs {
		held := pixelBytes(in.Size())
		inputs, decoder, largest = inputs+held, max(decoder, in.Memory-held), max(largest, held)
	}
	for _, out := range w.Outputs {
		encoders, largest = encoders+out.bytes(), max(largest, pixelBytes(out.Size))
	}
	return buffers + inputs + max(decoder, 2*largest, encoders)
}

func (o Output) bytes() int64 { return pixelBytes(o.Size) + o.Format.EncoderMemory(o.Size, o.Quality) }

func pixelBytes(size image.Point) int64 { return 4 * int64(size.X) * int64(size.Y) }

// Heaviest returns the picture that takes the most memory, for work that
// decodes these one at a time. There must be one at least.
func Heaviest(all ...Info) Info {
	heaviest := slices.MaxFunc(all, func(a, b Info) int { return cmp.Compare(pixelBytes(a.Size()), pixelBytes(b.Size())) })
	for _, in := range all {
		heaviest.Memory = max(heaviest.Memory, in.Memory)
	}
	return heaviest
}

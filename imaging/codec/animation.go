package codec

import (
	"image"
	"image/color"
	"image/gif"
	"io"
	"slices"
	"time"
)

// The times for which a GIF can show a frame. Browsers slow anything shorter to a tenth of a second.
const (
	MinFrameTime = 20 * time.Millisecond
	MaxFrameTime = 10 * time.Minute
)

// An Animation is a looping GIF being put together. It takes a byte for each pixel of each frame.
type Animation struct {
	// FrameTime is how long each frame shows.
	FrameTime time.Duration
	frames    gif.GIF
}

// Add appends a frame of the same size as the others. Each of its pixels becomes clear or solid.
func (a *Animation) Add(frame image.Image) {
	indexed := indexColors(frame)
	// Some players clear a frame away to a solid colour unless its palette has a clear entry.
	if none := color.Color(color.RGBA{}); len(indexed.Palette) < gifColors && !slices.Contains(indexed.Palette, none) {
		indexed.Palette = append(indexed.Palette, none)
	}
	// A GIF counts in hundredths of a second. Rounding each frame's end keeps the pace over many.
	ends := func(frames int) int {
		const tick = 10 * time.Millisecond
		return int((time.Duration(frames) * a.FrameTime).Round(tick) / tick)
	}
	n := len(a.frames.Image)
	a.frames.Image = append(a.frames.Image, indexed)
	a.frames.Delay = append(a.frames.Delay, ends(n+1)-ends(n))
	a.frames.Disposal = append(a.frames.Disposal, gif.DisposalBackground)
}

// Encode writes the GIF.
func (a *Animation) Encode(w io.Writer) error { return gif.EncodeAll(w, &a.frames) }

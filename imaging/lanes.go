package imaging

import (
	"context"
	"image"
	"runtime"

	"golang.org/x/sync/semaphore"
)

const (
	// smallPicture is the size up to which work on a picture is over in a moment.
	smallPicture = 4 << 20
	// pixelsAtOnce bounds the large pictures in memory together. A larger one runs alone.
	pixelsAtOnce = 64 << 20
)

// Lanes bounds the memory that decoded pictures take, however many calls
// run. Small pictures have their own lane, so they never queue behind large ones.
type Lanes struct{ small, large *semaphore.Weighted }

func NewLanes() Lanes {
	return Lanes{small: semaphore.NewWeighted(int64(2 * runtime.GOMAXPROCS(0))), large: semaphore.NewWeighted(pixelsAtOnce)}
}

// EncodingWeight is how many pixels it counts for to write a picture, since some encoders take far more memory than it does.
func EncodingWeight(format Format, size image.Point) int {
	return Area(size) * max(1, map[Format]int{WebP: 4, AVIF: 16}[format])
}

// Enter waits for room to work on this many pixels. Never enter twice without leaving.
func (l Lanes) Enter(ctx context.Context, pixels int) (leave func(), err error) {
	lane, weight := l.small, int64(1)
	if pixels > smallPicture {
		lane, weight = l.large, min(int64(pixels), pixelsAtOnce)
	}
	if err := lane.Acquire(ctx, weight); err != nil {
		return nil, err
	}
	return func() { lane.Release(weight) }, nil
}

// Area is the number of pixels in a picture of this size.
func Area(size image.Point) int { return size.X * size.Y }

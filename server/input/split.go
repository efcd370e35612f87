package input

import (
	"cmp"
	"image"
)

// split returns the parts in which a picture stays legible once each is shrunk
// to maxEdge. A picture of ordinary proportions is one part. A long one is cut
// along its length, with enough overlap that every line of text is whole in some part.
func split(size image.Point, maxEdge int) []image.Rectangle {
	// A model gives every picture the same number of tokens, so it sees no more of a larger one.
	const seenEdge = 2048
	short, long := min(size.X, size.Y), max(size.X, size.Y)
	length := max(short*3/2, min(cmp.Or(maxEdge, seenEdge), seenEdge))
	if 2*long <= 5*short || 4*long <= 5*length {
		return []image.Rectangle{{Max: size}}
	}
	overlap := length / 10
	count := (long - overlap + length - overlap - 1) / (length - overlap)
	length = (long + (count-1)*overlap + count - 1) / count
	parts := make([]image.Rectangle, count)
	for i := range parts {
		from := i * (long - length) / (count - 1)
		if parts[i] = image.Rect(0, from, short, from+length); size.X > size.Y {
			parts[i] = image.Rect(from, 0, from+length, short)
		}
	}
	return parts
}

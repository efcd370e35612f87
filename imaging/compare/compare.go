// Package compare finds what changed between two pictures, as a person would see it.
package compare

import (
	"bytes"
	"image"
	"image/color"
	"math"
	"slices"

	"github.com/gemdeck/gemdeck/imaging/internal/pixel"
)

// Two pictures are compared twice. Up close, a pixel has changed if its lightness
// moved more than smoothing an edge or a JPEG's ringing explains, which finds a new
// digit. From afar, where both of those average out, any colour counts, which finds
// a button in another shade. The numbers are in levels of 255.
const (
	cellSide = 4 // pixels

	closeNoise   = 14
	edgeShare    = 0.6  // of the contrast beside a pixel: an edge that moved by about half of one
	ringingShare = 0.3  // of the contrast within a JPEG block's reach
	farNoise     = 5    // between averages of 3×3 cells
	slopeShare   = 0.09 // of the contrast between such averages: again half a pixel
	clippedShare = 0.03 // of the contrast in reach, since ringing past white is cut off
	smearedShare = 0.09 // of the contrast in saturation, since JPEG and WebP keep colour at half size

	// regionGap is how many cells may lie between two changes of one region, such as a space between words.
	regionGap = 3
)

// A Difference is what changed from one picture to another.
type Difference struct {
	// Size holds both pictures, with their top left corners together. What only one of them covers has changed.
	Size image.Point
	// Identical reports that not even noise differs.
	Identical bool
	// Pixels counts those that changed, and Regions holds them all, from the top down.
	Pixels  int
	Regions []image.Rectangle

	changed *image.Alpha
}

// Pictures finds what a person would call changed: not anti-aliasing, and not JPEG noise.
// The two sizes together must pass imaging.CheckSize.
func Pictures(before, after image.Image) Difference {
	a, b := pixel.ToNRGBA(before), pixel.ToNRGBA(after)
	whole, shared := a.Rect.Union(b.Rect), a.Rect.Intersect(b.Rect)
	d := Difference{Size: whole.Size(), changed: image.NewAlpha(whole)}
	same := true
	for y := 0; same && y < shared.Dy(); y++ {
		same = bytes.Equal(pixel.Row(a, y)[:4*shared.Dx()], pixel.Row(b, y)[:4*shared.Dx()])
	}
	if d.Identical = same && a.Rect == b.Rect; !same {
		markChanges(d.changed, newSurvey(a, shared.Size()), newSurvey(b, shared.Size()))
	}
	for _, own := range []image.Rectangle{a.Rect, b.Rect} {
		for y := range own.Dy() {
			from := 0
			if y < shared.Dy() {
				from = shared.Dx()
			}
			for x := from; x < own.Dx(); x++ {
				d.changed.Pix[y*d.changed.Stride+x] = 255
			}
		}
	}
	d.Pixels, d.Regions = bytes.Count(d.changed.Pix, []byte{255}), regionsOf(d.changed)
	return d
}

// Highlight returns the second picture faded, with the pixels that changed in red.
func (d Difference) Highlight(after image.Image) image.Image {
	canvas := pixel.Filled(d.Size, color.NRGBA{R: 255, G: 255, B: 255, A: 255})
	pixel.Place(canvas, pixel.OnWhite(after), image.Point{})
	pixel.InBands(d.Size.Y, func(top, bottom int) {
		for y := top; y < bottom; y++ {
			for x, changed := range d.changed.Pix[y*d.changed.Stride:][:d.Size.X] {
				p := pixel.Row(canvas, y)[4*x:]
				if changed == 0 {
					p[0], p[1], p[2] = pixel.Mix(p[0], 255, 140), pixel.Mix(p[1], 255, 140), pixel.Mix(p[2], 255, 140)
				} else {
					p[0], p[1], p[2] = pixel.Mix(p[0], 255, 150), pixel.Mix(p[1], 0, 150), pixel.Mix(p[2], 40, 150)
				}
			}
		}
	})
	return canvas
}

// markChanges finds the cells that changed, and then the pixels in and near them that account for it.
func markChanges(changed *image.Alpha, a, b *survey) {
	type finding struct {
		changed bool
		largest byte // difference of any pixel
	}
	differs := func(x, y int) int {
		p, q := a.at(x, y), b.at(x, y)
		return pixel.Distance(p[:], q[:])
	}
	findings := newGrid[finding](a.bounds.Size())
	findings.each(func(cellX, cellY int) {
		f := findings.at(cellX, cellY)
		eachPoint(a.cell(cellX, cellY), func(x, y int) { f.largest = max(f.largest, byte(differs(x, y))) })
		f.changed = f.largest > farNoise && cellChanged(a, b, cellX, cellY)
	})
	findings.each(func(cellX, cellY int) {
		var cause byte
		eachPoint(around(cellX, cellY, 2, findings.Rectangle), func(x, y int) {
			if f := findings.at(x, y); f.changed {
				cause = max(cause, f.largest)
			}
		})
		if cause == 0 {
			return
		}
		eachPoint(a.cell(cellX, cellY), func(x, y int) {
			if differs(x, y) > max(farNoise, int(cause)/3) {
				changed.Pix[y*changed.Stride+x] = 255
			}
		})
	})
}

// cellChanged allows for the edges that both pictures have: one that only one has is a change.
func cellChanged(a, b *survey, cellX, cellY int) (changed bool) {
	lightA, vividA := a.contrast(cellX, cellY)
	lightB, vividB := b.contrast(cellX, cellY)
	contrast, smear := min(lightA, lightB), smearedShare*min(vividA, vividB)
	far := float64(pixel.Distance(a.average.at(cellX, cellY)[:], b.average.at(cellX, cellY)[:]))
	if far > farNoise && far > farNoise+smear+clippedShare*contrast+slopeShare*min(a.slope(cellX, cellY), b.slope(cellX, cellY)) {
		return true
	}
	eachPoint(a.cell(cellX, cellY), func(x, y int) {
		p, q := a.at(x, y), b.at(x, y)
		excess := math.Abs(float64(lightness(p))-float64(lightness(q))) - closeNoise
		changed = changed || excess > ringingShare*contrast && excess > edgeShare*(a.edge(x, y)+b.edge(x, y))/2
	})
	return changed
}

// regionsOf gathers marked pixels that lie near each other into rectangles.
func regionsOf(marks *image.Alpha) []image.Rectangle {
	pending := newGrid[bool](marks.Rect.Size())
	eachPoint(marks.Rect, func(x, y int) {
		if marks.Pix[y*marks.Stride+x] != 0 {
			*pending.at(x/cellSide, y/cellSide) = true
		}
	})
	var regions []image.Rectangle
	var queue []image.Point
	take := func(x, y int) {
		if *pending.at(x, y) {
			*pending.at(x, y), queue = false, append(queue, image.Pt(x, y))
		}
	}
	eachPoint(pending.Rectangle, func(x, y int) {
		var region image.Rectangle
		for take(x, y); len(queue) > 0; queue = queue[1:] {
			cell := queue[0]
			eachPoint(image.Rectangle{cell.Mul(cellSide), cell.Add(image.Pt(1, 1)).Mul(cellSide)}.Intersect(marks.Rect), func(x, y int) {
				if marks.Pix[y*marks.Stride+x] != 0 {
					region = region.Union(image.Rect(x, y, x+1, y+1))
				}
			})
			eachPoint(around(cell.X, cell.Y, regionGap+1, pending.Rectangle), take)
		}
		if !region.Empty() {
			regions = append(regions, region)
		}
	})
	slices.SortStableFunc(regions, func(a, b image.Rectangle) int { return a.Min.Y - b.Min.Y })
	return regions
}

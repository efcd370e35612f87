package input

import (
	"cmp"
	"image"
	"io"

	"github.com/gemdeck/gemdeck/imaging"
)

// DrawnFor returns vector art at the size that a scaling wants, so that it
// stays sharp. It returns any other picture as it is.
func (p Picture) DrawnFor(s imaging.Scaling) Picture {
	if !p.IsVector() {
		return p
	}
	return p.DrawnAt(s.DrawnSize(p.Aspect))
}

// DrawnAt is [Picture.DrawnFor] for an exact size. Closing either picture closes both.
func (p Picture) DrawnAt(size image.Point) Picture {
	if !p.IsVector() {
		return p
	}
	drawn, err := p.over(imaging.DrawnAt(p.Data, size))
	if err != nil { // too large, which the operation that wants this size goes on to say
		return p
	}
	return drawn
}

// drawnForModel enlarges vector art, whose own size is often that of an icon.
func (p Picture) drawnForModel(maxEdge int) Picture {
	const legible = 1024
	edge := max(legible, p.Width, p.Height)
	edge = min(edge, cmp.Or(maxEdge, edge))
	return p.DrawnFor(imaging.Scaling{Width: edge, Height: edge, Fit: imaging.FitInside})
}

// over returns the picture with a view of its file in place of the file.
func (p Picture) over(data *io.SectionReader) (Picture, error) {
	info, err := imaging.Probe(data)
	view := *p.Source
	view.Data = data
	return Picture{Source: &view, Info: info}, err
}

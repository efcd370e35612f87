package locate

import (
	"context"
	"image"
	"slices"

	"github.com/gemdeck/gemdeck/imaging"
	"github.com/gemdeck/gemdeck/imaging/annotate"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/input"
)

// maxPreviewed views still show something in a thumbnail.
const maxPreviewed = 9

// marked is a view and the boxes that lie in it.
type marked struct {
	input.View
	boxes []Box
}

// Preview returns a thumbnail of the views that hold a box, with the boxes
// drawn. Without boxes, it shows the first views.
func Preview(ctx context.Context, in input.Loader, shown []input.Shown, boxes []Box) (*call.Picture, error) {
	views := withBoxes(shown, boxes)
	if len(views) == 0 {
		return nil, call.Invalid("gemdeck does not see a picture that the service fetches itself")
	}
	infos := make([]imaging.Info, len(views))
	for i, view := range views {
		var err error
		if infos[i], err = imaging.Probe(view.Part.Data); err != nil {
			return nil, err
		}
	}
	room, err := in.Reserve(ctx, imaging.Work{Inputs: []imaging.Info{imaging.Heaviest(infos...)}, Paid: true})
	if err != nil {
		return nil, err
	}
	defer room.Release()
	columns := 1
	for columns*columns < len(views) {
		columns++
	}
	thumbnails := make([]image.Image, len(views))
	for i, view := range views {
		img, _, err := room.Decode(view.Part.Data)
		if err != nil {
			return nil, err
		}
		thumbnails[i] = view.draw(imaging.Shrink(img, imaging.PreviewSide/columns, imaging.PreviewSide/columns))
	}
	data, err := room.Preview(thumbnails...)
	if err != nil {
		return nil, err
	}
	return &call.Picture{Data: data, MIME: imaging.JPEG.MIME()}, nil
}

func withBoxes(shown []input.Shown, boxes []Box) (views []marked) {
	for _, s := range shown {
		for _, view := range s.Views {
			inside := slices.DeleteFunc(slices.Clone(boxes), func(b Box) bool {
				return b.Source != s.Source || b.Page != view.Page || !b.rectangle().Overlaps(view.Area)
			})
			if view.Part.Data != nil && (len(inside) > 0 || len(boxes) == 0) && len(views) < maxPreviewed {
				views = append(views, marked{view, inside})
			}
		}
	}
	return views
}

func (m marked) draw(thumbnail image.Image) image.Image {
	size := thumbnail.Bounds().Size()
	scaled := func(p image.Point) image.Point {
		p = p.Sub(m.Area.Min)
		return image.Pt(p.X*size.X/m.Area.Dx(), p.Y*size.Y/m.Area.Dy())
	}
	marks := make([]annotate.Box, len(m.boxes))
	for i, b := range m.boxes {
		area := b.rectangle().Intersect(m.Area)
		marks[i] = annotate.Box{Rectangle: image.Rectangle{Min: scaled(area.Min), Max: scaled(area.Max)}, Label: b.Label}
	}
	return annotate.Boxes(thumbnail, marks)
}

package codec

import (
	"cmp"
	"errors"
	"image"
	"io"
	"slices"
	"strings"

	"go4.org/media/heif/bmff"

	"github.com/gemdeck/gemdeck/imaging/internal/pixel"
)

// A heifFile is the container of an AVIF or HEIC: items, and links between them.
type heifFile struct {
	meta    span       // the box that describes the items, with its header
	boxes   []bmff.Box // within it
	items   []*heifItem
	byID    map[uint32]*heifItem
	links   []bmff.ItemReference
	primary *heifItem
	visible image.Rectangle // the part of the primary item to show, before its turn
	extras  bool            // the file holds more than items, such as a video
}

type heifItem struct {
	*bmff.ItemInfoEntry
	location   bmff.ItemLocationBoxEntry
	properties []bmff.Box
}

func (it *heifItem) id() uint32 { return uint32(it.ItemID) }

func body(box bmff.Box) fields {
	data, _ := io.ReadAll(box.Body()) // from memory
	return data
}

// named returns the body of the first box of a kind, or nil.
func named(boxes []bmff.Box, kind string) fields {
	if i := slices.IndexFunc(boxes, func(box bmff.Box) bool { return box.Type().EqualString(kind) }); i >= 0 {
		return body(boxes[i])
	}
	return nil
}

func (it *heifItem) size() image.Point {
	var size image.Point
	for _, property := range it.properties {
		if property.Type().EqualString("ispe") { // of several, a decoder may believe any
			extent := body(property)
			extent.take(4)
			size = image.Pt(max(size.X, extent.next(4)), max(size.Y, extent.next(4)))
		}
	}
	return size
}

// read parses the container, and fills in what its primary item says of itself.
func (f *heifFile) read(h *Header) error {
	for boxes, end := bmff.NewReader(fromStart(h.file)), int64(0); end < h.file.Size(); {
		box, err := boxes.ReadBox()
		if err != nil {
			f.extras = true
			break
		}
		end = cmp.Or(box.Size(), h.file.Size()-box.Offset()) + box.Offset()
		kind := box.Type().String()
		switch {
		case kind != "meta" && kind != "mdat" && kind != "moov":
			f.extras = f.extras || kind != "ftyp" // phones append data of their own
		case end > h.file.Size():
			return errTruncated
		case kind == "moov":
			h.Animated, f.extras = true, true
		case kind == "meta" && f.byID == nil:
			f.meta = span{offset: box.Offset(), size: end - box.Offset()}
			if err := f.readItems(box); err != nil {
				return err
			}
		}
	}
	if f.primary == nil || f.primary.size() == (image.Point{}) {
		return errors.New("it names no main picture")
	}
	f.visible = image.Rectangle{Max: f.primary.size()}
	if err := CheckSize(f.visible.Dx(), f.visible.Dy()); err != nil { // all of it is decoded, however little is shown
		return err
	}
	for _, property := range f.primary.properties {
		f.readProperty(h, property.Type().String(), body(property))
	}
	h.Width, h.Height = f.visible.Dx(), f.visible.Dy()
	return nil
}

func (f *heifFile) readItems(box bmff.Box) error {
	if f.meta.size > maxMetadata {
		return errors.New("its table of contents is too large")
	}
	meta, err := box.Parse()
	if err != nil {
		return err
	}
	f.boxes, f.byID = meta.(*bmff.MetaBox).Children, map[uint32]*heifItem{}
	if sizes := named(f.boxes, "iloc"); len(sizes) > 4 && sizes[4] == 0 { // the parser would list extents of no bytes without end
		return errors.New("its items have no place")
	}
	var parsed []bmff.Box
	for _, child := range f.boxes {
		box, err := child.Parse()
		if err != nil && slices.Contains([]string{"iinf", "iloc", "iprp", "iref", "pitm"}, child.Type().String()) {
			return err
		}
		parsed = append(parsed, box)
		if table, ok := box.(*bmff.ItemInfoBox); ok {
			for _, info := range table.ItemInfos {
				item := &heifItem{ItemInfoEntry: info}
				f.items, f.byID[item.id()] = append(f.items, item), item
			}
		}
	}
	for _, box := range parsed {
		f.describeItems(box)
	}
	return nil
}

func (f *heifFile) describeItems(box bmff.Box) {
	switch box := box.(type) {
	case *bmff.PrimaryItemBox:
		f.primary = f.byID[box.ItemID]
	case *bmff.ItemReferenceBox:
		f.links = box.References
	case *bmff.ItemLocationBox:
		for _, location := range box.Items {
			if item := f.byID[location.ItemID]; item != nil {
				item.location = location
			}
		}
	case *bmff.ItemPropertiesBox:
		all := box.PropertyContainer.Properties
		for _, table := range box.Associations {
			for _, row := range table.Entries {
				for _, property := range row.Associations {
					if item := f.byID[row.ItemID]; item != nil && property.Index >= 1 && int(property.Index) <= len(all) {
						item.properties = append(item.properties, all[property.Index-1])
					}
				}
			}
		}
	}
}

func (f *heifFile) readProperty(h *Header, kind string, data fields) {
	switch kind {
	case "clap": // a size, and how far its centre is from the picture's, after the turns so far
		fraction := func() float64 { return float64(int32(data.next(4))) / float64(max(data.next(4), 1)) }
		width, height, right, down := fraction(), fraction(), fraction(), fraction()
		if h.turn&pixel.MirrorX != 0 {
			right = -right
		}
		if h.turn&pixel.MirrorY != 0 {
			down = -down
		}
		if h.turn.SwapsSides() {
			width, height, right, down = height, width, down, right
		}
		corner := image.Pt(int((float64(f.visible.Dx())-width)/2+right), int((float64(f.visible.Dy())-height)/2+down))
		f.visible = image.Rect(0, 0, int(width+0.5), int(height+0.5)).Add(corner).Intersect(f.visible)
	case "irot":
		h.turn = h.turn.Then(pixel.Clockwise(-data.next(1)))
	case "imir":
		h.turn = h.turn.Then([...]pixel.Turn{pixel.MirrorY, pixel.MirrorX}[data.next(1)&1])
	case "colr":
		if string(data.take(4)) != "nclx" {
			h.profile = data
			return
		}
		h.coding = &pixel.Coding{Primaries: byte(data.next(2)), Transfer: byte(data.next(2)), Matrix: byte(data.next(2)), FullRange: data.next(1) >= 0x80}
	}
}

// data returns an item's bytes.
func (f *heifFile) data(file *io.SectionReader, it *heifItem) (data []byte, err error) {
	const inMetaBox = 1
	if it.location.ConstructionMethod == inMetaBox {
		file = section(named(f.boxes, "idat"))
	}
	for _, extent := range it.location.Extents {
		offset := int64(it.location.BaseOffset + extent.Offset)
		part, err := readAt(file, offset, cmp.Or(int64(extent.Length), file.Size()-offset))
		if err != nil || int64(len(data)+len(part)) > file.Size() {
			return nil, errTruncated
		}
		data = append(data, part...)
	}
	return data, nil
}

// tiles returns the items that a grid is made of. Any other item is its own one tile.
func (f *heifFile) tiles(it *heifItem) (tiles []*heifItem) {
	if it.ItemType != "grid" {
		return []*heifItem{it}
	}
	for _, link := range f.links {
		if link.Type.EqualString("dimg") && link.FromItemID == it.id() {
			for _, id := range link.ToItemIDs {
				if tile := f.byID[id]; tile != nil {
					tiles = append(tiles, tile)
				}
			}
		}
	}
	return tiles
}

// attached returns the items that have a link of some kind to the primary one.
func (f *heifFile) attached(kind string) (items []*heifItem) {
	for _, link := range f.links {
		if item := f.byID[link.FromItemID]; item != nil && link.Type.EqualString(kind) && slices.Contains(link.ToItemIDs, f.primary.id()) {
			items = append(items, item)
		}
	}
	return items
}

// auxiliaryRole names what an auxiliary picture is for.
func auxiliaryRole(it *heifItem) string {
	switch kind := string(named(it.properties, "auxC")); {
	case strings.Contains(kind, "auxid:1"), strings.Contains(kind, "auxiliary:alpha"):
		return roleAlpha
	case strings.Contains(kind, "gainmap"):
		return lostGainMap
	}
	return lostDepthMap
}

const roleAlpha = "alpha"

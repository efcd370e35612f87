package codec

import (
	"bytes"
	"encoding/binary"
	"errors"
	"image"
	"io"
	"slices"

	"github.com/gemdeck/gemdeck/imaging/internal/pixel"
)

// heifLayout is what the AVIF and HEIC decoders leave to their caller.
type heifLayout struct {
	visible image.Rectangle // the part to show, before orientation
	tile    image.Point     // the size of each coded piece
	turn    orientation
	configs []span // of each HEVC picture and tile
	primary span   // where the file names its main item
	alpha   []byte // the item that holds transparency, spelt as at primary
}

// boxes lists the ISO BMFF boxes within a span, after skipping its own fields.
func boxes(r *io.SectionReader, within span, skip int64) (found []span, err error) {
	const maxBoxes = 1 << 14
	for offset, end := within.offset+skip, within.offset+within.size; offset+8 <= end && len(found) < maxBoxes; {
		start, err := readAt(r, offset, 8)
		if err != nil {
			return found, err
		}
		box := span{kind: string(start[4:]), offset: offset + 8, size: int64(binary.BigEndian.Uint32(start)) - 8}
		switch box.size + 8 {
		case 0:
			box.size = end - box.offset
		case 1:
			if long, err := readAt(r, box.offset, 8); err == nil {
				box.offset, box.size = box.offset+8, int64(binary.BigEndian.Uint64(long))-16
			}
		}
		if box.size < 0 || box.size > end-box.offset {
			return found, errTruncated
		}
		found, offset = append(found, box), box.offset+box.size
	}
	return found, nil
}

// children is boxes for metadata, where damage counts as absence.
func children(r *io.SectionReader, within span, skip int64) []span {
	found, _ := boxes(r, within, skip)
	return found
}

func named(boxes []span, kind string) span {
	if i := slices.IndexFunc(boxes, func(box span) bool { return box.kind == kind }); i >= 0 {
		return boxes[i]
	}
	return span{}
}

// fields reads big-endian numbers in turn, and zeros past the end.
type fields []byte

func (f *fields) next(size int) (value int) {
	for _, b := range (*f)[:min(size, len(*f))] {
		value = value<<8 | int(b)
	}
	*f = (*f)[min(size, len(*f)):]
	return value
}

// idSize reads a box's version and flags. Later versions have longer item numbers.
func (f *fields) idSize() (size, flags int) { return 2 + 2*min(f.next(1), 1), f.next(3) }

// itemProperties returns the property boxes of one item, in order.
func itemProperties(r *io.SectionReader, meta []span, item int) (own []span) {
	iprp := children(r, named(meta, "iprp"), 0)
	all, table := children(r, named(iprp, "ipco"), 0), fields(named(iprp, "ipma").read(r))
	idSize, flags := table.idSize()
	indexSize := 1 + flags&1
	for table.next(4); len(table) > 0 && own == nil; {
		id := table.next(idSize)
		for range table.next(1) {
			if index := table.next(indexSize) & (1<<(8*indexSize-1) - 1); id == item && index >= 1 && index <= len(all) {
				own = append(own, all[index-1])
			}
		}
	}
	return own
}

func (h *Header) readHEIF(r *io.SectionReader) error {
	top, err := boxes(r, span{size: r.Size()}, 0)
	if err != nil && named(top, "mdat").size == 0 { // phones append data of their own after the pixels
		return err
	}
	h.Animated = named(top, "moov").size > 0
	meta := children(r, named(top, "meta"), 4)
	h.heif = heifLayout{turn: 1, primary: named(meta, "pitm")}
	pitm := fields(h.heif.primary.read(r))
	idSize, _ := pitm.idSize()
	item := pitm.next(idSize)
	properties := itemProperties(r, meta, item)
	for _, property := range properties {
		h.readProperty(property.kind, property.read(r))
	}
	if h.heif.visible.Empty() {
		return errors.New("it names no main picture")
	}
	if err := CheckSize(h.heif.tile.X, h.heif.tile.Y); err != nil { // all of it is decoded, however little is shown
		return err
	}
	h.Width, h.Height = h.heif.visible.Dx(), h.heif.visible.Dy()
	if h.Format == AVIF {
		h.orientation = h.heif.turn
		return nil
	}
	if h.heif.turn.swapsSides() { // the HEIC decoder crops and turns by itself
		h.Width, h.Height = h.Height, h.Width
	}
	if h.coding == nil { // a tiled picture has no hvcC of its own, and is decoded to full range
		h.coding = hevcCoding(named(properties, "hvcC").read(r))
	}
	h.heif.configs = slices.DeleteFunc(children(r, named(children(r, named(meta, "iprp"), 0), "ipco"), 0), func(box span) bool { return box.kind != "hvcC" })
	for _, link := range itemLinks(r, meta) {
		switch {
		case link.kind == "dimg" && link.from == item:
			h.heif.tile = sizeOf(named(itemProperties(r, meta, link.to), "ispe").read(r))
		case link.kind == "auxl" && link.to == item && isAlpha(named(itemProperties(r, meta, link.from), "auxC").read(r)):
			h.heif.alpha = bigEndian(uint32(link.from))[4-idSize:]
		}
	}
	return nil
}

func (h *Header) readProperty(kind string, data fields) {
	switch kind {
	case "ispe":
		h.heif.tile = sizeOf(data)
		h.heif.visible = image.Rectangle{Max: h.heif.tile}
	case "clap": // a size, and how far its centre is from the picture's
		fraction := func() float64 { return float64(int32(data.next(4))) / float64(max(data.next(4), 1)) }
		width, height, whole := fraction(), fraction(), h.heif.visible
		corner := image.Pt(int((float64(whole.Dx())-width)/2+fraction()), int((float64(whole.Dy())-height)/2+fraction()))
		h.heif.visible = image.Rect(0, 0, int(width+0.5), int(height+0.5)).Add(corner).Intersect(whole)
	case "irot": // quarter turns anticlockwise
		h.heif.turn = [...]orientation{1, 8, 3, 6}[data.next(1)&3]
	case "imir": // after the turn: top to bottom, or left to right
		h.heif.turn = [2][9]orientation{{1: 4, 8: 5, 3: 2, 6: 7}, {1: 2, 8: 7, 3: 4, 6: 5}}[data.next(1)&1][h.heif.turn]
	case "colr":
		if !bytes.HasPrefix(data, []byte("nclx")) {
			h.profile = data[min(4, len(data)):]
			return
		}
		data.next(4)
		h.coding = &pixel.Coding{Primaries: byte(data.next(2)), Transfer: byte(data.next(2)), Matrix: byte(data.next(2)), FullRange: data.next(1) >= 0x80}
	}
}

func sizeOf(ispe fields) image.Point {
	ispe.next(4)
	return image.Pt(ispe.next(4), ispe.next(4))
}

func isAlpha(auxC []byte) bool {
	return bytes.Contains(auxC, []byte("hevc:2015:auxid:1")) || bytes.Contains(auxC, []byte("auxiliary:alpha"))
}

// An itemLink ties an item to the first of those that it refers to.
type itemLink struct {
	kind     string
	from, to int
}

func itemLinks(r *io.SectionReader, meta []span) (links []itemLink) {
	const maxLinks = 64 // phones add a few: thumbnail, depth, gain map, portrait mattes
	iref := named(meta, "iref")
	start := fields(iref.read(r))
	idSize, _ := start.idSize()
	all := children(r, iref, 4)
	for _, box := range all[:min(len(all), maxLinks)] {
		data := fields(box.read(r))
		from, _, to := data.next(idSize), data.next(2), data.next(idSize)
		links = append(links, itemLink{box.kind, from, to})
	}
	return links
}

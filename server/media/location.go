package media

import (
	"cmp"
	"errors"
	"io"
	"slices"
)

// ErrNeedsConverting is the error for a recording whose location only [Convert] can remove.
var ErrNeedsConverting = errors.New("it may hold a location that cannot be blanked where it lies")

// WithoutLocation returns a view of an MP4, MOV, M4A or 3GP file in which all
// but the sound and the video is blank. Every camera has its own place for a
// location, so no metadata is kept. Offsets do not move, and nothing is copied.
// Any other recording, or a PDF, loses what [withoutLocationTags] finds.
func WithoutLocation(data *io.SectionReader, info Info) (*io.SectionReader, error) {
	if !info.isMovie {
		return withoutLocationTags(data, info)
	}
	view := &blanked{file: data}
	var known int64 // where the boxes end
	var indexed bool
	for b := range wholeFile(data).children() {
		if b.end > data.Size() && b.name != "mdat" { // a maker's trailer, not a box
			break
		}
		switch known = b.end; b.name {
		case "ftyp", "styp", "mdat", "moof", "mfra", "sidx", "ssix":
		case "moov":
			if err := view.blankMovie(b); err != nil {
				return nil, err
			}
			indexed = true
		default:
			view.blank(b)
		}
	}
	if !indexed {
		return nil, errors.New("it has no index, so it was cut short or is still being recorded")
	}
	view.zeros = merge(append(view.zeros, span{known, max(known, data.Size())}))
	return io.NewSectionReader(view, 0, data.Size()), nil
}

func (v *blanked) blankMovie(movie box) error {
	fragmented := movie.find("mvex").file != nil
	var tracks, playing int
	for b := range movie.children() {
		switch t := (track{b}); {
		case b.name == "mvhd", b.name == "mvex":
		case b.name != "trak":
			v.blank(b)
		case tracks == maxTracks:
			return errors.New("it has too many tracks")
		case t.plays():
			tracks, playing = tracks+1, playing+1
			v.blankAllBut(b, "tkhd", "edts", "tapt", "mdia")
		case fragmented:
			return ErrNeedsConverting
		default: // action cameras and drones log their route in a track
			chunks, err := t.chunks()
			if err != nil {
				return err
			}
			tracks, v.zeros = tracks+1, append(v.zeros, chunks...)
			v.blank(b)
		}
	}
	if playing == 0 {
		return errors.New("it holds neither sound nor video")
	}
	return nil
}

func (v *blanked) blankAllBut(parent box, kept ...string) {
	for b := range parent.children() {
		switch {
		case !slices.Contains(kept, b.name):
			v.blank(b)
		case b.name == "mdia":
			v.blankAllBut(b, "mdhd", "hdlr", "minf")
		}
	}
}

// blank makes a box free space.
func (v *blanked) blank(b box) {
	v.zeros = append(v.zeros, span{b.payload, b.end})
	v.names = append(v.names, span{b.start + 4, b.start + 8})
}

// blanked is a file with some spans overwritten as they are read. Both lists are in order.
type blanked struct {
	file  io.ReaderAt
	zeros []span
	names []span // each reads "free"
}

func (v *blanked) ReadAt(p []byte, offset int64) (int, error) {
	n, err := v.file.ReadAt(p, offset)
	read := span{offset, offset + int64(n)}
	for _, s := range overlapping(v.zeros, read) {
		clear(p[max(s.start, offset)-offset : min(s.end, read.end)-offset])
	}
	for _, s := range overlapping(v.names, read) {
		from := max(s.start, offset)
		copy(p[from-offset:n], "free"[from-s.start:])
	}
	return n, err
}

func overlapping(spans []span, with span) []span {
	first, _ := slices.BinarySearchFunc(spans, with.start+1, func(s span, at int64) int { return cmp.Compare(s.end, at) })
	last, _ := slices.BinarySearchFunc(spans, with.end, func(s span, at int64) int { return cmp.Compare(s.start, at) })
	return spans[first:max(first, last)]
}

// merge puts spans in order, and joins those that touch.
func merge(spans []span) []span {
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	merged := spans[:0]
	for _, s := range spans {
		if n := len(merged); n > 0 && s.start <= merged[n-1].end {
			merged[n-1].end = max(merged[n-1].end, s.end)
		} else {
			merged = append(merged, s)
		}
	}
	return merged
}

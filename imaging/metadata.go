package imaging

import (
	"io"

	"github.com/gemdeck/gemdeck/imaging/codec"
)

// WithoutLocation returns a view of a picture file that has the same pixels, and
// none of the metadata or trailers that can say where it was taken. It reports
// false if the picture has to be encoded afresh for that.
func WithoutLocation(file *io.SectionReader) (bare *io.SectionReader, ok bool) {
	h, err := codec.ReadHeader(file)
	if err != nil {
		return nil, false
	}
	return h.Strip()
}

// KeepMetadata returns a view of edited that has the metadata and density of the
// original that it replaces. It is for an edit in place alone, since the location
// is kept too. Lost names what the original has and the result lacks, as "gain map".
func KeepMetadata(edited, original *io.SectionReader) (merged *io.SectionReader, lost []string, err error) {
	from, err := codec.ReadHeader(original)
	if err != nil {
		return nil, nil, err
	}
	to, err := codec.ReadHeader(edited)
	if err != nil {
		return nil, nil, err
	}
	return to.WithMetadataOf(from)
}

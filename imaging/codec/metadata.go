package codec

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
)

// What an edit cannot keep.
const (
	lostGainMap     = "HDR gain map"
	lostDepthMap    = "depth map"
	lostVideo       = "embedded video or camera data"
	lostCredentials = "content credentials"
	lostMetadata    = "metadata"
)

// metadata is what a file says about its picture.
type metadata struct {
	exif, xmp []byte
	dpi       [2]float64 // across and down; zero if only EXIF states it, or nothing does
	native    [][]byte   // whole segments or chunks, which only the same format holds
	tags      *directory // a TIFF's, which only a TIFF holds
	lost      []string
}

func (m *metadata) lose(what string) {
	if !slices.Contains(m.lost, what) {
		m.lost = append(m.lost, what)
	}
}

// A carrier is a format that holds metadata.
type carrier interface {
	readMetadata(h *Header, m *metadata)
	// embed returns a view of a file without metadata that has m's. It clears what it has placed.
	embed(h *Header, m *metadata) *io.SectionReader
}

// WithMetadataOf returns a view of this file, an upright one, with the metadata of
// the original that it was made from, and names what the original has and it lacks.
func (h *Header) WithMetadataOf(original *Header) (merged *io.SectionReader, lost []string, err error) {
	defer recoverToError(&err)
	var m metadata
	if original.depth > h.depth {
		m.lose(fmt.Sprintf("%d-bit depth", original.depth))
	}
	if !original.isSRGB() {
		m.lose("colour profile (converted to sRGB)")
	}
	if c, ok := original.content.(carrier); ok {
		c.readMetadata(original, &m)
	}
	if icon, ok := original.content.(*icoFile); ok {
		if edited, ok := h.content.(*icoFile); !ok || edited.icons < icon.icons {
			m.lose("other icon sizes")
		}
	}
	if h.Format != original.Format && (m.native != nil || m.tags != nil) {
		m.native, m.tags = nil, nil
		m.lose(lostMetadata)
	}
	m.exif, m.xmp = updatedEXIF(m.exif, h.Size()), updatedXMP(m.xmp, &m)
	if original.turn.SwapsSides() {
		m.dpi[0], m.dpi[1] = m.dpi[1], m.dpi[0]
	}
	if len(m.exif)+len(m.xmp)+len(m.native) == 0 && m.tags == nil && m.dpi[0] == 0 {
		return h.file, m.lost, nil
	}
	if bare, ok := h.Strip(); ok { // a model's picture has metadata of its own, and a file holds one of each kind
		if h, err = ReadHeader(bare); err != nil {
			return nil, nil, err
		}
	}
	merged = h.file
	if c, ok := h.content.(carrier); ok {
		merged = c.embed(h, &m)
	}
	if len(m.exif)+len(m.xmp) > 0 {
		m.lose(lostMetadata)
	}
	if m.dpi[0] > 0 {
		m.lose("density")
	}
	return merged, m.lost, nil
}

// updatedXMP returns XMP data for an upright picture that nothing is attached to.
func updatedXMP(xmp []byte, m *metadata) []byte {
	if len(xmp) == 0 {
		return nil
	}
	for _, attached := range [][2]string{{"hdrgm:", lostGainMap}, {"GDepth:", lostDepthMap}} {
		if bytes.Contains(xmp, []byte(attached[0])) {
			m.lose(attached[1])
		}
	}
	for _, edit := range [][2]string{
		{`(tiff:Orientation(?:\s*=\s*["']|>))\d`, "${1}1"},
		{`(:(?:MotionPhoto|MicroVideo)(?:\s*=\s*["']|>))1`, "${1}0"},
		{`(?s)<\w+:Thumbnails>.*?</\w+:Thumbnails>|<G?Container:Directory>.*?</G?Container:Directory>|\shdrgm:Version="[^"]*"`, ""},
	} {
		xmp = regexp.MustCompile(edit[0]).ReplaceAll(xmp, []byte(edit[1]))
	}
	return xmp
}

const metresPerInch = 0.0254

func (m *metadata) setDotsPerMetre(across, down uint32) {
	m.dpi = [2]float64{float64(across) * metresPerInch, float64(down) * metresPerInch}
}

// takeDotsPerMetre returns the density and clears it.
func (m *metadata) takeDotsPerMetre() (across, down uint32) {
	across, down = uint32(math.Round(m.dpi[0]/metresPerInch)), uint32(math.Round(m.dpi[1]/metresPerInch))
	m.dpi = [2]float64{}
	return across, down
}

func (f *bmpFile) readMetadata(_ *Header, m *metadata) {
	m.setDotsPerMetre(f.info.DotsPerMetre[0], f.info.DotsPerMetre[1])
	if f.hasAlpha {
		m.lose("alpha channel")
	}
}

func (f *bmpFile) embed(h *Header, m *metadata) *io.SectionReader {
	const densityOffset = bmpFileHeaderSize + 24
	across, down := m.takeDotsPerMetre()
	return replaced(h.file, densityOffset, 8, littleEndian(across), littleEndian(down))
}

func (gifFile) readMetadata(h *Header, m *metadata) {
	_ = walkGIF(h.file, func(block span) bool {
		if block.kind == gifComment || block.kind == gifApplication && hasAt(h.file, block.offset+3, "XMP Data") {
			m.native = append(m.native, block.read(h.file))
		}
		return true
	})
}

func (gifFile) embed(h *Header, m *metadata) *io.SectionReader {
	const trailerSize = 1
	return replaced(h.file, h.file.Size()-trailerSize, 0, m.native...)
}

package codec

import (
	"bytes"
	"encoding/hex"
	"io"
)

const pngXMPKeyword = "XML:com.adobe.xmp\x00"

func newPNGChunk(kind string, parts ...[]byte) []byte {
	var out bytes.Buffer
	(&chunkWriter{w: &out}).chunk(kind, parts...)
	return out.Bytes()
}

func (pngFile) readMetadata(h *Header, m *metadata) {
	_ = walkPNG(h.file, func(chunk span) bool { // what was read before any damage is kept
		safeToCopy := chunk.kind[0] >= 'a' && chunk.kind[3] >= 'a'
		switch {
		case chunk.kind == "caBX":
			m.lose(lostCredentials)
		case chunk.kind == "gmAP" || chunk.kind == "gdAT":
			m.lose(lostGainMap)
		case safeToCopy && chunk.size > maxMetadata:
			m.lose(lostMetadata)
		case safeToCopy:
			readPNGChunk(chunk.kind, chunk.read(h.file), m)
		}
		return true
	})
}

func readPNGChunk(kind string, data fields, m *metadata) {
	switch {
	case kind == "eXIf":
		m.exif = bytes.TrimPrefix(data, []byte(exifPrefix))
	case kind == "pHYs" && len(data) == 9 && data[8] == 1:
		m.setDotsPerMetre(uint32(data.next(4)), uint32(data.next(4)))
	case kind == "iTXt" && bytes.HasPrefix(data, []byte(pngXMPKeyword)):
		data.take(len(pngXMPKeyword))
		compressed := data.next(2) >= 1<<8
		languageTitleText := bytes.SplitN(data, []byte{0}, 3)
		if m.xmp = languageTitleText[len(languageTitleText)-1]; compressed {
			m.xmp = inflate(m.xmp)
		}
	case bytes.HasPrefix(data, []byte("Raw profile type exif\x00")), bytes.HasPrefix(data, []byte("Raw profile type APP1\x00")):
		if m.exif == nil {
			m.exif = bytes.TrimPrefix(rawProfile(kind, data), []byte(exifPrefix))
		}
	default:
		m.native = append(m.native, newPNGChunk(kind, data))
	}
}

// rawProfile decodes the text chunk in which ImageMagick and GIMP keep EXIF data: a name, a length and hex digits.
func rawProfile(kind string, data []byte) []byte {
	_, text, _ := bytes.Cut(data, []byte{0})
	if kind == "zTXt" && len(text) > 0 {
		text = inflate(text[1:])
	}
	words := bytes.Fields(bytes.TrimLeft(text, "\x00"))
	profile, _ := hex.AppendDecode(nil, bytes.Join(words[min(2, len(words)):], nil))
	return profile
}

func (pngFile) embed(h *Header, m *metadata) *io.SectionReader {
	const afterHeader = 33
	var chunks [][]byte
	if across, down := m.takeDotsPerMetre(); across > 0 {
		chunks = append(chunks, newPNGChunk("pHYs", bigEndian(across), bigEndian(down), []byte{1}))
	}
	if len(m.exif) > 0 {
		chunks = append(chunks, newPNGChunk("eXIf", m.exif))
	}
	if len(m.xmp) > 0 {
		chunks = append(chunks, newPNGChunk("iTXt", []byte(pngXMPKeyword), make([]byte, 4), m.xmp))
	}
	m.exif, m.xmp = nil, nil
	return replaced(h.file, afterHeader, 0, append(chunks, m.native...)...)
}

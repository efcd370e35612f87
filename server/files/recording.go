package files

import (
	"bytes"
	"encoding/binary"
	"io"
	"iter"
	"strings"
	"time"
)

// Recording is what the headers of a sound or video file say.
type Recording struct {
	// MIME is judged by content, and is an audio type for a video container that holds only sound.
	MIME string
	// Length is zero unless the format states it reliably: MP4 and its kin, WAV and FLAC.
	Length time.Duration
}

// Examine reads the headers of any file. It gives other files their MIME type alone.
func Examine(data *io.SectionReader) Recording {
	r := Recording{MIME: sniff(data).String()}
	switch r.MIME {
	case "audio/wav":
		if wav, ok := ParseWAV(data); ok {
			r.Length = wav.Length()
		}
	case "audio/mpeg": // or any sound behind an ID3 tag, whose size has seven bits in each byte
		if tag := bytesAt(data, 0, 10); string(tag[:3]) == "ID3" {
			end := 10 + int64(tag[6])<<21 + int64(tag[7])<<14 + int64(tag[8])<<7 + int64(tag[9])
			if inner := sniff(io.NewSectionReader(data, end, data.Size())); inner.Is("audio/aac") || inner.Is("audio/flac") {
				r.MIME = inner.String()
			}
		}
	case "audio/flac":
		// STREAMINFO packs 20 bits of sample rate, 8 of layout and 36 of sample count.
		packed := binary.BigEndian.Uint64(bytesAt(data, 18, 8))
		r.Length = lengthOf(packed&(1<<36-1), packed>>44)
	case "video/webm":
		head := string(bytesAt(data, 0, 4096)) // where the tracks name their codecs
		names := func(codec string) bool { return strings.Contains(head, codec) }
		if (names("A_OPUS") || names("A_VORBIS")) && !names("V_VP") && !names("V_AV1") && !names("V_MPEG") {
			r.MIME = "audio/webm"
		}
	case "video/mp4", "video/x-m4v", "video/quicktime", "video/3gpp", "video/3gpp2", "audio/mp4", "audio/x-m4a":
		r.readMovie(firstBox(data, "moov"))
	}
	return r
}

func (r *Recording) readMovie(movie *io.SectionReader) {
	var sound, pictures, fragmented bool
	for name, box := range boxes(movie) {
		switch name {
		case "mvhd":
			if header := bytesAt(box, 0, 32); header[0] == 0 {
				r.Length = lengthOf(uint64(binary.BigEndian.Uint32(header[16:])), uint64(binary.BigEndian.Uint32(header[12:])))
			} else {
				r.Length = lengthOf(binary.BigEndian.Uint64(header[24:]), uint64(binary.BigEndian.Uint32(header[20:])))
			}
		case "mvex":
			fragmented = true
		case "trak":
			handler := string(bytesAt(firstBox(firstBox(box, "mdia"), "hdlr"), 8, 4))
			sound, pictures = sound || handler == "soun", pictures || handler == "vide"
		}
	}
	if fragmented { // the header covers only the first fragment, if that
		r.Length = 0
	}
	if sound && !pictures {
		r.MIME = "audio/mp4"
	}
}

// maxChunks bounds the reads that a damaged file can cause, at each level.
const maxChunks = 256

// boxes yields the name and content of each MP4 box in data.
func boxes(data *io.SectionReader) iter.Seq2[string, *io.SectionReader] {
	return func(yield func(string, *io.SectionReader) bool) {
		var at int64
		for range maxChunks {
			header := bytesAt(data, at, 16)
			size, skip := int64(binary.BigEndian.Uint32(header)), int64(8)
			if size == 1 {
				size, skip = int64(binary.BigEndian.Uint64(header[8:])), 16
			}
			if size < skip || size > data.Size()-at || !yield(string(header[4:8]), io.NewSectionReader(data, at+skip, size-skip)) {
				return
			}
			at += size
		}
	}
}

// firstBox returns the content of the first box with a name, which is empty if there is none.
func firstBox(data *io.SectionReader, wanted string) *io.SectionReader {
	for name, box := range boxes(data) {
		if name == wanted {
			return box
		}
	}
	return io.NewSectionReader(bytes.NewReader(nil), 0, 0)
}

// bytesAt returns n bytes, with zeros for those that cannot be read.
func bytesAt(data *io.SectionReader, offset int64, n int) []byte {
	buf := make([]byte, n)
	_, _ = data.ReadAt(buf, offset)
	return buf
}

// lengthOf returns zero for a count that stands for "unknown" or makes no sense.
func lengthOf(units, perSecond uint64) time.Duration {
	const longest = 1000 * 60 * 60
	if perSecond == 0 || units == 1<<32-1 || units/perSecond > longest {
		return 0
	}
	return time.Duration(float64(units) / float64(perSecond) * float64(time.Second))
}

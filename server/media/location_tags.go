package media

import (
	"bytes"
	"encoding/binary"
	"io"
	"iter"
	"regexp"
	"strings"
)

// tagsWithin is how far from either end of a recording its tags are looked for.
const tagsWithin = 1 << 20

// withoutLocationTags blanks a location by how it is written, whatever the container: the
// coordinates that converters copy from a phone's MP4, and the EXIF and XMP of an embedded
// JPEG, be it cover art or a PDF's photo. Coordinates in a PDF are its text, and stay.
func withoutLocationTags(data *io.SectionReader, info Info) (*io.SectionReader, error) {
	const jpegStart = "\xff\xd8\xff"
	var found []span
	if info.MIME == "application/pdf" {
		for at := range occurrences(data, span{0, data.Size()}, "\n"+jpegStart) {
			if keyword := string(bytesAt(data, max(0, at-7), 7)); strings.HasSuffix(strings.TrimSuffix(keyword, "\r"), "stream") {
				found = append(found, jpegTags(data, at+1)...)
			}
		}
	} else {
		for _, end := range merge([]span{{0, min(tagsWithin, data.Size())}, {max(0, data.Size()-tagsWithin), data.Size()}}) {
			found = append(found, coordinates(data, end)...)
			for at := range occurrences(data, end, jpegStart) {
				found = append(found, jpegTags(data, at)...)
			}
		}
	}
	switch {
	case len(found) == 0:
		return data, nil
	case strings.HasSuffix(info.MIME, "/ogg"): // its pages have checksums
		return nil, ErrNeedsConverting
	}
	return io.NewSectionReader(&blanked{file: data, zeros: merge(found)}, 0, data.Size()), nil
}

// coordinates finds ISO 6709 points such as +48.8577+002.2950/, also in UTF-16.
func coordinates(data *io.SectionReader, within span) (found []span) {
	const point, longest = `[+-] (?:\d ){1,2}\. (?:\d ){2,}[+-] (?:\d ){1,3}\. (?:\d ){2,}`, 128
	pattern := regexp.MustCompile("^" + strings.ReplaceAll(point, " ", `\x00?`))
	content := bytesAt(data, within.start, int(within.end-within.start))
	for i, b := range content {
		if b != '+' && b != '-' {
			continue
		}
		if match := pattern.Find(content[i:min(i+longest, len(content))]); match != nil {
			found = append(found, span{within.start + int64(i), within.start + int64(i+len(match))})
		}
	}
	return found
}

// jpegTags returns the content of the EXIF and XMP segments of a JPEG that starts at an offset.
func jpegTags(data *io.SectionReader, start int64) (found []span) {
	const app0, app1, app15, comment, mostSegments = 0xe0, 0xe1, 0xef, 0xfe, 256
	at := start + 2
	for range mostSegments {
		head := bytesAt(data, at, 9)
		if marker := head[1]; head[0] != 0xff || (marker < app0 || marker > app15) && marker != comment {
			break
		}
		end := at + 2 + int64(binary.BigEndian.Uint16(head[2:]))
		if name := string(head[4:]); head[1] == app1 && end > at+4 && (name == "Exif\x00" || name == "http:") {
			found = append(found, span{at + 4, end})
		}
		at = end
	}
	return found
}

// occurrences yields each offset within a span at which a text starts.
func occurrences(data *io.SectionReader, within span, text string) iter.Seq[int64] {
	const step = 256 << 10
	return func(yield func(int64) bool) {
		buf := make([]byte, step+len(text)-1)
		for offset := within.start; offset < within.end; offset += step {
			n, _ := data.ReadAt(buf, offset) // what cannot be read cannot be sent either
			for from := 0; ; from++ {
				i := bytes.Index(buf[from:n], []byte(text))
				if i < 0 {
					break
				}
				if from += i; !yield(offset + int64(from)) {
					return
				}
			}
		}
	}
}

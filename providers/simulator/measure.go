package simulator

import (
	"bytes"
	"encoding/binary"
	"strings"
	"time"
)

// extent is how long a recording or a document is.
type extent struct {
	length time.Duration
	pages  int64
}

// measure reads an extent from the start of a file of the given size. WAV and
// MP4 state their length; other recordings are taken to have a high bit rate,
// so that the simulator never bills for more than they hold.
func measure(mime string, head []byte, size int64) extent {
	if mime == "application/pdf" {
		count := func(name string) int {
			return bytes.Count(head, []byte("/Type /"+name)) + bytes.Count(head, []byte("/Type/"+name))
		}
		return extent{pages: int64(max(1, count("Page")-count("Pages")))}
	}
	if !strings.HasPrefix(mime, "audio/") && !strings.HasPrefix(mime, "video/") {
		return extent{}
	}
	units, perSecond := size, int64(4<<20)
	_, movie, _ := bytes.Cut(head, []byte("mvhd"))
	switch {
	case len(head) >= wavHeaderBytes && string(head[8:16]) == "WAVEfmt ":
		units, perSecond = size-wavHeaderBytes, int64(binary.LittleEndian.Uint32(head[28:]))
	case len(movie) >= 20 && movie[0] == 0:
		units, perSecond = int64(binary.BigEndian.Uint32(movie[16:])), int64(binary.BigEndian.Uint32(movie[12:]))
	case mime == "audio/mpeg", mime == "audio/mp3", mime == "audio/aac", mime == "audio/ogg":
		perSecond = 40_000
	case strings.HasPrefix(mime, "audio/"):
		perSecond = 192_000
	}
	return extent{length: time.Duration(float64(units) / float64(max(1, perSecond)) * float64(time.Second))}
}

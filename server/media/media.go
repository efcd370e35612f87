// Package media reads what the containers of sound, video and PDFs say, and
// readies a recording for a model: without its location, in a format that the model reads.
//
// Start with [Examine]. Nothing here holds a whole file in memory. Errors name
// the cause and leave the file's name to the caller.
package media

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/gabriel-vasile/mimetype"
	"github.com/mewkiz/flac"
)

// Info is what the headers of a file say.
type Info struct {
	// MIME is judged by content, and is an audio type for a video container that holds only sound.
	MIME string
	// Length is zero unless the format states it: MP4 and its kin, WAV and FLAC.
	Length time.Duration
	// Measured is set when Length comes from the samples, so that no header can understate it.
	Measured bool
	// Silent is set for a video that is known to have no sound.
	Silent bool

	soundTracks int    // zero when unknown
	videoCodec  string // Matroska's name for it, or empty
	isMovie     bool   // it is made of MP4 boxes
}

// IsSound reports whether the file holds sound and no video.
func (i Info) IsSound() bool { return strings.HasPrefix(i.MIME, "audio/") }

// IsVideo reports whether the file holds video.
func (i Info) IsVideo() bool { return strings.HasPrefix(i.MIME, "video/") }

// Examine reads the headers of any file. It gives other files their MIME type alone.
func Examine(data *io.SectionReader) Info {
	info := Info{MIME: sniff(data)}
	switch info.MIME {
	case "audio/wav":
		if wav, ok := ParseWAV(data); ok && wav.uncompressed {
			info.Length, info.Measured = wav.Length(), true
		}
	case "audio/flac":
		if stream, err := flac.New(fromStart(data)); err == nil {
			// It lasts at least as long as its bytes would uncompressed.
			s := stream.Info
			if least := uint64(data.Size()) * 8 / max(1, uint64(s.NChannels)*uint64(s.BitsPerSample)); s.NSamples > 0 {
				info.Length = lengthOf(max(s.NSamples, least), uint64(s.SampleRate))
			}
		}
	case "video/webm", "video/matroska":
		info.readMatroska(data)
	case "video/mp4", "video/x-m4v", "video/quicktime", "video/3gpp", "video/3gpp2", "video/vnd.dvb.file", "video/mj2", "audio/mp4", "audio/x-m4a":
		info.readMovie(data)
	}
	return info
}

// sniff adds to the library's types those that it lacks or does not tell apart.
func sniff(data *io.SectionReader) string {
	const (
		packet       = 188 // of an MPEG transport stream
		asfVideoGUID = "\xc0\xef\x19\xbc\x4d\x5b\xcf\x11\xa8\xfd\x00\x80\x5f\x5c\x44\x2b"
		asfSoundGUID = "\x40\x9e\x69\xf8\x4d\x5b\xcf\x11\xa8\xfd\x00\x80\x5f\x5c\x44\x2b"
	)
	head := string(bytesAt(data, 0, 4*packet))
	packets := func(first, stride int) bool {
		return head[first] == 'G' && head[first+stride] == 'G' && head[first+2*stride] == 'G' && head[first+3*stride] == 'G'
	}
	kind := detect(data)
	switch {
	case head[:4] == "FORM" && head[8:12] == "AIFC":
		return "audio/x-aifc"
	case head[:4] == "RF64" && head[8:12] == "WAVE":
		return "audio/x-rf64"
	case head[:6] == "caff\x00\x01":
		return "audio/x-caf"
	case kind == "application/octet-stream" && (packets(0, packet) || packets(4, packet+4)):
		return "video/mp2t"
	case kind == "video/x-ms-asf":
		if header := bytesAt(data, 0, 1<<20); bytes.Contains(header, []byte(asfSoundGUID)) && !bytes.Contains(header, []byte(asfVideoGUID)) {
			return "audio/x-ms-wma"
		}
	case kind == "audio/mpeg" && head[:3] == "ID3": // any sound can follow a tag, whose size has seven bits in each byte
		end := 10 + int64(head[6])<<21 + int64(head[7])<<14 + int64(head[8])<<7 + int64(head[9])
		if inner := detect(io.NewSectionReader(data, end, data.Size())); inner == "audio/aac" || inner == "audio/flac" {
			return inner
		}
	}
	return kind
}

func detect(data *io.SectionReader) string {
	kind, _ := mimetype.DetectReader(fromStart(data)) // unreadable is application/octet-stream
	return kind.String()
}

// CheckWhole returns nil for an MP4 or a WAV file of which nothing is missing.
// It is for what a service delivers, so anything else is an error that names what came.
func CheckWhole(data *io.SectionReader) error {
	switch info := Examine(data); {
	case info.isMovie:
		return checkMovie(data)
	case info.MIME != "audio/wav":
		return fmt.Errorf("it holds %s", info.MIME)
	}
	if wav, _ := ParseWAV(data); !wav.Whole {
		return errCutShort()
	}
	return nil
}

func errCutShort() error { return errors.New("it is cut short") }

func fromStart(data *io.SectionReader) *io.SectionReader {
	return io.NewSectionReader(data, 0, data.Size())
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

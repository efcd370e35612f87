package files

import (
	"encoding/binary"
	"io"
	"time"
)

// WAV is the sound in a WAV file.
type WAV struct {
	BytesPerSecond uint32
	Samples        *io.SectionReader
	// Whole is set when the header's size is true. It is not in a file that
	// was cut short, or written to a pipe.
	Whole bool
}

// ParseWAV finds the samples in a WAV file.
func ParseWAV(data *io.SectionReader) (wav WAV, ok bool) {
	if head := bytesAt(data, 0, 12); string(head[:4]) != "RIFF" || string(head[8:]) != "WAVE" {
		return wav, false
	}
	at := int64(12)
	for range maxChunks {
		header := bytesAt(data, at, 20)
		size, rest := int64(binary.LittleEndian.Uint32(header[4:])), data.Size()-at-8
		switch name := string(header[:4]); {
		case rest < 0:
			return wav, false
		case name == "fmt ":
			wav.BytesPerSecond = binary.LittleEndian.Uint32(header[16:])
		case name == "data":
			if wav.Whole = size > 0 && size <= rest; !wav.Whole {
				size = rest
			}
			wav.Samples = io.NewSectionReader(data, at+8, size)
			return wav, wav.BytesPerSecond > 0
		}
		at += 8 + size + size%2
	}
	return wav, false
}

// Length returns how long the sound plays.
func (w WAV) Length() time.Duration {
	return lengthOf(uint64(w.Samples.Size()), uint64(w.BytesPerSecond))
}

// WAVHeader returns what goes before size bytes of 16-bit mono samples to make a WAV file.
func WAVHeader(size int64, sampleRate uint32) []byte {
	const pcm, channels, sampleBytes = 1, 1, 2
	var header []byte
	for _, field := range []any{
		[]byte("RIFF"), uint32(36 + size), []byte("WAVEfmt "), uint32(16), uint16(pcm), uint16(channels),
		sampleRate, sampleRate * sampleBytes, uint16(sampleBytes), uint16(8 * sampleBytes), []byte("data"), uint32(size),
	} {
		header, _ = binary.Append(header, binary.LittleEndian, field) // each has a fixed size
	}
	return header
}

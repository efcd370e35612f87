package media

import (
	"encoding/binary"
	"io"
	"time"

	"github.com/go-audio/riff"
)

// maxChunks bounds the reads that a damaged WAV file can cause.
const maxChunks = 256

// WAV is the sound in a WAV file.
type WAV struct {
	BytesPerSecond uint32
	Samples        *io.SectionReader
	// Whole is set when the header's size is true. It is not in a file that was
	// cut short, written to a pipe, or recorded on after its header was written.
	// Samples is then all the rest of the file.
	Whole bool
	// Cut is set when the file ends before a size that its header really means.
	Cut bool

	uncompressed bool
}

// ParseWAV finds the samples in a WAV file.
func ParseWAV(data *io.SectionReader) (wav WAV, ok bool) {
	const (
		formatBytes                           = 16
		pcm, float, aLaw, muLaw, multichannel = 1, 3, 6, 7, 0xfffe
	)
	r := fromStart(data)
	file := riff.New(r)
	if file.ParseHeaders() != nil || file.Format != riff.WavFormatID {
		return wav, false
	}
	for range maxChunks {
		name, size, start, ok := nextChunk(file, r)
		switch {
		case !ok:
			return wav, false
		case name == riff.FmtID:
			if (&riff.Chunk{ID: name, Size: formatBytes, R: r}).DecodeWavHeader(file) != nil {
				return wav, false
			}
			wav.BytesPerSecond = file.AvgBytesPerSec
			switch file.WavAudioFormat {
			case pcm, float, aLaw, muLaw, multichannel: // a player goes by the layout, whatever rate is stated
				wav.BytesPerSecond, wav.uncompressed = file.SampleRate*uint32(file.NumChannels)*((uint32(file.BitsPerSample)+7)/8), true
			}
		case name == riff.DataFormatID:
			const unknownSize = 0x7fff0000 // writers to a pipe put this or more
			wav.Cut = size < unknownSize && start+size > data.Size()
			if wav.Whole = size > 0 && start+size <= data.Size() && onlyChunksFrom(start+size+size%2, file, r); !wav.Whole {
				size = data.Size() - start
			}
			wav.Samples = io.NewSectionReader(data, start, size)
			return wav, wav.BytesPerSecond > 0
		}
		_, _ = r.Seek(start+size+size%2, io.SeekStart)
	}
	return wav, false
}

func nextChunk(file *riff.Parser, r *io.SectionReader) (name [4]byte, size, start int64, ok bool) {
	const headerBytes = 8
	at, _ := r.Seek(0, io.SeekCurrent)
	name, declared, err := file.IDnSize()
	return name, int64(declared), at + headerBytes, err == nil && at+headerBytes <= r.Size()
}

// onlyChunksFrom reports whether the rest of the file is tags and the like, rather than more samples.
func onlyChunksFrom(offset int64, file *riff.Parser, r *io.SectionReader) bool {
	for range maxChunks {
		_, _ = r.Seek(offset, io.SeekStart)
		name, size, start, ok := nextChunk(file, r)
		if !ok {
			return true
		}
		for _, letter := range name {
			if letter < ' ' || letter > '~' || start+size > r.Size() {
				return false
			}
		}
		offset = start + size + size%2
	}
	return false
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

package media

import (
	"bytes"
	"errors"
	"io"
	"iter"
	"time"

	"github.com/abema/go-mp4"
)

const (
	// maxBoxes bounds the reads that a damaged file can cause. Days of fragments stay under it.
	maxBoxes = 1 << 19
	// maxTableBytes holds the sample table of many hours of video.
	maxTableBytes = 16 << 20
	maxTracks     = 64
)

// box is a box of an MP4, MOV, M4A or 3GP file. The zero box stands for one that is missing.
type box struct {
	name string
	file *io.SectionReader
	// The offsets are in the file. A box that is cut short ends past the file's end.
	start, payload, end int64
}

func wholeFile(data *io.SectionReader) box { return box{file: data, end: data.Size()} }

// children stops at the first thing that is not a box.
func (b box) children() iter.Seq[box] {
	return func(yield func(box) bool) {
		for at, count := b.payload, 0; at < b.end && count < maxBoxes; count++ {
			info, err := mp4.ReadBoxInfo(io.NewSectionReader(b.file, at, b.end-at))
			if err != nil || info.Size < info.HeaderSize || info.Size > 1<<50 {
				return
			}
			child := box{string(info.Type[:]), b.file, at, at + int64(info.HeaderSize), at + int64(info.Size)}
			if !yield(child) {
				return
			}
			at = child.end
		}
	}
}

func (b box) find(path ...string) box {
	if len(path) == 0 {
		return b
	}
	for child := range b.children() {
		if child.name == path[0] {
			return child.find(path[1:]...)
		}
	}
	return box{}
}

func (b box) decode(into mp4.IBox) bool {
	size := b.end - b.payload
	if b.file == nil || size > maxTableBytes || b.end > b.file.Size() {
		return false
	}
	_, err := mp4.Unmarshal(bytes.NewReader(bytesAt(b.file, b.payload, int(size))), uint64(size), into, mp4.Context{})
	return err == nil
}

// track is a trak box.
type track struct{ box }

func (b box) tracks() (tracks []track) {
	for child := range b.children() {
		if child.name == "trak" && len(tracks) < maxTracks {
			tracks = append(tracks, track{child})
		}
	}
	return tracks
}

const videoHandler, soundHandler = "vide", "soun"

func (t track) handler() string {
	var handler mp4.Hdlr
	if !t.find("mdia", "hdlr").decode(&handler) {
		return ""
	}
	return string(handler.HandlerType[:])
}

func (t track) plays() bool { return t.handler() == videoHandler || t.handler() == soundHandler }

func (t track) table(name string) box { return t.find("mdia", "minf", "stbl", name) }

// length adds up the samples' durations.
func (t track) length() time.Duration {
	var header mp4.Mdhd
	var times mp4.Stts
	if !t.find("mdia", "mdhd").decode(&header) || !t.table("stts").decode(&times) {
		return 0
	}
	var units uint64
	for _, run := range times.Entries {
		units += uint64(run.SampleCount) * uint64(run.SampleDelta)
	}
	return lengthOf(units, uint64(header.Timescale))
}

// span is a range of a file's bytes.
type span struct{ start, end int64 }

// chunks returns where the track's samples lie, other than those in fragments.
func (t track) chunks() ([]span, error) {
	var (
		near   mp4.Stco
		far    mp4.Co64
		layout mp4.Stsc
		sizes  mp4.Stsz
	)
	if !t.table("stco").decode(&near) && !t.table("co64").decode(&far) || !t.table("stsc").decode(&layout) || !t.table("stsz").decode(&sizes) {
		return nil, errors.New("its index is damaged")
	}
	offsets := far.ChunkOffset
	for _, offset := range near.ChunkOffset {
		offsets = append(offsets, uint64(offset))
	}
	chunks := make([]span, len(offsets))
	runs, listed := layout.Entries, sizes.EntrySize
	var samples uint32
	for i, offset := range offsets {
		for ; len(runs) > 0 && int64(runs[0].FirstChunk) <= int64(i)+1; runs = runs[1:] {
			samples = runs[0].SamplesPerChunk
		}
		size := uint64(samples) * uint64(sizes.SampleSize)
		for n := samples; n > 0 && len(listed) > 0; n, listed = n-1, listed[1:] {
			size += uint64(listed[0])
		}
		start := int64(min(offset, 1<<50))
		chunks[i] = span{start, start + int64(min(size, 1<<50))}
	}
	return chunks, nil
}

func (i *Info) readMovie(data *io.SectionReader) {
	i.isMovie = true
	movie := wholeFile(data).find("moov")
	var hasVideo bool
	var longest time.Duration
	i.Measured = true
	for _, t := range movie.tracks() {
		switch t.handler() {
		case videoHandler:
			hasVideo = true
		case soundHandler:
			i.soundTracks++
		default:
			continue
		}
		length := t.length()
		longest, i.Measured = max(longest, length), i.Measured && length > 0
	}
	if i.Silent = hasVideo && i.soundTracks == 0; !hasVideo && i.soundTracks > 0 {
		i.MIME = "audio/mp4"
	}
	var header mp4.Mvhd
	if fragmented := movie.find("mvex").file != nil; fragmented || !movie.find("mvhd").decode(&header) {
		i.Measured = false // the index covers only the first fragment, if that
		return
	}
	// The samples run a little past the stated length, by what an encoder pads them with.
	const padding = time.Second / 2
	if i.Length = lengthOf(header.GetDuration(), uint64(header.Timescale)); longest > i.Length+padding {
		i.Length = longest
	}
	i.Measured = i.Measured && longest > 0
}

func checkMovie(data *io.SectionReader) error {
	var last box
	for b := range wholeFile(data).children() {
		last = b
	}
	file := wholeFile(data)
	tracks := file.find("moov").tracks()
	if last.end != data.Size() || last.name == "moof" || len(tracks) == 0 || file.find("mdat").file == nil {
		return errCutShort()
	}
	for _, t := range tracks {
		chunks, err := t.chunks()
		if err != nil {
			return err
		}
		for _, chunk := range chunks {
			if chunk.end > data.Size() {
				return errCutShort()
			}
		}
	}
	return nil
}

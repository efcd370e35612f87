package codec

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"io"
	"slices"
)

// maxMetadata bounds any one piece of metadata that is read into memory.
const maxMetadata = 8 << 20

func section(data []byte) *io.SectionReader {
	return io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))
}

// fromStart returns a reader with its own position, so that callers may share r.
func fromStart(r *io.SectionReader) *io.SectionReader { return io.NewSectionReader(r, 0, r.Size()) }

func buffered(r *io.SectionReader) *bufio.Reader { return bufio.NewReaderSize(fromStart(r), 64<<10) }

// readAt returns exactly size bytes, and allocates nothing for a size that the file cannot hold.
func readAt(r *io.SectionReader, offset, size int64) ([]byte, error) {
	if offset < 0 || size < 0 || size > r.Size()-offset {
		return nil, errTruncated
	}
	data := make([]byte, size)
	if n, err := r.ReadAt(data, offset); n < len(data) {
		return nil, err
	}
	return data, nil
}

func hasAt(r *io.SectionReader, offset int64, want string) bool {
	got, _ := readAt(r, offset, int64(len(want)))
	return string(got) == want
}

// A span is one labelled part of a file: a JPEG segment, or a PNG or RIFF chunk.
type span struct {
	kind         string
	offset, size int64 // of its payload
}

func (s span) end() int64 { return s.offset + s.size }

// read returns the payload, or nil if it is too large for metadata or cannot be read.
func (s span) read(r *io.SectionReader) []byte {
	if s.size > maxMetadata {
		return nil
	}
	data, _ := readAt(r, s.offset, s.size)
	return data
}

// A splice builds a file from stretches of another and new bytes, without copying the stretches.
type splice struct {
	source *io.SectionReader
	pieces []piece
	size   int64
}

type piece struct {
	from       io.ReaderAt
	offset     int64 // within from
	start, end int64 // within the new file
}

// keep appends a stretch of the source.
func (s *splice) keep(from, to int64) {
	if n := len(s.pieces); n > 0 {
		if last := &s.pieces[n-1]; last.from == s.source && last.offset+last.end-last.start == from {
			last.end, s.size = last.end+to-from, s.size+to-from
			return
		}
	}
	s.append(s.source, from, to-from)
}

// add appends new bytes.
func (s *splice) add(parts ...[]byte) {
	for _, part := range parts {
		s.append(bytes.NewReader(part), 0, int64(len(part)))
	}
}

func (s *splice) append(from io.ReaderAt, offset, size int64) {
	s.pieces = append(s.pieces, piece{from, offset, s.size, s.size + size})
	s.size += size
}

func (s *splice) file() *io.SectionReader { return io.NewSectionReader(s, 0, s.size) }

// ReadAt implements [io.ReaderAt].
func (s *splice) ReadAt(p []byte, offset int64) (read int, err error) {
	first, _ := slices.BinarySearchFunc(s.pieces, offset+1, func(p piece, end int64) int { return cmp.Compare(p.end, end) })
	for _, piece := range s.pieces[first:] {
		at := offset + int64(read)
		part := p[read:][:min(int64(len(p)-read), piece.end-at)]
		n, err := piece.from.ReadAt(part, piece.offset+at-piece.start)
		if read += n; n < len(part) {
			return read, err
		}
		if read == len(p) {
			return read, nil
		}
	}
	return read, io.EOF
}

// replaced returns a view of a file in which size bytes at an offset give way to others.
func replaced(r *io.SectionReader, offset, size int64, with ...[]byte) *io.SectionReader {
	out := splice{source: r}
	out.keep(0, offset)
	out.add(with...)
	out.keep(offset+size, r.Size())
	return out.file()
}

func bigEndian(v uint32) []byte    { return binary.BigEndian.AppendUint32(nil, v) }
func littleEndian(v uint32) []byte { return binary.LittleEndian.AppendUint32(nil, v) }

// fields reads big-endian numbers in turn, and zeros past the end.
type fields []byte

func (f *fields) next(size int) (value int) {
	for _, b := range f.take(size) {
		value = value<<8 | int(b)
	}
	return value
}

func (f *fields) take(size int) []byte {
	taken := (*f)[:min(size, len(*f))]
	*f = (*f)[len(taken):]
	return taken
}

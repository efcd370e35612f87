package wire

import (
	"bytes"
	"errors"
	"io"

	"github.com/segmentio/asm/base64" // SIMD on amd64 and arm64, encoding/base64 elsewhere

	"github.com/gemdeck/gemdeck/providers"
)

const (
	stageSize = 4 << 10 // a multiple of 4, so a full stage decodes on its own
	writeSize = 48 << 10
)

var errNotBase64 = errors.New("its media is not valid base64")

// base64Writer decodes text that arrives in pieces of any length.
type base64Writer struct {
	open func() io.Writer // called for the first decoded byte
	out  io.Writer

	stage   [stageSize]byte
	staged  int
	buffer  [writeSize + stageSize]byte // the SIMD decoder may write past what it returns
	decoded int
}

func (w *base64Writer) reset(open func() io.Writer) {
	w.open, w.out, w.staged, w.decoded = open, nil, 0, 0
}

func (w *base64Writer) write(text []byte) error {
	for len(text) > 0 {
		// A full stage waits for more text, since only the last may end in padding.
		if w.staged == stageSize {
			if err := w.decode(w.stage[:], writeSize); err != nil {
				return err
			}
		}
		n := copy(w.stage[w.staged:], text)
		w.staged, text = w.staged+n, text[n:]
	}
	return nil
}

func (w *base64Writer) close() error {
	return w.decode(bytes.TrimRight(w.stage[:w.staged], "="), 1)
}

// decode empties the stage, and writes the buffer out once it holds enough.
func (w *base64Writer) decode(text []byte, enough int) error {
	if bytes.IndexByte(text, '-') >= 0 || bytes.IndexByte(text, '_') >= 0 {
		for i, c := range text {
			switch c {
			case '-':
				text[i] = '+'
			case '_':
				text[i] = '/'
			}
		}
	}
	n, err := base64.RawStdEncoding.Decode(w.buffer[w.decoded:], text)
	if err != nil || n != len(text)*3/4 { // the decoder skips line breaks, which JSON forbids unescaped
		return errNotBase64
	}
	w.staged = 0
	if w.decoded += n; w.decoded < enough {
		return nil
	}
	if w.out == nil {
		w.out = w.open()
	}
	_, err = w.out.Write(w.buffer[:w.decoded])
	w.decoded = 0
	return err
}

// base64Reader encodes a medium as it is read.
type base64Reader struct {
	data    *io.SectionReader
	offset  int64
	raw     []byte
	encoded []byte
	unread  []byte
}

func (r *base64Reader) Read(p []byte) (int, error) {
	if len(r.unread) == 0 {
		size := int(min(r.data.Size()-r.offset, 24<<10)) // a multiple of 3 until the end
		if size == 0 {
			return 0, io.EOF
		}
		if r.raw == nil {
			r.raw, r.encoded = make([]byte, size), make([]byte, base64.StdEncoding.EncodedLen(size))
		}
		if n, err := r.data.ReadAt(r.raw[:size], r.offset); n < size {
			return 0, providers.Errorf(providers.BadRequest, "An input file could not be read to its end (%v). Try again once nothing is changing it.", err)
		}
		r.offset += int64(size)
		r.unread = r.encoded[:base64.StdEncoding.EncodedLen(size)]
		base64.StdEncoding.Encode(r.unread, r.raw[:size])
	}
	n := copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

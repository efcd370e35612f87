package wire

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"iter"
)

// Lines yields a reader for each line of a JSON Lines stream, so that no line
// is ever held whole. A reader is valid until the next; what it leaves is skipped.
func Lines(stream io.Reader) iter.Seq2[io.Reader, error] {
	return func(yield func(io.Reader, error) bool) {
		in := bufio.NewReaderSize(stream, readSize)
		for {
			line := &lineReader{in: in}
			if _, err := in.Peek(1); errors.Is(err, io.EOF) {
				return
			} else if err != nil {
				yield(nil, err)
				return
			}
			if !yield(line, nil) {
				return
			}
			if _, err := io.Copy(io.Discard, line); err != nil {
				yield(nil, err)
				return
			}
		}
	}
}

type lineReader struct {
	in  *bufio.Reader
	err error
}

func (r *lineReader) Read(p []byte) (int, error) {
	if r.err != nil {
		return 0, r.err
	}
	var ahead []byte
	if ahead, r.err = r.in.Peek(min(max(r.in.Buffered(), 1), len(p))); r.err != nil {
		return 0, r.err
	}
	if i := bytes.IndexByte(ahead, '\n'); i >= 0 {
		ahead, r.err = ahead[:i+1], io.EOF
	}
	return r.in.Discard(copy(p, ahead))
}

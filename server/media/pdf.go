package media

import (
	"bufio"
	"bytes"
	"compress/zlib"
	"errors"
	"io"
	"strings"
)

// maxUnpackedBytes is far more than any real PDF's object streams hold.
const maxUnpackedBytes = 256 << 20

// CountPages returns at least as many pages as a PDF has, or zero when it cannot
// tell, as in an encrypted one. It counts the name that marks a page, so a page
// that was edited later may count twice. That needs one pass and no memory,
// where a parser would follow whatever sizes and links a damaged file gives it.
func CountPages(data *io.SectionReader) int {
	counter := pageCounter{room: maxUnpackedBytes}
	if err := counter.scan(io.NewSectionReader(data, 0, data.Size()), counter.unpack); err != nil {
		return 0
	}
	return counter.pages
}

type pageCounter struct {
	pages int
	room  int64 // bytes that may still be unpacked
}

// scan counts the pages in r, and hands each object stream to unpack.
func (c *pageCounter) scan(r io.Reader, unpack func(*bufio.Reader) error) error {
	in := bufio.NewReader(r)
	for {
		_, err := in.ReadSlice('/')
		switch {
		case errors.Is(err, bufio.ErrBufferFull):
			continue
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case atName(in, "Page"):
			c.pages++
		case atName(in, "ObjStm"):
			if err := unpack(in); err != nil {
				return err
			}
		}
	}
}

// unpack scans the compressed objects of the stream whose dictionary is being read.
func (c *pageCounter) unpack(in *bufio.Reader) error {
	for line := []byte{}; !bytes.HasSuffix(bytes.TrimSpace(line), []byte("stream")); {
		var err error
		if line, err = in.ReadSlice('\n'); err != nil {
			return err
		}
	}
	objects, err := zlib.NewReader(in)
	if err != nil {
		return err
	}
	limited := &io.LimitedReader{R: objects, N: c.room}
	err = c.scan(limited, func(*bufio.Reader) error { return nil }) // streams do not nest
	if c.room = limited.N; c.room == 0 {
		return errors.New("it unpacks to too much")
	}
	return err
}

func atName(in *bufio.Reader, name string) bool {
	ahead, _ := in.Peek(len(name) + 1)
	return len(ahead) > len(name) && string(ahead[:len(name)]) == name && strings.IndexByte(pdfDelimiters, ahead[len(name)]) >= 0
}

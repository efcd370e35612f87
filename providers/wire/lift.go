package wire

import (
	"bufio"
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/gemdeck/gemdeck/providers"
)

// Lifter takes the media out of a JSON reply as it arrives, so that a parser
// sees a few hundred bytes instead of megabytes of base64. Each medium is
// decoded into a writer from Sink and leaves a marker, itself base64, for
// [Lifter.Media]. A Lifter serves one reply.
type Lifter struct {
	Sink   providers.Sink
	Fields []Field
	// MaxBytes bounds the whole reply, media included. Zero leaves it unbounded.
	MaxBytes int64

	slots int
}

// Field is a place in a reply that holds a large string.
type Field struct {
	// Path is keys joined by dots, with * for any element of an array. Letter
	// case is ignored, as it is by encoding/json.
	Path string
	Kind FieldKind
}

// FieldKind says what a [Field] holds.
type FieldKind int

// The kinds of field.
const (
	Base64  FieldKind = iota // standard or URL-safe, padded or not
	DataURL                  // keeps its "data:…;base64," head; any other URL is left whole
	Unused                   // becomes the empty string
)

const (
	maxRemainder = 32 << 20
	maxDepth     = 10_000 // as in encoding/json
	maxURLHead   = 256
	// outsideStrings is every byte that JSON has between its strings.
	outsideStrings = "{}[],: \t\r\n0123456789+-.eEtruefalsenull"
)

// Media returns the medium that left a marker. The marker is the field's
// base64, decoded: what encoding/json puts in a []byte.
func (l *Lifter) Media(mime string, marker []byte) (providers.Media, bool) {
	slot, err := strconv.Atoi(string(marker))
	return providers.Media{MIME: mime, Slot: slot}, err == nil && slot >= 0 && slot < l.slots
}

// Open returns the Sink's next writer and its slot, for a medium that does not come inside JSON.
func (l *Lifter) Open() (w io.Writer, slot int) {
	l.slots++
	if l.Sink == nil {
		return io.Discard, l.slots - 1
	}
	return l.Sink(), l.slots - 1
}

// Lift reads a JSON document to its end and returns it without its media. It
// stops at the first byte that JSON cannot hold, and leaves the grammar to the parser.
func (l *Lifter) Lift(body io.Reader) ([]byte, error) {
	buffers, ok := bufferPool.Get().(*liftBuffers)
	if !ok {
		buffers = &liftBuffers{in: bufio.NewReaderSize(nil, readSize)}
	}
	if l.MaxBytes > 0 {
		body = http.MaxBytesReader(nil, io.NopCloser(body), l.MaxBytes)
	}
	buffers.in.Reset(body)
	defer func() {
		buffers.in.Reset(nil)
		bufferPool.Put(buffers)
	}()
	s := scanner{Lifter: l, liftBuffers: buffers, rest: make([]byte, 0, 1024)}
	if err := s.document(); err != nil {
		return nil, err
	}
	return s.rest, nil
}

const readSize = 64 << 10

type liftBuffers struct {
	in      *bufio.Reader
	decoder base64Writer
}

var bufferPool sync.Pool

type scanner struct {
	*Lifter
	*liftBuffers
	rest []byte  // the document so far, without its media
	path []level // the open objects and arrays, outermost first
}

type level struct {
	array   bool
	key     string
	wantKey bool
}

func (s *scanner) document() error {
	for {
		c, err := s.in.ReadByte()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if err := s.keep([]byte{c}); err != nil {
			return err
		}
		top := len(s.path) - 1
		switch {
		case c == '{' || c == '[':
			if s.path = append(s.path, level{array: c == '[', wantKey: c == '{'}); len(s.path) > maxDepth {
				return errors.New("the JSON is nested too deeply")
			}
		case (c == '}' || c == ']') && top >= 0:
			s.path = s.path[:top]
		case c == ',' && top >= 0:
			s.path[top].wantKey = !s.path[top].array
		case c == '"' && top >= 0 && s.path[top].wantKey:
			err = s.key(&s.path[top])
		case c == '"':
			err = s.value()
		case strings.IndexByte(outsideStrings, c) < 0:
			return errors.New("it is not JSON")
		}
		if err != nil {
			return err
		}
	}
}

func (s *scanner) keep(text []byte) error {
	if len(s.rest)+len(text) > maxRemainder {
		return errors.New("it holds over 32 MB of text")
	}
	s.rest = append(s.rest, text...)
	return nil
}

func (s *scanner) key(object *level) error {
	start := len(s.rest) - 1
	if err := s.finishString(s.keep); err != nil {
		return err
	}
	object.wantKey = false
	return json.Unmarshal(s.rest[start:], &object.key)
}

func (s *scanner) value() error {
	i := slices.IndexFunc(s.Fields, s.isAt)
	if i < 0 {
		return s.finishString(s.keep)
	}
	switch s.Fields[i].Kind {
	case Unused:
		return s.finishString(func([]byte) error { return nil })
	case DataURL:
		return s.dataURL()
	default:
		return s.medium()
	}
}

func (s *scanner) isAt(field Field) bool {
	depth := 0
	for step := range strings.SplitSeq(field.Path, ".") {
		if depth == len(s.path) {
			return false
		}
		if at := s.path[depth]; at.array != (step == "*") || !at.array && !strings.EqualFold(at.key, step) {
			return false
		}
		depth++
	}
	return depth == len(s.path)
}

func (s *scanner) dataURL() error {
	var head []byte
	for len(head) < maxURLHead && !bytes.HasSuffix(head, []byte(",")) {
		piece, err := s.piece(1)
		if err != nil {
			return err
		}
		s.rest = append(s.rest, piece...)
		if piece == nil {
			return s.keep([]byte{'"'})
		}
		head = append(head, unescape(piece)...)
	}
	if head = bytes.ToLower(head); bytes.HasPrefix(head, []byte("data:")) && bytes.HasSuffix(head, []byte(";base64,")) {
		return s.medium()
	}
	return s.finishString(s.keep)
}

// medium decodes the rest of a string into the Sink, which an empty one never opens.
func (s *scanner) medium() error {
	s.decoder.reset(func() io.Writer {
		w, slot := s.Open()
		s.rest = base64.StdEncoding.AppendEncode(s.rest, []byte(strconv.Itoa(slot)))
		return w
	})
	defer s.decoder.reset(nil)
	for {
		piece, err := s.piece(stageSize)
		if err != nil {
			return err
		}
		if piece == nil {
			return errors.Join(s.decoder.close(), s.keep([]byte{'"'}))
		}
		if text := unescape(piece); len(piece) == len(text) || text[0] != '\n' && text[0] != '\r' {
			if err := s.decoder.write(text); err != nil {
				return err
			}
		}
	}
}

// finishString hands each remaining piece of a string to use, and keeps the closing quote.
func (s *scanner) finishString(use func(piece []byte) error) error {
	for {
		piece, err := s.piece(stageSize)
		if err != nil {
			return err
		}
		if piece == nil {
			return s.keep([]byte{'"'})
		}
		if err := use(piece); err != nil {
			return err
		}
	}
}

// piece consumes the next part of a string: one escape, or up to limit plain
// bytes, or the closing quote, for which it returns nil. The limit keeps a
// string with many escapes from being searched far ahead for each. The piece
// is valid until the next read.
func (s *scanner) piece(limit int) ([]byte, error) {
	ahead, err := s.in.Peek(min(max(s.in.Buffered(), 1), limit))
	switch {
	case err != nil:
	case ahead[0] == '"':
		_, err = s.in.Discard(1)
		return nil, err
	case ahead[0] == '\\':
		if ahead, err = s.in.Peek(len(`\n`)); err == nil && ahead[1] == 'u' {
			ahead, err = s.in.Peek(len(`\u0000`))
		}
	default:
		for _, stop := range [...]byte{'\\', '"'} {
			if i := bytes.IndexByte(ahead, stop); i >= 0 {
				ahead = ahead[:i]
			}
		}
	}
	if errors.Is(err, io.EOF) {
		return nil, io.ErrUnexpectedEOF
	}
	if err != nil {
		return nil, err
	}
	_, err = s.in.Discard(len(ahead))
	return ahead, err
}

// unescape returns the text of a piece. An escape that neither base64 nor the
// head of a data URL can contain stays as it is, and so matches nothing.
func unescape(piece []byte) []byte {
	if piece[0] != '\\' {
		return piece
	}
	switch piece[1] {
	case '/':
		return piece[1:]
	case 'n':
		return []byte{'\n'}
	case 'r':
		return []byte{'\r'}
	case 'u':
		if c, err := strconv.ParseUint(string(piece[2:]), 16, 7); err == nil {
			return []byte{byte(c)}
		}
	}
	return piece
}

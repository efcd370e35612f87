package files

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/gabriel-vasile/mimetype"
)

// ErrEmpty is the error for a source that exists and has no content.
var ErrEmpty = errors.New("is empty")

// Source is an open input. Its Data may be read from several goroutines with ReadAt.
type Source struct {
	// Name stands for the source in messages. It holds no data and no URL's secrets.
	Name string
	// Path and ModTime are set for a local file only.
	Path    string
	ModTime time.Time
	Data    *io.SectionReader

	info    fs.FileInfo
	release func()
}

// Close releases the file or download behind the source.
func (s *Source) Close() {
	if s.release != nil {
		s.release()
	}
}

// MIME returns the source's media type, judged by its content.
func (s *Source) MIME() string { return sniff(s.Data).String() }

// Open opens a path, or a file:, data: or http(s): URL, of at most limit bytes.
func (s Scope) Open(ctx context.Context, source string, limit int64) (*Source, error) {
	src, err := s.open(ctx, source, limit)
	if err != nil {
		s.Trail.missed(source)
		return nil, err
	}
	switch size := src.Data.Size(); {
	case size == 0:
		s.Trail.Read(source, src)
		err = fmt.Errorf("%s %w", src.Name, ErrEmpty)
	case size > limit:
		err = tooLarge(src.Name, limit)
	default:
		s.Note(source, src)
		return src, nil
	}
	src.Close()
	return nil, err
}

// Note makes a source one of the call's inputs. [Scope.Open] does so by itself.
func (s Scope) Note(source string, src *Source) {
	s.Trail.Read(source, src)
	if s.Opened != nil {
		s.Opened(source, src)
	}
}

func (s Scope) open(ctx context.Context, source string, limit int64) (*Source, error) {
	switch {
	case hasScheme(source, "data:"):
		return openDataURI(source)
	case hasScheme(source, "http://"), hasScheme(source, "https://"):
		return s.fetch(ctx, source, limit)
	case hasScheme(source, "gs://"):
		return nil, fmt.Errorf("%s is in Cloud Storage, which only a model on backend vertex can read; this needs a local copy", source)
	}
	path, err := s.Find(source)
	if err != nil {
		return nil, err
	}
	return OpenFile(path)
}

// OpenFile opens the regular file at path, whatever the scope.
func OpenFile(path string) (*Source, error) {
	// Opening a pipe or a device could block for ever.
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, Describe(err)
	case info.IsDir():
		return nil, fmt.Errorf("%s is a folder, not a file", path)
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a regular file", path)
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, Describe(err)
	}
	if info, err = f.Stat(); err != nil { // the path may name a newer file by now
		return nil, errors.Join(Describe(err), f.Close())
	}
	return &Source{
		Name: path, Path: path, ModTime: info.ModTime(),
		Data:    io.NewSectionReader(f, 0, info.Size()),
		info:    info,
		release: func() { _ = f.Close() },
	}, nil
}

func openDataURI(uri string) (*Source, error) {
	header, payload, _ := strings.Cut(uri, ",")
	if !strings.HasSuffix(strings.ToLower(header), ";base64") {
		return nil, errors.New("a data URI must have the form data:TYPE;base64,DATA")
	}
	var data []byte
	payload, err := url.PathUnescape(payload)
	if err == nil {
		data, err = base64.RawStdEncoding.DecodeString(strings.TrimRight(payload, "= \r\n"))
	}
	if err != nil {
		return nil, fmt.Errorf("the data URI does not decode: %w", err)
	}
	return &Source{Name: "the data URI", Data: io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))}, nil
}

func tooLarge(name string, limit int64) error {
	return fmt.Errorf("%s is larger than the limit of %s", name, humanize.Bytes(uint64(limit)))
}

func sniff(data *io.SectionReader) *mimetype.MIME {
	kind, _ := mimetype.DetectReader(io.NewSectionReader(data, 0, data.Size())) // unreadable is application/octet-stream
	return kind
}

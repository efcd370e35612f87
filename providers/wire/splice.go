package wire

import (
	"bytes"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"

	"github.com/gemdeck/gemdeck/providers"
)

// Splicer streams media into a JSON request, so that neither they nor their
// base64 are ever held in memory. Build the JSON with a marker for each
// medium, then call [Splicer.SetBody]. A Splicer serves one request.
type Splicer struct {
	nonce string
	media []*io.SectionReader
}

// A marker is a random nonce, which no prompt can imitate, and an index. Both
// are a multiple of 3 bytes long, so that each has a base64 of its own.
const (
	nonceSize = 18
	indexSize = 6
)

// Marker returns the bytes that stand for data. Their standard base64 goes in
// the JSON: as a []byte field, or after the head of a data URL.
func (s *Splicer) Marker(data *io.SectionReader) []byte {
	if s.nonce == "" {
		s.nonce = rand.Text()[:nonceSize]
	}
	s.media = append(s.media, data)
	return fmt.Appendf(nil, "%s%0*d", s.nonce, indexSize, len(s.media)-1)
}

// SetBody makes document the request's body, each marker replaced by its medium.
func (s *Splicer) SetBody(request *http.Request, document []byte) error {
	open, size, err := s.Splice(document)
	if err != nil {
		return err
	}
	request.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(open()), nil }
	request.Body, request.ContentLength = io.NopCloser(open()), size
	return nil
}

// Splice returns a way to read document with each marker replaced by its medium, and the size of that.
func (s *Splicer) Splice(document []byte) (open func() io.Reader, size int64, err error) {
	texts := [][]byte{document}
	if s.nonce != "" {
		texts = bytes.Split(document, base64.StdEncoding.AppendEncode(nil, []byte(s.nonce)))
	}
	media := make([]*io.SectionReader, len(texts)) // the one before each text
	size = int64(len(texts[0]))
	for i := 1; i < len(texts); i++ {
		end := min(base64.StdEncoding.EncodedLen(indexSize), len(texts[i]))
		var index uint
		if _, err := fmt.Fscanf(base64.NewDecoder(base64.StdEncoding, bytes.NewReader(texts[i][:end])), "%d", &index); err != nil || index >= uint(len(s.media)) {
			return nil, 0, providers.Errorf(providers.BadRequest, "The request holds a damaged media marker.")
		}
		media[i], texts[i] = s.media[index], texts[i][end:]
		size += int64(len(texts[i])) + (media[i].Size()+2)/3*4
	}
	return func() io.Reader {
		if len(texts) == 1 {
			return bytes.NewReader(document) // net/http sends this with the headers
		}
		readers := []io.Reader{bytes.NewReader(texts[0])}
		for i := 1; i < len(texts); i++ {
			readers = append(readers, &base64Reader{data: media[i]}, bytes.NewReader(texts[i]))
		}
		return io.MultiReader(readers...)
	}, size, nil
}

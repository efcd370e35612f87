package gemini

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"

	"google.golang.org/genai"
)

// maxVideoBytes is many times the longest video at the highest resolution.
const maxVideoBytes = 1 << 30

// openDownload starts to fetch a generated file. The SDK's own Download holds
// the file in memory, and returns an error's body as if it were the file.
func (x *exchange) openDownload(ctx context.Context, sdk *genai.Client, uri string) (io.ReadCloser, error) {
	_, id, _ := strings.Cut(uri, "files/")
	if end := strings.IndexAny(id, ":?/"); end >= 0 {
		id = id[:end]
	}
	if id == "" {
		return nil, errors.New("it gave no file to download")
	}
	config := sdk.ClientConfig()
	address, err := url.JoinPath(config.HTTPOptions.BaseURL, config.HTTPOptions.APIVersion, "files", id+":download")
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address+"?alt=media", nil)
	if err != nil {
		return nil, err
	}
	x.downloading = "files/" + id
	response, err := config.HTTPClient.Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK {
		return nil, errors.Join(errors.New(response.Status), response.Body.Close())
	}
	return response.Body, nil
}

// downloadVideo streams a video to the Sink. It fails for what a proxy may send
// in its place with status 200: a page of its own, or a part with no length.
func (x *exchange) downloadVideo(ctx context.Context, sdk *genai.Client, uri string) (slot int, err error) {
	body, err := x.openDownload(ctx, sdk, uri)
	if err != nil {
		return 0, err
	}
	defer body.Close()
	in := bufio.NewReader(io.LimitReader(body, maxVideoBytes))
	head, _ := in.Peek(512)
	if len(head) < boxHeaderSize || strings.HasPrefix(http.DetectContentType(head), "text/") {
		return 0, errors.New("a page came in place of the video")
	}
	w, slot := x.lifter.Open()
	if string(head[4:8]) == "ftyp" {
		return slot, copyMP4(w, in)
	}
	_, err = io.Copy(w, in)
	return slot, err
}

const boxHeaderSize = 8

// copyMP4 copies a stream of boxes. It fails unless each is whole, and both the index and the frames came.
func copyMP4(w io.Writer, r io.Reader) error {
	r = io.TeeReader(r, w)
	var hasIndex, hasFrames bool
	for {
		var header struct {
			Size uint32
			Type [4]byte
		}
		err := binary.Read(r, binary.BigEndian, &header)
		if errors.Is(err, io.EOF) && hasIndex && hasFrames {
			return nil
		}
		rest := int64(header.Size) - boxHeaderSize
		if err == nil && header.Size == 1 { // the real size follows, in 64 bits
			err = binary.Read(r, binary.BigEndian, &rest)
			rest -= 2 * boxHeaderSize
		}
		switch {
		case err != nil:
		case header.Size == 0: // it runs to the end of the file
			_, err = io.Copy(io.Discard, r)
		default:
			_, err = io.CopyN(io.Discard, r, rest)
		}
		if err != nil {
			return errors.New("only a part of the video came")
		}
		hasIndex = hasIndex || string(header.Type[:]) == "moov"
		hasFrames = hasFrames || string(header.Type[:]) == "mdat"
	}
}

package gemini

import (
	"bufio"
	"context"
	"crypto/sha256"
	"encoding/json"
	"io"
	"iter"
	"slices"
	"time"

	"google.golang.org/genai"

	"github.com/gemdeck/gemdeck/providers"
)

const (
	maxBatchBytes = 2_000_000_000
	// maxInlineCopies is the bytes that the copies of one medium may take in a batch before it is uploaded apart.
	maxInlineCopies = 16 << 20
)

// batchLine is one line of a batch's file. The SDK has no type for it.
type batchLine struct {
	Key     string `json:"key"`
	Request struct {
		Contents          []*genai.Content `json:"contents"`
		SystemInstruction *genai.Content   `json:"systemInstruction,omitempty"`
		Tools             []*genai.Tool    `json:"tools,omitempty"`
		Store             *bool            `json:"store,omitempty"`
		GenerationConfig  struct {
			MaxOutputTokens    int32                 `json:"maxOutputTokens,omitempty"`
			Temperature        *float32              `json:"temperature,omitempty"`
			ResponseModalities []string              `json:"responseModalities,omitempty"`
			ImageConfig        *genai.ImageConfig    `json:"imageConfig,omitempty"`
			ThinkingConfig     *genai.ThinkingConfig `json:"thinkingConfig,omitempty"`
		} `json:"generationConfig"`
	} `json:"request"`
}

// UploadBatch writes requests for pictures to scratch as JSON Lines, and uploads that.
func (c *Client) UploadBatch(ctx context.Context, requests iter.Seq2[providers.BatchRequest, error], scratch providers.Scratch) (string, error) {
	out := bufio.NewWriter(scratch)
	media := sharedMedia{client: c, seen: map[[sha256.Size]byte]*sharedMedium{}}
	var size int64
	for request, err := range requests {
		if err != nil {
			return "", err
		}
		if request.Parts, err = media.share(ctx, request.Parts); err != nil {
			return "", err
		}
		n, err := c.writeBatchLine(out, request)
		if err != nil {
			return "", err
		}
		if size += n; size > maxBatchBytes {
			return "", providers.Errorf(providers.BadRequest, "The requests and their pictures come to over 2 GB, the most that one batch holds. Split the list.")
		}
	}
	if err := out.Flush(); err != nil {
		return "", err
	}
	file, err := c.uploadActive(ctx, io.NewSectionReader(scratch, 0, size), "application/jsonl")
	return file.Name, err
}

func (c *Client) writeBatchLine(out io.Writer, request providers.BatchRequest) (int64, error) {
	var x exchange
	line, config := batchLine{Key: request.Key}, c.configFor(request.Request)
	r, g := &line.Request, &line.Request.GenerationConfig
	r.Contents, r.SystemInstruction, r.Tools, r.Store = x.contents(request.Request), config.SystemInstruction, config.Tools, config.Store
	g.MaxOutputTokens, g.Temperature, g.ResponseModalities = config.MaxOutputTokens, config.Temperature, config.ResponseModalities
	g.ImageConfig, g.ThinkingConfig = config.ImageConfig, config.ThinkingConfig
	document, err := json.Marshal(line)
	if err != nil {
		return 0, err
	}
	open, _, err := x.splicer.Splice(append(document, '\n'))
	if err != nil {
		return 0, err
	}
	return io.Copy(out, open())
}

// uploadActive uploads a file, and waits until requests can refer to it.
func (c *Client) uploadActive(ctx context.Context, data *io.SectionReader, mime string) (providers.RemoteFile, error) {
	file, err := c.Upload(ctx, data, mime, nil)
	for delay := time.Duration(0); err == nil && file.State == providers.FileProcessing; delay = time.Second {
		select {
		case <-time.After(delay):
			file, err = c.File(ctx, file.Name)
		case <-ctx.Done():
			return file, context.Cause(ctx)
		}
	}
	if err == nil && file.State == providers.FileFailed {
		err = providers.Errorf(providers.BadRequest, "The service could not read a file of the batch (%s).", file.Problem)
	}
	return file, err
}

// sharedMedia keeps a reference picture that a thousand requests have in common from being sent a thousand times.
type sharedMedia struct {
	client *Client
	seen   map[[sha256.Size]byte]*sharedMedium
}

type sharedMedium struct {
	inlined int64
	uri     string
}

// share returns the parts with each much-used medium replaced by its upload.
func (s sharedMedia) share(ctx context.Context, parts []providers.Part) ([]providers.Part, error) {
	parts = slices.Clone(parts)
	for i, part := range parts {
		if part.Data == nil {
			continue
		}
		digest := sha256.New()
		if _, err := io.Copy(digest, io.NewSectionReader(part.Data, 0, part.Data.Size())); err != nil {
			return nil, err
		}
		key := [sha256.Size]byte(digest.Sum(nil))
		if s.seen[key] == nil {
			s.seen[key] = &sharedMedium{}
		}
		medium := s.seen[key]
		if medium.inlined < maxInlineCopies {
			medium.inlined += part.Data.Size()
			continue
		}
		if medium.uri == "" {
			file, err := s.client.uploadActive(ctx, part.Data, part.MIME)
			if err != nil {
				return nil, err
			}
			medium.uri = file.URI
		}
		parts[i].Data, parts[i].URI = nil, medium.uri
	}
	return parts, nil
}

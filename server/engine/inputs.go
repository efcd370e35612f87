package engine

import (
	"bytes"
	"context"
	"io"
	"sync/atomic"

	"github.com/dustin/go-humanize"
	"golang.org/x/sync/errgroup"

	"github.com/gemdeck/gemdeck/imaging"
	"github.com/gemdeck/gemdeck/providers"
)

const (
	maxImageBytes       = 100_000_000
	maxVertexImageBytes = 7_000_000
	// maxInlineBytes of media fill the API's 100 MB request once they are base64.
	maxInlineBytes = 70_000_000
)

// openImage opens a source whose header shows it to be a picture. The caller closes it.
func (c *call) openImage(ctx context.Context, source string) (picture, error) {
	src, err := c.scope.Open(ctx, source, maxImageBytes)
	if err != nil {
		return picture{}, inputError(ctx, err)
	}
	in := picture{Source: src}
	if in.Info, err = imaging.Probe(src.Data); err != nil {
		src.Close()
		return picture{}, in.blame(err)
	}
	if in.Animated {
		c.warn("%s is animated; its first frame was used", src.Name)
	}
	return in, nil
}

// imageParts loads pictures for a model: upright, without metadata, at most maxEdge a side.
func (c *call) imageParts(ctx context.Context, sources []string, maxEdge int) ([]providers.Part, error) {
	parts := make([]providers.Part, len(sources))
	var total atomic.Int64
	loading, loadCtx := errgroup.WithContext(ctx)
	for i, source := range sources {
		loading.Go(func() (err error) {
			defer survive(&err)
			if parts[i], err = c.imagePart(loadCtx, source, maxEdge); err != nil || parts[i].Data == nil {
				return err
			}
			if total.Add(parts[i].Data.Size()) > maxInlineBytes {
				return invalid("the images come to more than the %s that a request carries; send fewer or smaller ones", humanize.Bytes(maxInlineBytes))
			}
			return nil
		})
	}
	if err := loading.Wait(); err != nil {
		return nil, err
	}
	return parts, nil
}

func (c *call) imagePart(ctx context.Context, source string, maxEdge int) (providers.Part, error) {
	if inCloudStorage(source) {
		return c.storedImage(ctx, source)
	}
	in, err := c.openImage(ctx, source)
	if err != nil {
		return providers.Part{}, err
	}
	defer in.Close()
	return c.uploadPart(ctx, in, maxEdge)
}

func (c *call) uploadPart(ctx context.Context, in picture, maxEdge int) (providers.Part, error) {
	leave, err := c.engine.pixels.enter(ctx, in.weight())
	if err != nil {
		return providers.Part{}, err
	}
	defer leave()
	data, sent, err := imaging.ForUpload(in.Data, maxEdge)
	if err != nil {
		return providers.Part{}, in.blame(err)
	}
	if c.model.backend == providers.Vertex && len(data) > maxVertexImageBytes {
		return providers.Part{}, invalid("%s comes to %s, and backend vertex takes images of up to %s; convert it to JPEG, give a gs:// address, or use backend gemini",
			in.Name, humanize.Bytes(uint64(len(data))), humanize.Bytes(maxVertexImageBytes))
	}
	return providers.Part{MIME: sent.Format.MIME(), Data: io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))}, nil
}

// inputError blames the input, unless the call was cancelled while it loaded.
func inputError(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return invalid("%v", err)
}

package input

import (
	"cmp"
	"context"
	"image"
	"io"
	"sync/atomic"

	"github.com/dustin/go-humanize"
	"golang.org/x/sync/errgroup"

	"github.com/gemdeck/gemdeck/imaging"
	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/server/call"
)

// MaxInlineBytes of media fill the API's 100 MB request once they are base64.
const MaxInlineBytes = 70_000_000

// requestLimit counts the pictures of one request, which are loaded in parallel.
type requestLimit struct{ bytes, views atomic.Int64 }

func (r *requestLimit) add(part providers.Part) error {
	if r.bytes.Add(part.Data.Size()) > MaxInlineBytes {
		return call.Invalid("the images come to more than the %s that a request carries; send fewer or smaller ones", humanize.Bytes(MaxInlineBytes))
	}
	return nil
}

// ImageParts loads pictures for a model: upright, without metadata, at most maxEdge a side.
func (l Loader) ImageParts(ctx context.Context, sources []string, maxEdge int, backend providers.Backend) ([]providers.Part, error) {
	parts := make([]providers.Part, len(sources))
	var limit requestLimit
	loading, loadCtx := errgroup.WithContext(ctx)
	for i, source := range sources {
		loading.Go(func() (err error) {
			defer call.RecoverToError(&err)
			if parts[i], err = l.imagePart(loadCtx, source, maxEdge, backend); err != nil || parts[i].Data == nil {
				return err
			}
			return limit.add(parts[i])
		})
	}
	if err := loading.Wait(); err != nil {
		return nil, err
	}
	return parts, nil
}

func (l Loader) imagePart(ctx context.Context, source string, maxEdge int, backend providers.Backend) (providers.Part, error) {
	if InCloudStorage(source) {
		return l.storedImage(ctx, source, backend)
	}
	return l.Shared.part(l, source, func(l Loader) (providers.Part, error) {
		in, err := l.OpenImage(ctx, source)
		if err != nil {
			return providers.Part{}, err
		}
		defer in.Close()
		return l.PartOf(ctx, in, maxEdge, backend)
	})
}

// PartOf is [Loader.ImageParts] for one picture that is already open.
func (l Loader) PartOf(ctx context.Context, in Picture, maxEdge int, backend providers.Backend) (providers.Part, error) {
	in = in.drawnForModel(maxEdge)
	room, err := l.Reserve(ctx, imaging.Work{Inputs: []imaging.Info{in.Info}})
	if err != nil {
		return providers.Part{}, err
	}
	defer room.Release()
	spool := l.Scratch.NewSpool()
	sent, err := room.Upload(spool, in.Data, maxEdge)
	if err != nil {
		return providers.Part{}, in.Blame(err)
	}
	return partOfFile(in, sent.Format, spool.Data(), backend)
}

// PartOfPixels is [Loader.PartOf] for pixels that were made of a picture.
func (l Loader) PartOfPixels(room *imaging.Room, in Picture, img image.Image, backend providers.Backend) (providers.Part, error) {
	spool := l.Scratch.NewSpool()
	format, err := room.EncodeForUpload(spool, img, in.Format)
	if err != nil {
		return providers.Part{}, in.Blame(err)
	}
	return partOfFile(in, format, spool.Data(), backend)
}

func partOfFile(in Picture, format imaging.Format, data *io.SectionReader, backend providers.Backend) (providers.Part, error) {
	if most := backend.Descriptor().MaxImageBytes; most > 0 && data.Size() > int64(most) {
		return providers.Part{}, call.Invalid("%s comes to %s, and backend %s takes images of up to %s; convert it to JPEG, give a gs:// address, or use backend gemini",
			in.Name, humanize.Bytes(uint64(data.Size())), backend, humanize.Bytes(uint64(most)))
	}
	return providers.Part{MIME: format.MIME(), Data: data}, nil
}

// storedImage refers to a picture in Cloud Storage, which the service fetches as it is.
func (l Loader) storedImage(ctx context.Context, address string, backend providers.Backend) (providers.Part, error) {
	m, err := OpenMedium(ctx, l.Scope, address)
	if err != nil {
		return providers.Part{}, err
	}
	return m.Part, cmp.Or(m.checkKind(providers.Image), m.checkBackend(backend))
}

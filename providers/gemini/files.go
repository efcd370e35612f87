package gemini

import (
	"context"
	"errors"
	"io"

	"google.golang.org/genai"

	"github.com/gemdeck/gemdeck/providers"
)

// Upload streams a file to AI Studio, which keeps it for 48 hours at no cost.
// The file's name is not sent.
func (c *Client) Upload(ctx context.Context, data *io.SectionReader, mime string, progress func(sent int64)) (providers.RemoteFile, error) {
	return c.withFile(ctx, func(ctx context.Context, sdk *genai.Client) (*genai.File, error) {
		return sdk.Files.Upload(ctx, &uploadReader{data: data, progress: progress}, &genai.UploadFileConfig{MIMEType: mime})
	})
}

// File returns an upload's present state.
func (c *Client) File(ctx context.Context, name string) (providers.RemoteFile, error) {
	file, err := c.withFile(ctx, func(ctx context.Context, sdk *genai.Client) (*genai.File, error) {
		return sdk.Files.Get(ctx, name, nil)
	})
	if failure, ok := errors.AsType[*providers.Error](err); ok && failure.Kind == providers.ModelUnavailable { // any 404
		return file, providers.Errorf(providers.FileGone, "The upload %s has expired or was deleted. Try again.", name)
	}
	return file, err
}

func (c *Client) withFile(ctx context.Context, get func(context.Context, *genai.Client) (*genai.File, error)) (remote providers.RemoteFile, err error) {
	if c.onVertex() {
		return remote, providers.Errorf(providers.Unsupported, "Vertex AI takes no uploads. Copy the file to Cloud Storage and pass its gs:// address, or use backend gemini.")
	}
	err = c.do(ctx, &exchange{}, func(ctx context.Context, sdk *genai.Client) error {
		file, err := get(ctx, sdk)
		if err != nil {
			return err
		}
		if file.Name == "" {
			return errors.New("it named no file")
		}
		remote = providers.RemoteFile{Name: file.Name, URI: file.URI, MIME: file.MIMEType, Expires: file.ExpirationTime, State: providers.FileProcessing}
		switch file.State {
		case genai.FileStateActive:
			remote.State = providers.FileActive
		case genai.FileStateFailed:
			remote.State = providers.FileFailed
		}
		if file.Error != nil {
			remote.Problem = providers.Excerpt(file.Error.Message)
		}
		return nil
	})
	return remote, err
}

// uploadReader reports how much is sent: the SDK reads a chunk only when the one before has gone.
type uploadReader struct {
	data     *io.SectionReader
	offset   int64
	progress func(sent int64)
}

func (r *uploadReader) Read(p []byte) (int, error) {
	if r.progress != nil {
		r.progress(r.offset)
	}
	n, err := r.data.ReadAt(p, r.offset)
	if r.offset += int64(n); err != nil && r.offset < r.data.Size() { // the SDK would take a cut file for a whole one
		return 0, providers.Errorf(providers.BadRequest, "The file could not be read to its end (%v). Try again once nothing is changing it.", err)
	}
	return n, err
}

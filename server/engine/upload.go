package engine

import (
	"context"
	"errors"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/server/files"
	"github.com/gemdeck/gemdeck/usage"
)

const (
	// safeInlineBytes fit, as base64, in the smallest request limit that Google documents.
	safeInlineBytes = 14_000_000
	// uploadStall is how long one 8 MiB chunk may take. The whole upload has no limit.
	uploadStall     = 10 * time.Minute
	processingLimit = 15 * time.Minute
)

// upload returns the address of the medium at the backend, once it is ready for
// use. Content that is already there is not sent again, whatever its name.
func (c *call) upload(ctx context.Context, to providers.Uploader, m *medium) (string, error) {
	c.progress("Reading the %s", m.kind)
	content, err := files.Digest(m.part.Data)
	if err != nil {
		return "", invalid("%s: %v", m.name, files.Describe(err))
	}
	key := content + c.account()
	for {
		led := false
		file, err, _ := c.engine.identical.Do(key, func() (any, error) {
			led = true
			return c.placeFile(ctx, to, m, key)
		})
		switch {
		case ctx.Err() != nil:
			return "", ctx.Err()
		case err == nil:
			return c.awaitActive(ctx, to, m, file.(providers.RemoteFile))
		case led: // otherwise it was another call's failure, or its cancellation
			return "", err
		}
	}
}

// placeFile finds the earlier upload of a medium, or makes one.
func (c *call) placeFile(ctx context.Context, to providers.Uploader, m *medium, key string) (providers.RemoteFile, error) {
	ledger, _ := c.engine.Ledger(ctx) // without it, the file is only sent again
	if ledger != nil {
		if earlier, err := ledger.FindUpload(ctx, key); err == nil && time.Until(earlier.Expires) > processingLimit+slowTimeout {
			file, err := askAfter(ctx, to, earlier.Name)
			if err == nil && file.State != providers.FileFailed {
				return file, nil
			}
		}
	}

	file, err := c.sendFile(ctx, to, m)
	for attempt := 0; attempt < c.settings.Retries && isPassing(err); attempt++ { // an upload is free, so it is safe to repeat
		if err = pause(ctx, firstRetryDelay<<attempt); err == nil {
			file, err = c.sendFile(ctx, to, m)
		}
	}
	if err == nil && ledger != nil && !c.settings.NoUsageLog {
		_ = ledger.RememberUpload(context.WithoutCancel(ctx), key, usage.Upload{Name: file.Name, URI: file.URI, MIME: file.MIME, Expires: file.Expires})
	}
	return file, err
}

func (c *call) sendFile(ctx context.Context, to providers.Uploader, m *medium) (providers.RemoteFile, error) {
	sending, cancel := context.WithCancel(ctx)
	defer cancel()
	stalled := time.AfterFunc(uploadStall, cancel)
	defer stalled.Stop()
	return to.Upload(sending, m.part.Data, m.part.MIME, func(sent int64) {
		stalled.Reset(uploadStall)
		c.progress("Uploading: %s of %s", humanize.Bytes(uint64(sent)), humanize.Bytes(uint64(m.part.Data.Size())))
	})
}

// isPassing reports whether a free request that failed may succeed if it is repeated.
func isPassing(err error) bool {
	failure, ok := errors.AsType[*providers.Error](err)
	return ok && (failure.Retryable || failure.Kind == providers.Failed)
}

func (c *call) awaitActive(ctx context.Context, at providers.Uploader, m *medium, file providers.RemoteFile) (string, error) {
	for began := time.Now(); file.State == providers.FileProcessing; {
		if time.Since(began) > processingLimit {
			return "", errorf(APIError, "Google is still processing %s after %.0f minutes; ask again later, and the upload will be reused", m.name, processingLimit.Minutes())
		}
		c.progress("Waiting for Google to process the %s", m.kind)
		if err := pause(ctx, pollDelay(began)); err != nil {
			return "", err
		}
		if latest, err := askAfter(ctx, at, file.Name); err == nil {
			file = latest
		} else if !isPassing(err) {
			return "", err
		}
	}
	if file.State == providers.FileFailed {
		return "", invalid("Google could not process %s (%s); check that it plays, or convert it", m.name, file.Problem)
	}
	return file.URI, nil
}

func askAfter(ctx context.Context, at providers.Uploader, name string) (providers.RemoteFile, error) {
	ctx, cancel := context.WithTimeout(ctx, freeRequestTimeout)
	defer cancel()
	return at.File(ctx, name)
}

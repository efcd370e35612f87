package input

import (
	"context"
	"errors"
	"time"

	"github.com/dustin/go-humanize"
	"golang.org/x/sync/singleflight"

	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/files"
	"github.com/gemdeck/gemdeck/usage"
)

const (
	// SafeInlineBytes fit, as base64, in the smallest request limit that Google documents.
	SafeInlineBytes = 14_000_000
	// uploadStall is how long one 8 MiB chunk may take. The whole upload has no limit.
	uploadStall     = 10 * time.Minute
	processingLimit = 15 * time.Minute
)

// Uploads sends large media ahead of their requests, each content once for all of a process's calls.
type Uploads struct {
	ledger  call.OpenLedger
	now     func() time.Time
	running singleflight.Group
}

// NewUploads returns Uploads that remember what they sent in the ledger.
func NewUploads(ledger call.OpenLedger, now func() time.Time) *Uploads {
	return &Uploads{ledger: ledger, now: now}
}

// Send returns the address of the medium at the backend, once it is ready for
// use. Content that is already there is not sent again, whatever its name.
// account tells apart the credentials that cannot see each other's files.
func (u *Uploads) Send(ctx context.Context, c *call.Call, to providers.Uploader, account string, m *Medium) (string, error) {
	c.Progress("Reading the %s", m.Kind)
	content, err := files.Digest(m.Part.Data)
	if err != nil {
		return "", call.Invalid("%s: %v", m.Name, files.Describe(err))
	}
	key := content + account
	for {
		led := false
		file, err, _ := u.running.Do(key, func() (any, error) {
			led = true
			return u.placeFile(ctx, c, to, m, key)
		})
		switch {
		case ctx.Err() != nil:
			return "", ctx.Err()
		case err == nil:
			return awaitActive(ctx, c, to, m, file.(providers.RemoteFile))
		case led: // otherwise it was another call's failure, or its cancellation
			return "", err
		}
	}
}

// placeFile finds the earlier upload of a medium, or makes one.
func (u *Uploads) placeFile(ctx context.Context, c *call.Call, to providers.Uploader, m *Medium, key string) (providers.RemoteFile, error) {
	ledger, _ := u.ledger(ctx) // without it, the file is only sent again
	if ledger != nil {
		if earlier, err := ledger.FindUpload(ctx, key); err == nil && earlier.Expires.Sub(u.now()) > processingLimit+call.SlowTimeout {
			file, err := fetchFileState(ctx, to, earlier.Name)
			if err == nil && file.State != providers.FileFailed {
				return file, nil
			}
		}
	}

	file, err := sendFile(ctx, c, to, m)
	for attempt := 0; attempt < c.Settings.Retries && isTransient(err); attempt++ { // an upload is free, so it is safe to repeat
		if err = call.Sleep(ctx, call.RetryDelay(attempt)); err == nil {
			file, err = sendFile(ctx, c, to, m)
		}
	}
	if err == nil && ledger != nil && !c.Settings.NoUsageLog {
		_ = ledger.RememberUpload(context.WithoutCancel(ctx), key, usage.Upload{Name: file.Name, URI: file.URI, MIME: file.MIME, Expires: file.Expires})
	}
	return file, err
}

func sendFile(ctx context.Context, c *call.Call, to providers.Uploader, m *Medium) (providers.RemoteFile, error) {
	sending, cancel := context.WithCancel(ctx)
	defer cancel()
	stalled := time.AfterFunc(uploadStall, cancel)
	defer stalled.Stop()
	return to.Upload(sending, m.Part.Data, m.Part.MIME, func(sent int64) {
		stalled.Reset(uploadStall)
		c.Progress("Uploading: %s of %s", humanize.Bytes(uint64(sent)), humanize.Bytes(uint64(m.Part.Data.Size())))
	})
}

// isTransient reports whether a free request that failed may succeed if it is repeated.
func isTransient(err error) bool {
	failure, ok := errors.AsType[*providers.Error](err)
	return ok && (failure.Retryable || failure.Kind == providers.Failed)
}

func awaitActive(ctx context.Context, c *call.Call, at providers.Uploader, m *Medium, file providers.RemoteFile) (string, error) {
	for began := time.Now(); file.State == providers.FileProcessing; {
		if time.Since(began) > processingLimit {
			return "", call.Errorf(call.APIError, "Google is still processing %s after %.0f minutes; ask again later, and the upload will be reused", m.Name, processingLimit.Minutes())
		}
		c.Progress("Waiting for Google to process the %s", m.Kind)
		if err := call.Sleep(ctx, call.PollDelay(time.Since(began))); err != nil {
			return "", err
		}
		if latest, err := fetchFileState(ctx, at, file.Name); err == nil {
			file = latest
		} else if !isTransient(err) {
			return "", err
		}
	}
	if file.State == providers.FileFailed {
		return "", call.Invalid("Google could not process %s (%s); check that it plays, or convert it", m.Name, file.Problem)
	}
	return file.URI, nil
}

func fetchFileState(ctx context.Context, at providers.Uploader, name string) (providers.RemoteFile, error) {
	ctx, cancel := context.WithTimeout(ctx, call.FreeRequestTimeout)
	defer cancel()
	return at.File(ctx, name)
}

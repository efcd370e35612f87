package input

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/dustin/go-humanize"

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
	ledger call.OpenLedger
	now    func() time.Time

	mu      sync.Mutex
	running map[string]*upload // by content and account
}

// upload is one that is under way. Its result is set before done closes.
type upload struct {
	done chan struct{}
	file providers.RemoteFile
	ok   bool
}

// NewUploads returns Uploads that remember what they sent in the ledger.
func NewUploads(ledger call.OpenLedger, now func() time.Time) *Uploads {
	return &Uploads{ledger: ledger, now: now, running: map[string]*upload{}}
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
	file, err := u.once(ctx, key, func() (providers.RemoteFile, error) { return u.placeFile(ctx, c, to, m, key) })
	switch {
	case ctx.Err() != nil:
		return "", ctx.Err()
	case err != nil:
		return "", err
	}
	return awaitActive(ctx, c, to, m, file)
}

// once runs place, unless another call is uploading the same. It waits for that
// one only while ctx lasts, and takes over if that one fails or is cancelled.
func (u *Uploads) once(ctx context.Context, key string, place func() (providers.RemoteFile, error)) (file providers.RemoteFile, err error) {
	own := &upload{done: make(chan struct{})}
	for other := u.claim(key, own); other != own; other = u.claim(key, own) {
		select {
		case <-ctx.Done():
			return file, ctx.Err()
		case <-other.done:
			if other.ok {
				return other.file, nil
			}
		}
	}
	defer func() {
		u.mu.Lock()
		defer u.mu.Unlock()
		delete(u.running, key)
		close(own.done)
	}()
	own.file, err = place()
	own.ok = err == nil
	return own.file, err
}

// claim returns the upload under way for key, which is own if there was none.
func (u *Uploads) claim(key string, own *upload) *upload {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.running[key] == nil {
		u.running[key] = own
	}
	return u.running[key]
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

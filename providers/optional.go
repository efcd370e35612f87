package providers

import (
	"context"
	"io"
	"time"
)

// TokenCounter is a [Provider] that can measure a prompt at no cost.
type TokenCounter interface {
	CountTokens(ctx context.Context, model string, parts []Part) (int64, error)
}

// Uploader is a [Provider] that stores media too large to send inline.
type Uploader interface {
	// Upload streams data to the backend. The file may still be processing.
	Upload(ctx context.Context, data *io.SectionReader, mime string, progress func(sent int64)) (RemoteFile, error)
	// File returns an upload's present state, or an error of kind FileGone.
	File(ctx context.Context, name string) (RemoteFile, error)
}

// RemoteFile is an upload. A [Part] refers to it by its URI once it is active.
type RemoteFile struct {
	Name    string
	URI     string
	MIME    string
	State   FileState
	Problem string // why processing failed
	Expires time.Time
}

// FileState is how far a backend has got with an upload.
type FileState string

// The states of an upload.
const (
	FileProcessing FileState = "processing"
	FileActive     FileState = "active"
	FileFailed     FileState = "failed"
)

// VideoMaker is a [Provider] that generates video as a remote operation, which
// any process that knows the operation's name can collect.
type VideoMaker interface {
	// MayPollVideos finds out, at no cost, whether the credential could collect what StartVideo starts.
	MayPollVideos(ctx context.Context) bool
	StartVideo(ctx context.Context, request VideoRequest) (operation string, err error)
	// AwaitVideo is StartVideo for a credential that may not poll. It waits for
	// the video in one request, and returns either the reply or an operation
	// for which PollVideo only has to download.
	AwaitVideo(ctx context.Context, request VideoRequest, sink Sink) (reply Reply, operation string, err error)
	// PollVideo asks once. An error with done set is the operation's own
	// failure; without it, only the question failed and can be asked again.
	PollVideo(ctx context.Context, model, operation string, sink Sink) (reply Reply, done bool, err error)
	CancelVideo(ctx context.Context, model, operation string) error
}

// VideoRequest asks for one video with sound.
type VideoRequest struct {
	Model       string
	Prompt      string
	Images      []Part
	Seconds     int
	AspectRatio string
	Resolution  string
}

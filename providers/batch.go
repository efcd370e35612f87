package providers

import (
	"context"
	"io"
	"iter"
	"time"
)

// BatchLifetime is how long a batch may stay unfinished before the service drops it.
const BatchLifetime = 48 * time.Hour

// Batcher is a [Provider] that takes many requests at once, in the [Batch]
// tier. Any process that knows a batch's name or label can collect it.
type Batcher interface {
	// UploadBatch sends the requests ahead, at no cost, by way of an empty scratch file.
	UploadBatch(ctx context.Context, requests iter.Seq2[BatchRequest, error], scratch Scratch) (file string, err error)
	// StartBatch is the billed step. Repeating it makes a second batch, so
	// after an unknown outcome use FindBatch with the same label.
	StartBatch(ctx context.Context, model, file, label string) (name string, err error)
	// FindBatch returns the name of the batch with a label, or "" if the service lists none.
	FindBatch(ctx context.Context, label string) (name string, err error)
	PollBatch(ctx context.Context, name string) (BatchStatus, error)
	// CancelBatch asks the service to stop. Polling then tells what came of it.
	CancelBatch(ctx context.Context, name string) error
	// ReadBatch streams the results to use, one at a time, until that fails.
	// It calls nextSink before each. After an error it can be called again.
	ReadBatch(ctx context.Context, results string, nextSink func() Sink, use func(BatchResult) error) error
}

// Scratch is a file that is written once and then read.
type Scratch interface {
	io.Writer
	io.ReaderAt
}

// BatchRequest is one request of a batch. Its key comes back with its result.
type BatchRequest struct {
	Key string
	Request
}

// BatchResult is the reply to one request, or the error, which is not billed, that it met.
type BatchResult struct {
	Key   string
	Reply Reply
	Err   *Error
}

// BatchStatus is where a batch stands.
type BatchStatus struct {
	State   BatchState
	Problem string // why it failed
	Results string // for ReadBatch, once there are any
}

// BatchState is how far the service has got with a batch.
type BatchState string

// The states of a batch. All but the first are final.
const (
	BatchRunning   BatchState = "running"
	BatchSucceeded BatchState = "succeeded"
	BatchFailed    BatchState = "failed"
	BatchCancelled BatchState = "cancelled"
	BatchExpired   BatchState = "expired"
	BatchGone      BatchState = "gone" // the service itself says that it has no such batch
)

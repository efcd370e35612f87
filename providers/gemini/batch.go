package gemini

import (
	"context"
	"errors"
	"net/http"

	"google.golang.org/genai"

	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/providers/wire"
)

// StartBatch starts the requests that UploadBatch sent.
func (c *Client) StartBatch(ctx context.Context, model, file, label string) (name string, err error) {
	err = c.do(ctx, &exchange{model: model, paid: true}, func(ctx context.Context, sdk *genai.Client) error {
		job, err := sdk.Batches.Create(ctx, model, &genai.BatchJobSource{FileName: file}, &genai.CreateBatchJobConfig{DisplayName: label})
		if name = valueOf(job).Name; err == nil && name == "" {
			return errors.New("it named no batch")
		}
		return err
	})
	if failure, ok := errors.AsType[*providers.Error](err); ok && failure.Cause == providers.Overloaded {
		// The service can fail after it has stored the batch.
		failure.Retryable, failure.MaybeBilled = false, true
	}
	return name, err
}

// FindBatch looks through the project's batches for one with the label.
func (c *Client) FindBatch(ctx context.Context, label string) (name string, err error) {
	x := &exchange{}
	// Other programs' batches may be listed with their pictures.
	for _, output := range []string{"metadata.output", "response"} {
		x.lifter.Fields = append(x.lifter.Fields, replyFields("operations.*."+output+".inlinedResponses.inlinedResponses.*.response.", wire.Unused)...)
	}
	err = c.do(ctx, x, func(ctx context.Context, sdk *genai.Client) error {
		for job, err := range sdk.Batches.All(ctx) {
			if err != nil {
				return err
			}
			if job.DisplayName == label {
				name = job.Name
				break
			}
		}
		return nil
	})
	return name, err
}

// PollBatch asks once where a batch stands.
func (c *Client) PollBatch(ctx context.Context, name string) (status providers.BatchStatus, err error) {
	x := &exchange{}
	err = c.do(ctx, x, func(ctx context.Context, sdk *genai.Client) error {
		job, err := sdk.Batches.Get(ctx, name, nil)
		if err != nil {
			return err
		}
		status = providers.BatchStatus{
			State: batchStateOf(job.State), Results: valueOf(job.Dest).FileName, Problem: x.operationError(),
		}
		if status.State == providers.BatchSucceeded && status.Results == "" {
			return errors.New("it named no file of results")
		}
		return nil
	})
	if x.refusal.fromAPI && x.refusal.status == http.StatusNotFound {
		return providers.BatchStatus{State: providers.BatchGone}, nil
	}
	return status, x.unlessForeign(err)
}

func batchStateOf(state genai.JobState) providers.BatchState {
	switch state {
	case genai.JobStateSucceeded, genai.JobStatePartiallySucceeded:
		return providers.BatchSucceeded
	case genai.JobStateFailed:
		return providers.BatchFailed
	case genai.JobStateCancelled:
		return providers.BatchCancelled
	case genai.JobStateExpired:
		return providers.BatchExpired
	}
	return providers.BatchRunning
}

// operationError returns why an operation failed, which the SDK leaves out on AI Studio.
func (x *exchange) operationError() string {
	if r := parseRefusal(&http.Response{}, x.document, x.redact); r.fromAPI {
		return providers.Excerpt(r.message)
	}
	return ""
}

// CancelBatch asks the service to start no more of a batch's requests.
func (c *Client) CancelBatch(ctx context.Context, name string) error {
	return c.do(ctx, &exchange{}, func(ctx context.Context, sdk *genai.Client) error {
		return sdk.Batches.Cancel(ctx, name, nil)
	})
}

package gemini

import (
	"context"
	"errors"
	"strings"

	"google.golang.org/genai"

	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/providers/wire"
)

// StartVideo starts a video in the background: with Omni on AI Studio, with Veo on Vertex AI.
func (c *Client) StartVideo(ctx context.Context, request providers.VideoRequest) (operation string, err error) {
	x := &exchange{model: request.Model, paid: true}
	start := x.startOmni
	if c.onVertex() {
		start = x.startVeo
	}
	err = c.do(ctx, x, func(ctx context.Context, sdk *genai.Client) (err error) {
		if operation, err = start(ctx, sdk, request); err == nil && operation == "" {
			err = errors.New("it named no operation")
		}
		return err
	})
	return operation, err
}

// PollVideo asks once whether a video is ready, and streams it to sink if so.
func (c *Client) PollVideo(ctx context.Context, model, operation string, sink providers.Sink) (reply providers.Reply, done bool, err error) {
	x := &exchange{model: model, lifter: videoLifter(sink)}
	poll := x.pollOmni
	if c.onVertex() {
		poll = x.pollVeo
	} else if strings.HasPrefix(operation, finishedPrefix) {
		poll = x.pollFinished
	}
	err = c.do(ctx, x, func(ctx context.Context, sdk *genai.Client) (err error) {
		reply, done, err = poll(ctx, sdk, operation)
		return err
	})
	err = x.unlessForeign(err)
	switch failure, _ := errors.AsType[*providers.Error](err); {
	case failure == nil, !x.refusal.fromAPI, failure.Kind == providers.BadCredential:
	case x.downloading != "" && x.refusal.status/100 == 4 && c.isProcessing(ctx, x.downloading):
		return reply, false, nil // an interaction completes before its file can be read
	case failure.Kind == providers.ModelUnavailable, failure.Kind == providers.FileGone:
		return reply, true, &providers.Error{Kind: providers.Failed, MaybeBilled: true, Message: "Google no longer has the video. Generate it again."}
	case failure.Kind == providers.ContentBlocked, x.refusal.code == "invalid_request":
		// An interaction that failed can answer every poll with its error.
		failure.MaybeBilled = true
		return reply, true, failure
	}
	return reply, done, err
}

func videoLifter(sink providers.Sink) wire.Lifter {
	return wire.Lifter{Sink: sink, MaxBytes: maxVideoBytes, Fields: []wire.Field{
		{Path: "steps.*.content.*.data"},
		{Path: "response.videos.*.bytesBase64Encoded"},
	}}
}

func (c *Client) isProcessing(ctx context.Context, name string) bool {
	file, _ := c.File(ctx, name)
	return file.State == providers.FileProcessing
}

// CancelVideo asks the service to stop. Polling then tells what came of it.
func (c *Client) CancelVideo(ctx context.Context, model, operation string) error {
	if c.onVertex() {
		return providers.Errorf(providers.Unsupported, "Veo cannot stop a video once it has begun.")
	}
	if strings.HasPrefix(operation, finishedPrefix) {
		return providers.Errorf(providers.Unsupported, "The video is already made.")
	}
	return c.do(ctx, &exchange{model: model}, func(ctx context.Context, sdk *genai.Client) error {
		return cancelOmni(ctx, sdk, operation)
	})
}

// valueOf reads one of the SDK's optional fields.
func valueOf[T any](p *T) (value T) {
	if p != nil {
		value = *p
	}
	return value
}

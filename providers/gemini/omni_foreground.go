package gemini

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strings"

	"google.golang.org/genai"
	"google.golang.org/genai/interactions/models/operations"

	"github.com/gemdeck/gemdeck/providers"
)

// finishedPrefix starts the name of an operation that is over. The rest is its [omniVideo], as JSON.
const finishedPrefix = "finished:"

// MayPollVideos asks for an interaction that does not exist. Some keys may
// create interactions and not read them, and only those are refused outright.
func (c *Client) MayPollVideos(ctx context.Context) bool {
	if c.onVertex() || c.mayPoll.Load() {
		return true
	}
	x := &exchange{}
	_ = c.do(ctx, x, func(ctx context.Context, sdk *genai.Client) error { // it is meant to fail
		_, err := sdk.Interactions.Get(ctx, operations.GetInteractionByIDRequest{ID: "gemdeck-probe"}, noRetries())
		return err
	})
	r := x.refusal
	c.mayPoll.Store(r.fromAPI && r.status == http.StatusNotFound)
	return !r.fromAPI || r.status != http.StatusForbidden && !r.mentions("multiple authentication credentials")
}

// AwaitVideo makes an Omni video in the foreground.
func (c *Client) AwaitVideo(ctx context.Context, request providers.VideoRequest, sink providers.Sink) (reply providers.Reply, operation string, err error) {
	x := &exchange{model: request.Model, paid: true, lifter: videoLifter(sink)}
	err = c.do(ctx, x, func(ctx context.Context, sdk *genai.Client) error {
		interaction, err := x.createOmni(ctx, sdk, request, nil)
		if err != nil {
			return err
		}
		video, done, err := x.readOmni(interaction)
		switch {
		case !done:
			return errors.Join(errors.New("the video was not finished"), err)
		case len(video.Reply.Media) > 0, len(video.URIs) == 0:
			reply = video.Reply
			return nil
		}
		video.Reply.Text = "" // an operation's name is stored, and the model's words are not
		name, err := json.Marshal(video)
		operation = finishedPrefix + string(name)
		return err
	})
	return reply, operation, err
}

func (x *exchange) pollFinished(ctx context.Context, sdk *genai.Client, operation string) (providers.Reply, bool, error) {
	var video omniVideo
	if err := json.Unmarshal([]byte(strings.TrimPrefix(operation, finishedPrefix)), &video); err != nil {
		return providers.Reply{}, false, err
	}
	return x.fetchOmni(ctx, sdk, video)
}

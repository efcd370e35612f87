package spend

import (
	"context"

	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/server/call"
)

// OrderVideo returns the operation that makes a video. A credential that may not ask after
// operations waits for the video in this one request, and may get the reply instead.
// The hold stays open until the caller settles it or gives up.
func (h *Hold) OrderVideo(ctx context.Context, req providers.VideoRequest, newSink func() providers.Sink) (operation string, reply providers.Reply, err error) {
	maker := h.tab.provider.(providers.VideoMaker)
	probing, cancel := context.WithTimeout(ctx, call.FreeRequestTimeout)
	mayPoll := maker.MayPollVideos(probing)
	cancel()
	timeout := call.SlowTimeout
	if !mayPoll {
		timeout *= 3 // nothing could fetch the video after this request has given up
	}
	err = h.send(ctx, timeout, func(ctx context.Context) (err error) {
		if mayPoll {
			operation, err = maker.StartVideo(ctx, req)
		} else {
			reply, operation, err = maker.AwaitVideo(ctx, req, newSink())
		}
		return err
	})
	return operation, reply, err
}

package server

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
)

const (
	progressEvery = time.Second
	// progressGap keeps a result clear of the last notification. Clients treat
	// progress that they handle after the result as an error.
	progressGap = 50 * time.Millisecond
)

// reportProgress tells a client that asked for it, once a second, what the call is doing.
func (s *Server) reportProgress(ctx context.Context, req mcp.CallToolRequest, doing string) (update func(string), stop func()) {
	if req.Params.Meta == nil || req.Params.Meta.ProgressToken == nil {
		return nil, func() {}
	}
	var latest atomic.Value
	latest.Store(doing)
	ctx, cancel := context.WithCancel(ctx)
	var ticking sync.WaitGroup
	ticking.Go(func() {
		ticker := time.NewTicker(progressEvery)
		defer ticker.Stop()
		for step := 1; ; step++ {
			select {
			case <-ctx.Done():
				return
			case <-ticker.C:
			}
			_ = s.mcp.SendNotificationToClient(ctx, "notifications/progress", map[string]any{ // a courtesy only
				"progressToken": req.Params.Meta.ProgressToken, "progress": step, "message": cmp.Or(s.engine.Upgrading(), latest.Load().(string)),
			})
			time.Sleep(progressGap)
		}
	})
	return func(doing string) { latest.Store(doing) }, func() { cancel(); ticking.Wait() }
}

package call

import (
	"context"
	"time"
)

// Time-outs of one request.
const (
	FreeRequestTimeout = 30 * time.Second
	QuickTimeout       = 120 * time.Second // text and image analysis
	SlowTimeout        = 600 * time.Second
)

// RetryDelay is the wait after a failed attempt, counted from 0, when the service names none.
func RetryDelay(attempt int) time.Duration { return 500 * time.Millisecond << attempt }

// Sleep waits for d, or returns why ctx ended first.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(d):
		return nil
	}
}

// PollDelay is the wait before asking again about remote work: short while it is young.
func PollDelay(age time.Duration) time.Duration {
	return min(100*time.Millisecond+age/4, 10*time.Second)
}

package engine

import (
	"context"

	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/files"
	"github.com/gemdeck/gemdeck/server/output"
	"github.com/gemdeck/gemdeck/usage"
)

// Prunable lists the replaced files that are over 30 days old, and the rescued ones if asked.
func (e *Engine) Prunable(withRescued bool) ([]files.Kept, error) {
	return e.store.Prunable(e.opts.Now(), withRescued)
}

// Prune deletes files that Prunable listed, and returns those that it did.
func (e *Engine) Prune(kept []files.Kept) ([]files.Kept, error) { return e.store.Prune(kept) }

// Restore puts back the file that an output replaced. What is there now is kept in its turn.
func (e *Engine) Restore(ctx context.Context, saved usage.Output) (*output.ImageResult, error) {
	return perform(ctx, e, call.Caller{}, "restore", func(ctx context.Context, f frame) (*output.ImageResult, error) {
		return f.out.Restore(ctx, saved)
	})
}

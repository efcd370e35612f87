package jobs

import (
	"context"
	"errors"

	"github.com/gemdeck/gemdeck/usage"
)

// AwaitEnd returns once no process runs the job, taking it over if its own has died. waiting is called meanwhile.
func (r *Runner) AwaitEnd(ctx context.Context, id string, waiting func()) error {
	ledger, err := r.ledger(ctx)
	if err != nil {
		return err
	}
	_, err = r.await(ctx, ledger, id, func(usage.Job) bool {
		waiting()
		return true
	})
	if errors.Is(err, usage.ErrNotFound) {
		return nil
	}
	return err
}

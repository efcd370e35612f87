package engine

import (
	"context"
	"encoding/json"
	"errors"
	"iter"
	"strconv"
	"time"

	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/server/batch"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/imagegen"
	"github.com/gemdeck/gemdeck/server/lists"
	"github.com/gemdeck/gemdeck/server/spend"
	"github.com/gemdeck/gemdeck/usage"
)

// listingLag is how long a batch may take to show in the service's list.
const listingLag = 2 * time.Minute

// remoteBatch is, with its plan, all that any process needs to finish a batch.
// Its job stores it, so it holds no prompt and no credential.
type remoteBatch struct {
	// Name is empty until the service is known to have the batch. Till then it is
	// looked for by its Label, and it does not exist if it is not there by FoundBy.
	Name, Label string
	FoundBy     time.Time

	Model   string
	Backend providers.Backend
	Account string
	Started time.Time
	Calls   usage.Batch
}

// batchJob is a batch on its way to its files.
type batchJob struct {
	*paidCall
	remote remoteBatch
	money  *spend.Batch
	plan   *batch.Plan
}

// A batchOrder has a receipt if it is the row of a list.
type batchOrder struct {
	*imagegen.Order
	receipt *lists.Receipt
}

// sendBatch holds the money for many picture requests, and sends them as one batch. expected has an
// entry for each variation of each order. An order need only stay open until the next is asked for.
// A dry run gets no job and no error. Any other caller goes on to [batchJob.collect].
func (c *paidCall) sendBatch(ctx context.Context, expected []providers.Usage, orders iter.Seq2[batchOrder, error]) (_ *batchJob, err error) {
	j := &batchJob{paidCall: c}
	if j.money, err = c.tab.HoldBatch(ctx, expected); j.money == nil {
		return nil, err
	}
	c.engine.life.Go(c.engine.sweepPlans)
	if j.plan, err = batch.Create(c.engine.opts.Home, c.job.ID); err != nil {
		return nil, unplanned(err)
	}
	defer func() {
		if err != nil {
			j.plan.Remove()
		}
	}()

	c.Progress("Sending %d requests as a batch", len(expected))
	scratch := c.in.Scratch.NewSpool() // it holds the prompts, and not even a kill leaves it behind
	file, err := j.money.Upload(ctx, j.requests(expected, orders), scratch)
	scratch.Discard()
	if err != nil {
		return nil, err
	}
	if err := j.plan.Commit(); err != nil {
		return nil, unplanned(err)
	}
	return j, j.start(ctx, file)
}

func unplanned(err error) error {
	return call.Errorf(call.FileWriteError, "the batch could not be recorded, so nothing was sent: %v", err)
}

// requests adds each order to the plan as its requests are taken. A request's key is its row.
func (j *batchJob) requests(held []providers.Usage, orders iter.Seq2[batchOrder, error]) iter.Seq2[providers.BatchRequest, error] {
	changed := call.Invalid("the inputs changed while they were being read, so nothing was sent; repeat the call")
	return func(yield func(providers.BatchRequest, error) bool) {
		for order, err := range orders {
			first := len(j.plan.Rows)
			if err == nil {
				if err = j.plan.Add(order.Order, order.receipt); err != nil {
					err = unplanned(err)
				} else if len(j.plan.Rows) > len(held) || order.Expected != held[first] {
					err = changed
				}
			}
			if err != nil {
				yield(providers.BatchRequest{}, err)
				return
			}
			for row := first; row < len(j.plan.Rows); row++ {
				request := providers.BatchRequest{Key: strconv.Itoa(row), Request: order.Request}
				if request.Model = j.model.ID; !yield(request, nil) {
					return
				}
			}
		}
		if len(j.plan.Rows) != len(held) {
			yield(providers.BatchRequest{}, changed)
		}
	}
}

// start publishes the job before the billed request leaves, so that whatever
// becomes of that request or of this process, the batch is looked for and not sent again.
func (j *batchJob) start(ctx context.Context, file string) (err error) {
	now := j.engine.opts.Now
	attempts := time.Duration(j.Settings.Retries + 1)
	j.remote = remoteBatch{
		Label: "gemdeck-" + j.job.ID, FoundBy: now().Add(attempts*(spend.StartBatchTimeout+spend.MaxRetryDelay) + listingLag),
		Model: j.model.ID, Backend: j.model.Backend, Account: j.model.Account, Started: now(), Calls: j.money.Calls,
	}
	if !j.publish(ctx) {
		return unplanned(errors.New("the ledger is unusable"))
	}
	j.remote.Name, err = j.money.Start(ctx, file, j.remote.Label)
	if err != nil && !errors.Is(err, spend.ErrMaybeStarted) {
		return err
	}
	j.remote.FoundBy = now().Add(listingLag)
	j.publish(ctx) // without it, the label still finds the batch
	if j.Caller.Lasting != nil {
		j.Caller.Lasting(j.job.ID)
	}
	return nil
}

func (j *batchJob) publish(ctx context.Context) bool {
	resume, err := json.Marshal(j.remote)
	return err == nil && j.job.Publish(ctx, resume)
}

func (e *Engine) sweepPlans(ctx context.Context) {
	ledger, err := e.Ledger(ctx)
	if err != nil {
		return
	}
	batch.Sweep(e.opts.Home, func(id string) bool {
		job, err := ledger.Job(ctx, id)
		return err == nil && job.State == usage.JobRunning || err != nil && !errors.Is(err, usage.ErrNotFound)
	})
}

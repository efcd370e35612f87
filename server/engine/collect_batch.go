package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/server/batch"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/models"
	"github.com/gemdeck/gemdeck/server/output"
)

const (
	// batchKeptFor is how long a batch is asked for. Google does not say how long it keeps the results.
	batchKeptFor = 14 * 24 * time.Hour
	// cancelPatience is how long a cancelled job stays to learn what came of that, before it leaves it to another process.
	cancelPatience = 30 * time.Second
	// savingAtOnce keeps the disk and the encoders busy while the next result downloads.
	savingAtOnce = 4
)

// A batchEnd says why the rows that are still without a result will get none.
type batchEnd struct {
	cause       error
	maybeBilled bool
}

// resumeBatch collects the batch of a process that has gone, from the [remoteBatch] that its job published.
func (e *Engine) resumeBatch(ctx context.Context, by call.Caller, state json.RawMessage) (any, error) {
	return performPaid(ctx, e, by, imageTool, nil, func(ctx context.Context, c *paidCall) (_ *output.ImageResult, err error) {
		j := &batchJob{paidCall: c}
		if err := json.Unmarshal(state, &j.remote); err != nil {
			return nil, call.Errorf(call.APIError, "the job's record is unreadable: %v", err)
		}
		opts := models.ModelOptions{Model: j.remote.Model, Backend: string(j.remote.Backend), Economy: true}
		if err := c.pickModel(ctx, call.TaskImage, opts); err != nil {
			c.tab = nil // no new call was refused
			c.Progress(awaitingBatchCredential, j.remote.Backend)
			return nil, err
		}
		if j.money, err = c.tab.ResumeBatch(ctx, j.remote.Calls); err != nil {
			return nil, err
		}
		j.plan, err = batch.Open(e.opts.Home, c.job.ID)
		if missing := errors.Is(err, fs.ErrNotExist); missing && j.money.IsOver() {
			return nil, call.Errorf(call.APIError, "the process that ran this batch ended before it could report; any pictures are saved where they were asked for")
		} else if missing {
			err = j.replan()
		}
		if err != nil {
			return nil, j.leave("the batch's plan is unreadable (" + err.Error() + ")")
		}
		items, err := j.collect(ctx)
		if err != nil {
			return nil, err
		}
		return output.Gather(items)
	})
}

const awaitingBatchCredential = "Waiting for a gemdeck process with the %s credential that began this batch"

// replan stands in for a plan that someone deleted: the pictures were paid for, so they go to the outputs folder as they come.
func (j *batchJob) replan() (err error) {
	if j.plan, err = batch.Create(j.engine.opts.Home, j.job.ID); err != nil {
		return err
	}
	to, err := j.out.PlanPictures(output.Options{}, "", "", 1)
	to.Count = j.remote.Calls.Len()
	for i := range to.Count {
		row := batch.Row{Variation: i}
		row.Finish.To = to
		j.plan.Rows = append(j.plan.Rows, row)
	}
	j.Warn("the batch's plan was deleted, so its pictures are in the outputs folder, as the model made them")
	return cmp.Or(err, j.plan.Commit())
}

// collect waits for the batch, and settles and saves each result. Every step can be repeated,
// so a process may die at any point. When ctx ends, the job is left to another.
func (j *batchJob) collect(ctx context.Context) ([]output.Item, error) {
	end, err := j.await(ctx)
	if err != nil && ctx.Err() != nil && j.job.CancelRequested(context.WithoutCancel(ctx)) {
		staying, stop := context.WithTimeout(context.WithoutCancel(ctx), cancelPatience)
		defer stop()
		end, err = j.await(staying)
	}
	if err == nil {
		err = j.money.End(ctx, end.maybeBilled, end.cause)
	}
	if err != nil {
		return nil, j.leave(err.Error())
	}
	defer j.plan.Remove()
	if j.plan.Finished() > 0 {
		j.Warn("Google stores a batch's requests and pictures for a time, which it does not for other calls")
	}
	return j.plan.Items(end.cause), nil
}

func (j *batchJob) leave(why string) error {
	j.job.Leave()
	return call.Errorf(call.APIError, "%s. The batch carries on, and its money stays held: `gemdeck jobs wait %s` or any gemdeck server will collect it", why, j.job.ID)
}

// await follows the batch until nothing more can come of it. It fails only if this process cannot go on.
func (j *batchJob) await(ctx context.Context) (batchEnd, error) {
	var failures int
	var denied time.Time // since when the service has said that it lacks the batch, or some of its results
	var cancelSent bool
	for {
		if !cancelSent && j.remote.Name != "" && j.job.CancelRequested(ctx) {
			asking, stop := context.WithTimeout(ctx, call.FreeRequestTimeout)
			cancelSent = j.money.Follower().CancelBatch(asking, j.remote.Name) == nil
			stop()
		}
		end, err := j.ask(ctx)
		now := j.engine.opts.Now()
		if end == nil {
			denied = time.Time{}
		} else if denied.IsZero() {
			denied = now
		}
		age, ownAccount := now.Sub(j.remote.Started), j.remote.Account == j.model.Account
		delay := min(max(age/10, 100*time.Millisecond), time.Minute)
		switch {
		case end != nil && !end.maybeBilled && (ownAccount || j.remote.Name != ""):
			return *end, nil
		case ctx.Err() != nil:
			return batchEnd{}, errors.New("the pictures are not ready")
		case age > batchKeptFor:
			return batchEnd{call.Errorf(call.APIError, "the batch could not be collected in two weeks, so this request counts at its estimate"), true}, nil
		case !ownAccount && (end != nil || err != nil), err != nil && call.AsError(err).Code == call.InvalidAPIKey:
			j.Progress(awaitingBatchCredential, j.remote.Backend)
			return batchEnd{}, errors.New("this credential does not reach the batch, so sign in again")
		case end != nil && now.Sub(denied) > listingLag: // what was only just made may not be found at first
			return *end, nil
		case end != nil, err != nil: // a download that keeps failing may be gigabytes each time
			failures++
			delay = min(100*time.Millisecond<<min(failures, 16), 30*time.Minute)
			j.Progress("Cannot collect all of the batch; still trying")
		}
		j.pause(ctx, delay, cancelSent)
	}
}

// pause sleeps, but wakes for a cancellation that the service has yet to hear of.
func (j *batchJob) pause(ctx context.Context, delay time.Duration, cancelSent bool) {
	for ; delay > 0; delay -= time.Second {
		if call.Sleep(ctx, min(delay, time.Second)) != nil || !cancelSent && j.job.CancelRequested(ctx) {
			return
		}
	}
}

// ask takes the batch as far as it can go now. It returns an end once the service says that there is no more to come.
func (j *batchJob) ask(ctx context.Context) (_ *batchEnd, err error) {
	service := j.money.Follower()
	asking, stop := context.WithTimeout(ctx, call.QuickTimeout)
	defer stop()
	if j.remote.Name == "" {
		j.Progress("Looking for the batch, since its start was not confirmed")
		overdue := j.engine.opts.Now().After(j.remote.FoundBy)
		switch j.remote.Name, err = service.FindBatch(asking, j.remote.Label); {
		case err == nil && j.remote.Name == "" && overdue:
			return &batchEnd{cause: call.Errorf(call.APIError, "the batch never reached Google, so nothing was billed; repeat the call")}, nil
		case j.remote.Name == "":
			return nil, err
		}
		j.publish(ctx)
	}
	status, err := service.PollBatch(asking, j.remote.Name)
	if err != nil {
		return nil, err
	}
	if status.State == providers.BatchRunning {
		j.Progress("Waiting for Google's batch, which can take a day; it is collected even if this process stops")
		return nil, nil
	}
	if status.Results != "" && j.plan.Finished() < len(j.plan.Rows) {
		err = j.readResults(ctx, status.Results)
		if failure, ok := errors.AsType[*providers.Error](err); ok && (failure.Kind == providers.FileGone || failure.Kind == providers.ModelUnavailable) {
			status.State, err = providers.BatchGone, nil
		}
	}
	if j.plan.Finished() == len(j.plan.Rows) {
		return &batchEnd{}, nil
	}
	if err != nil {
		return nil, err
	}
	return endOf(status), nil
}

func endOf(status providers.BatchStatus) *batchEnd {
	switch status.State {
	case providers.BatchCancelled:
		return &batchEnd{cause: call.Errorf(call.Cancelled, "the batch was cancelled before this request, which is not charged")}
	case providers.BatchExpired:
		return &batchEnd{cause: call.Errorf(call.APIError, "Google did not get to this request in two days, and it is not charged; repeat the call, or leave economy out")}
	case providers.BatchFailed:
		return &batchEnd{cause: call.Errorf(call.APIError, "the batch failed (%s), and this request is not charged; repeat the call", cmp.Or(status.Problem, "no reason was given"))}
	}
	return &batchEnd{call.Errorf(call.APIError, "Google no longer has this request's result, so it counts at its estimate"), true}
}

// readResults streams the results to disk, and finishes each row that is not finished yet.
func (j *batchJob) readResults(ctx context.Context, results string) error {
	var saving errgroup.Group
	saving.SetLimit(savingAtOnce)
	defer saving.Wait() //nolint:errcheck // each row records its own failure

	// A download has no deadline, since it may be gigabytes, but each result has.
	ctx, stalled := context.WithCancel(ctx)
	defer stalled()
	watchdog := time.AfterFunc(call.SlowTimeout, stalled)
	defer watchdog.Stop()

	got, taken := &answer{}, map[int]bool{}
	defer func() { got.discard() }()
	return j.money.Follower().ReadBatch(ctx, results, func() providers.Sink { return got.freshSink(j.out) }, func(result providers.BatchResult) error {
		watchdog.Reset(call.SlowTimeout)
		row, err := strconv.Atoi(result.Key)
		if err != nil || row < 0 || row >= len(j.plan.Rows) || taken[row] || j.plan.IsFinished(row) {
			return ctx.Err()
		}
		own := got
		got, own.Reply, taken[row] = &answer{}, result.Reply, true
		saving.Go(func() error {
			defer own.discard()
			j.plan.Record(row, j.finishRow(context.WithoutCancel(ctx), row, result, own))
			j.Progress("%d of %d finished", j.plan.Finished(), len(j.plan.Rows))
			return nil
		})
		return ctx.Err()
	})
}

func (j *batchJob) finishRow(ctx context.Context, i int, result providers.BatchResult, got *answer) output.Item {
	id, repeated := j.money.Settle(ctx, i, result)
	if result.Err != nil {
		return output.Item{Err: result.Err}
	}
	row, maker := j.plan.Rows[i], j.maker()
	finish, done, err := j.plan.Finish(row)
	defer done()
	if err != nil {
		finish = row.Finish
		finish.To.Stem += "-unmasked"
		j.Warn("the batch's copy of an input is unreadable (%v), so its picture is saved without it, beside the name asked for", err)
	} else if row.Original != "" {
		edit, endTurn, err := maker.Out.Editing(ctx, row.Destination(), row.Destination())
		if err == nil {
			defer endTurn()
		}
		if err == nil && !row.OriginalChanged() {
			maker.Out = edit
		} else {
			finish.To.Stem += "-edited"
			j.Warn("%s changed while the batch waited, so its edit is saved beside it", row.Destination())
		}
	}
	finish.To.Overwrite = finish.To.Overwrite || repeated // a process died between saving it and saying so
	return row.Receipt.Around(j.Call, row.Destination(), func() output.Item {
		return savePictures(ctx, maker, finish, row.Variation, &output.Payer{Call: id, Model: j.model.ID}, got)
	})
}

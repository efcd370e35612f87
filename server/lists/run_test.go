package lists_test

import (
	"context"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gemdeck/gemdeck/providers/simulator"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/engine/enginetest"
	"github.com/gemdeck/gemdeck/server/lists"
	"github.com/gemdeck/gemdeck/usage"
)

// drawLater runs the list in another process, and returns when that says something.
func (r rig) drawLater(ctx context.Context, saying string, more ...args) func() (*lists.Result, error) {
	var said atomic.Bool
	by := call.Caller{Progress: func(doing string) { said.CompareAndSwap(false, strings.Contains(doing, saying)) }}
	e := r.Neighbour()
	wait := enginetest.Later(func() (*lists.Result, error) { return r.callOn(ctx, e, by, "generate_image", listArgs(more...)) })
	r.Await(saying, said.Load)
	return wait
}

func (r rig) onlyJob() (job usage.Job) {
	ledger, err := r.Ledger(r.T.Context())
	r.Check(err)
	jobs, err := ledger.Jobs(r.T.Context())
	if r.Check(err); len(jobs) != 1 {
		r.T.Fatalf("the jobs are %+v", jobs)
	}
	return jobs[0]
}

func TestTheWholeEstimateMustFitAndIsApprovedOnce(t *testing.T) {
	r := newRig(t)
	r.writeRows(6)
	one := r.EstimateOf(enginetest.ImageAt(""))
	r.SetLimits(usage.Limit{Period: usage.Day, Amount: 5 * one})
	dry := r.want(counts{3: 6})(r.draw(args{"dry_run": true}))
	if whole := *dry.Estimate; whole < 5*one || whole > 7*one || dry.Refusal == nil {
		t.Errorf("one is %v, and six are %+v", one, dry.Bill)
	}
	r.WantError(enginetest.ErrorOf(r.draw()), call.BudgetExceeded, dry.Estimate.String())

	r.Limit(10)
	r.Set(func(s *call.Settings) { s.AskAbove = new(one / 2) })
	wait := r.drawLater(t.Context(), "Waiting for approval")
	r.Await("the question", func() bool { return r.onlyJob().AwaitsApproval() })
	if r.WantRequests(0); *r.onlyJob().Estimate != *dry.Estimate {
		t.Errorf("asked about %+v", r.onlyJob())
	}
	r.Check(r.Decide(t.Context(), r.onlyJob().ID, true))
	r.want(counts{6})(wait())
}

func TestABusyServiceUsesUpNoRetries(t *testing.T) {
	t.Parallel()
	for name, options := range map[string]simulator.Options{
		"at once":  {Latency: 20 * time.Millisecond, Limits: simulator.Limits{AtOnce: 3}},
		"a window": {Limits: simulator.Limits{PerWindow: 5, Window: 100 * time.Millisecond}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			options.SmallPictures = true
			r := rig{enginetest.NewWith(t, options)}
			r.Set(func(s *call.Settings) { s.Retries = 0 })
			r.API.Script(func(c simulator.Call) (b simulator.Behaviour) {
				if c.Number == 1 {
					b.Fault = simulator.Overloaded
				}
				return b
			})
			r.writeRows(20)
			r.want(counts{20})(r.draw())
			r.wantEachPaidOnce(20)
		})
	}
}

func TestOneRowsFailureLeavesTheOthers(t *testing.T) {
	r := newRig(t)
	r.writeRows(30)
	r.API.Script(func(c simulator.Call) (b simulator.Behaviour) {
		if c.Prompt != "secret item 1" {
			b.Fault = simulator.AnswerBlocked
		}
		return b
	})
	result := r.want(counts{1, 0, 29})(r.draw())
	first, size := result.Failed[0], len(call.OutcomeOf(result, nil).JSON)
	if first.Index != 3 || first.Source != "item-2" || first.Error.Code != call.ContentBlocked || size > 4000 {
		t.Errorf("the first failure is %+v, in %d bytes", first, size)
	}
	r.API.Script(nil)
	r.want(counts{29, 1})(r.draw())
	r.WantHoldsCovered()
}

func TestARunStopsOnWhatEveryRowWouldMeet(t *testing.T) {
	t.Parallel()
	const rows = 150
	for fault, code := range map[simulator.Fault]call.Code{simulator.BadKey: call.InvalidAPIKey, simulator.DailyQuota: call.QuotaExceeded, simulator.Dropped: call.APIError} {
		t.Run(string(fault), func(t *testing.T) {
			r := newRig(t)
			r.writeRows(1)
			r.want(counts{1})(r.draw())
			r.writeRows(rows)
			r.API.Always(simulator.Behaviour{Fault: fault})
			result, err := r.draw()
			if r.Check(err); result.Stopped == nil || result.Stopped.Code != code || result.Remaining < rows/4 {
				t.Errorf("got %s", call.OutcomeOf(result, nil).JSON)
			}
			r.Spent() // nothing stays held
			r.WantError(enginetest.ErrorOf(r.draw(args{"output_dir": "other"})), code)
		})
	}
}

func TestACancelledRunSavesWhatWasSentAndGoesOnLater(t *testing.T) {
	r := newRig(t)
	const rows = lists.MaxAtOnce + 6
	r.writeRows(rows)
	release := r.Stall()
	ctx, cancel := context.WithCancel(t.Context())
	wait := r.drawLater(ctx, "finished")
	r.Await("a full house", func() bool { return len(r.API.Calls()) == lists.MaxAtOnce })
	r.onlyJob() // which a dashboard can cancel
	cancel()
	release()
	if result := r.want(counts{lists.MaxAtOnce, 0, 0, 6})(wait()); result.Stopped.Code != call.Cancelled {
		t.Errorf("stopped by %v", result.Stopped)
	}
	r.want(counts{6, lists.MaxAtOnce})(r.draw())
	r.wantEachPaidOnce(rows)
}

func TestTwoRunsAtOncePayNoRowTwice(t *testing.T) {
	r := newRig(t)
	r.writeRows(5)
	release := r.Stall()
	first := r.drawLater(t.Context(), "0 of 5 finished")
	second := r.drawLater(t.Context(), "Waiting for another list", args{"output_dir": r.Path("out") + "/"})
	release()
	r.want(counts{5})(first())
	r.want(counts{0, 5})(second())
	r.wantEachPaidOnce(5)
}

func TestAnEconomyListIsOneBatchAtHalfThePrice(t *testing.T) {
	r := newRig(t)
	r.writeRows(2)
	full := r.want(counts{2})(r.draw())
	r.writeRows(4)
	half := r.want(counts{2, 2})(r.draw(args{"economy": true}))
	if len(r.API.Batches()) != 1 || *half.Cost != *full.Cost/2 || half.Bill.Saved != *half.Cost {
		t.Errorf("%+v, and at the full price %+v", half.Bill, full.Bill)
	}
	r.want(counts{0, 4})(r.draw())
	r.wantEachPaidOnce(4)
}

func TestARunWaitsForTheBatchThatAnotherLeft(t *testing.T) {
	r := newRig(t)
	r.writeRows(3)
	ready := make(chan struct{})
	r.API.ProcessBatches(simulator.Batching{Until: ready})
	ctx, leave := context.WithCancel(t.Context())
	first := r.drawLater(ctx, "Waiting for Google", args{"economy": true})
	leave()
	r.WantError(enginetest.ErrorOf(first()), call.APIError, "carries on")
	r.wantNotInHome("secret")
	r.WantWarning(r.want(counts{3: 3})(r.draw(args{"dry_run": true})).Report, "economy batch")

	second := r.drawLater(t.Context(), "an economy batch for the same folder")
	close(ready)
	r.want(counts{0, 3})(second())
	r.wantEachPaidOnce(3)
}

func TestARescuedPictureIsFinishedAtNoCost(t *testing.T) {
	r := newRig(t)
	r.writeRows(1)
	release, asReturned := r.Stall(), args{"output_path": "*.jpg"}
	wait := r.drawLater(t.Context(), "finished", asReturned)
	r.AwaitRequest()
	r.write("out", "a file where the folder should be")
	release()
	r.WantError(enginetest.ErrorOf(wait()), call.FileWriteError, "The paid result is saved at")

	r.Check(os.Remove(r.Path("out")))
	if result := r.want(counts{0, 1})(r.draw(asReturned)); result.Images[0].Path != r.Path("out/item-1.jpg") {
		t.Errorf("saved %+v", result.Images)
	}
	r.WantRequests(1)
	r.Check(os.Remove(r.Path("out/item-1.jpg")))
	r.want(counts{1})(r.draw(asReturned))
}

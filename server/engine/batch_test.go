package engine_test

import (
	"bytes"
	"context"
	"image"
	"image/color"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gemdeck/gemdeck/imaging"
	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/providers/simulator"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/engine"
	"github.com/gemdeck/gemdeck/server/engine/enginetest"
	"github.com/gemdeck/gemdeck/server/imagegen"
	"github.com/gemdeck/gemdeck/server/jobs"
	"github.com/gemdeck/gemdeck/usage"
)

func economyImage(path string, count int) imagegen.Request {
	req := enginetest.ImageAt(path)
	req.Economy, req.Count = true, count
	return req
}

// leaveBatch starts a batch whose caller then goes away. It stays unfinished until finish is called.
func leaveBatch(r *enginetest.Rig, req imagegen.Request, batching simulator.Batching) (jobID string, finish func()) {
	gate := make(chan struct{})
	batching.Until = gate
	r.API.ProcessBatches(batching)
	ctx, cancel := context.WithCancel(r.T.Context())
	defer cancel()
	first := r.Neighbour()
	wait := enginetest.Later(func() (any, error) { return first.GenerateImage(ctx, call.Caller{}, req) })
	r.Await("the batch to be queued", func() bool {
		rows := r.Rows()
		return len(rows) > 0 && rows[0].State == usage.Queued && (len(r.API.Batches()) > 0 || batching.StartFault == simulator.Overloaded)
	})
	cancel()
	_, err := wait()
	jobID = r.Rows()[0].Group
	r.WantError(err, call.APIError, "stays held", "gemdeck jobs wait "+jobID)
	r.Check(first.Close())
	return jobID, sync.OnceFunc(func() { close(gate) })
}

func collectBatch(r *enginetest.Rig, req jobs.GetRequest) engine.JobResult {
	outcome, err := r.Neighbour().GetJob(r.T.Context(), req)
	r.Check(err)
	result, err := engine.JobResultOf(outcome)
	r.Check(err)
	if result.Status == string(usage.JobRunning) {
		r.T.Fatalf("%s", outcome.JSON)
	}
	return result
}

// hurryClock makes later engines' clocks run so many minutes ahead.
func hurryClock(r *enginetest.Rig, minutes func() int) {
	r.Options.Now = func() time.Time { return time.Now().Add(time.Duration(minutes()) * time.Minute) }
}

func wantLedgerEqualsBill(r *enginetest.Rig) {
	r.T.Helper()
	var total usage.Money
	for _, row := range r.Rows() {
		if total += *row.Cost; row.State.Open() {
			r.T.Errorf("call %d is still %s", row.ID, row.State)
		}
	}
	if int64(total) != r.API.Bill() || len(r.API.Batches()) > 1 {
		r.T.Errorf("the ledger says %d, and %d batches were billed %d", total, len(r.API.Batches()), r.API.Bill())
	}
}

func TestABatchIsHalfPriceAndChargesOnlyTheRowsAnswered(t *testing.T) {
	t.Parallel()
	r := enginetest.New(t)
	r.API.Script(func(c simulator.Call) simulator.Behaviour {
		return simulator.Behaviour{Fault: map[int]simulator.Fault{2: simulator.Internal}[c.Number]}
	})
	r.API.ProcessBatches(simulator.Batching{
		PollFaults:     []simulator.Fault{simulator.ProxyNotFound},
		DownloadFaults: []simulator.Fault{simulator.CutUnmarked, simulator.ProxyPage},
	})
	req := economyImage("fox.webp", 4)
	req.Width, req.Height, req.Transparent = 60, 40, true
	result := r.MustDraw(req)
	if len(result.Images) != 3 || len(result.Failed) != 1 || result.Failed[0].Index != 2 || *result.Images[0].TransparentPercent == 0 {
		t.Fatalf("%+v", result)
	}
	for _, name := range []string{"fox-1.webp", "fox-3.webp", "fox-4.webp"} {
		r.WantPicture(name, imaging.WebP, 60, 40)
	}
	if wantLedgerEqualsBill(r); int64(*result.Cost) != r.API.Bill() || result.Saved != *result.Cost || result.Images[0].Replaced != "" {
		t.Errorf("it cost %v and saved %v: %+v", result.Cost, result.Saved, result.Images)
	}
	if plans, _ := os.ReadDir(filepath.Join(r.Options.Home, "batches")); len(plans) > 0 {
		t.Errorf("%v was left behind", plans)
	}
}

func TestABatchOutlivesItsProcessAndItsInputs(t *testing.T) {
	t.Parallel()
	r := enginetest.New(t)
	r.Limit(1)
	r.WritePicture("photo.png", enginetest.BoxOn(64, 64, enginetest.Red(), image.Rectangle{}, color.Black))
	r.WritePicture("mask.png", enginetest.BoxOn(64, 64, color.Black, image.Rect(32, 32, 64, 64), color.White))
	req := economyImage("edit.png", 2)
	req.Prompt, req.InputImages, req.Mask = "a secret wish", []string{"photo.png"}, "mask.png"
	id, finish := leaveBatch(r, req, simulator.Batching{})
	r.Check(os.Remove(r.Path("photo.png")))
	r.Check(filepath.WalkDir(r.Options.Home, func(path string, _ fs.DirEntry, err error) error {
		if content, _ := os.ReadFile(path); bytes.Contains(content, []byte("secret wish")) {
			t.Errorf("the prompt is in %s", path)
		}
		return err
	}))

	hurryClock(r, func() int { return 10 * 60 })
	ledger, err := r.Neighbour().Ledger(t.Context())
	r.Check(err)
	if row, err := ledger.Call(t.Context(), 1); row.State != usage.Queued {
		t.Fatalf("ten hours on, the call is %s (%v)", row.State, err)
	}
	finish()
	if result := collectBatch(r, jobs.GetRequest{JobID: id}); len(result.Images) != 2 || int64(*result.Cost) != r.API.Bill() {
		t.Fatalf("%+v", result)
	}
	r.WantPicture("edit-2.png", imaging.PNG, 64, 64)
	r.WantPixel("edit-2.png", 5, 5, enginetest.Red())
	wantLedgerEqualsBill(r)
}

func TestABatchOfUnknownOutcomeIsLookedForAndNeverSentAgain(t *testing.T) {
	t.Parallel()
	for _, fault := range []simulator.Fault{simulator.Dropped, simulator.Cut, simulator.DeadlineExceeded} {
		r := enginetest.New(t)
		r.API.ProcessBatches(simulator.Batching{StartFault: fault})
		if result := r.MustDraw(economyImage("fox.png", 2)); len(result.Images) != 2 {
			t.Errorf("%s: %+v", fault, result)
		}
		wantLedgerEqualsBill(r)
	}
}

func TestABatchThatNeverArrivedIsNotCharged(t *testing.T) {
	t.Parallel()
	r := enginetest.New(t)
	id, _ := leaveBatch(r, economyImage("fox.png", 2), simulator.Batching{StartFault: simulator.Overloaded})
	hurryClock(r, func() int { return 30 })
	if result := collectBatch(r, jobs.GetRequest{JobID: id}); result.Error == nil || !strings.Contains(result.Error.Message, "never reached Google") {
		t.Errorf("%+v", result)
	}
	r.WantStates(usage.Released, usage.Released)
}

func TestABatchThatYieldsNothingIsNotCharged(t *testing.T) {
	t.Parallel()
	for phrase, batching := range map[string]simulator.Batching{
		"in two days":       {End: simulator.Expired},
		"batch failed":      {End: simulator.BatchFailed},
		"Enable billing":    {StartFault: simulator.BillingOff},
		"Too many requests": {StartFault: simulator.RateLimited},
	} {
		r := enginetest.New(t)
		r.API.ProcessBatches(batching)
		if _, err := r.Draw(economyImage("fox.png", 2)); err == nil || !strings.Contains(err.Error(), phrase) {
			t.Errorf("got %v, want %q", err, phrase)
		}
		r.WantStates(usage.Released, usage.Released)
	}
}

func TestACancelledBatchKeepsWhatWasDone(t *testing.T) {
	t.Parallel()
	r := enginetest.New(t)
	id, _ := leaveBatch(r, economyImage("fox.png", 3), simulator.Batching{DoneWhenCancelled: 1})
	result := collectBatch(r, jobs.GetRequest{JobID: id, Cancel: true})
	if len(result.Images) != 1 || len(result.Failed) != 2 || result.Failed[0].Error.Code != call.Cancelled {
		t.Errorf("%+v", result)
	}
	wantLedgerEqualsBill(r)
}

func TestResultsThatAreGoneCountAtTheirEstimates(t *testing.T) {
	t.Parallel()
	r := enginetest.New(t)
	gone := []simulator.Fault{simulator.FileGone, simulator.FileGone, simulator.FileGone, simulator.FileGone, simulator.FileGone}
	id, finish := leaveBatch(r, economyImage("fox.png", 1), simulator.Batching{DownloadFaults: gone})
	finish()
	hurryClock(r, func() int { return r.API.Batches()[0].Downloads })
	if result := collectBatch(r, jobs.GetRequest{JobID: id}); result.Error == nil || r.API.Batches()[0].Downloads < 3 {
		t.Errorf("after %d downloads: %+v", r.API.Batches()[0].Downloads, result)
	}
	r.WantStates(usage.Unknown)
}

func TestABatchWaitsForTheCredentialThatReachesIt(t *testing.T) {
	t.Parallel()
	r := enginetest.New(t)
	id, finish := leaveBatch(r, economyImage("fox.png", 1), simulator.Batching{})
	finish()
	r.SignIn(call.Credential{Backend: providers.Gemini, Key: "another-projects-key"})
	r.Await("the job to say what it needs", func() bool {
		list, err := r.ListJobs(t.Context())
		return err == nil && strings.Contains(list.Jobs[0].Progress, "gemini credential")
	})
	r.WantStates(usage.Queued)
	r.SignIn(call.Credential{Backend: providers.Gemini, Key: simulator.Key})
	if result := collectBatch(r, jobs.GetRequest{JobID: id}); len(result.Images) != 1 {
		t.Errorf("%+v", result)
	}
	wantLedgerEqualsBill(r)
}

func TestManyProcessesCollectABatchOnce(t *testing.T) {
	t.Parallel()
	r := enginetest.New(t)
	id, finish := leaveBatch(r, economyImage("fox.png", 3), simulator.Batching{})
	finish()
	var collectors sync.WaitGroup
	var pictures atomic.Int32
	for range 3 {
		collectors.Go(func() { pictures.Add(int32(len(collectBatch(r, jobs.GetRequest{JobID: id}).Images))) })
	}
	if collectors.Wait(); pictures.Load() != 9 || r.API.Batches()[0].Downloads != 1 {
		t.Errorf("%d pictures were reported, after %d downloads", pictures.Load(), r.API.Batches()[0].Downloads)
	}
	wantLedgerEqualsBill(r)
}

func TestAnEditInPlaceNeverReplacesLaterWork(t *testing.T) {
	t.Parallel()
	for changed, saved := range map[bool]string{false: "photo.png", true: "photo-edited.png"} {
		r := enginetest.New(t)
		r.WritePicture("photo.png", enginetest.Gradient(96, 64))
		req := economyImage("photo.png", 1)
		req.InputImages = []string{"photo.png"}
		id, finish := leaveBatch(r, req, simulator.Batching{})
		if changed {
			r.WritePicture("photo.png", enginetest.Gradient(10, 10))
		}
		finish()
		if result := collectBatch(r, jobs.GetRequest{JobID: id}); len(result.Images) != 1 || result.Images[0].Path != r.Path(saved) {
			t.Fatalf("%+v", result)
		}
		r.WantPicture(saved, imaging.PNG, 96, 64)
	}
}

func TestPicturesAreSavedEvenIfThePlanWasDeleted(t *testing.T) {
	t.Parallel()
	r := enginetest.New(t)
	id, finish := leaveBatch(r, economyImage("fox.png", 2), simulator.Batching{})
	r.Check(os.RemoveAll(filepath.Join(r.Options.Home, "batches")))
	finish()
	if result := collectBatch(r, jobs.GetRequest{JobID: id}); len(result.Images) != 2 || filepath.Dir(result.Images[0].Path) != r.Settings().OutputDir {
		t.Errorf("%+v", result)
	}
	wantLedgerEqualsBill(r)
}

func TestARetryCollectsAnUnloggedBatchThatItsServerKeepsFollowing(t *testing.T) {
	t.Parallel()
	r := enginetest.New(t)
	r.Set(func(s *call.Settings) { s.NoUsageLog = true })
	gate := make(chan struct{})
	r.API.ProcessBatches(simulator.Batching{Until: gate})
	draw := jobs.Operation{Tool: "generate_image", Do: func(ctx context.Context, by call.Caller) (any, error) {
		return r.GenerateImage(ctx, by, economyImage("", 1))
	}}
	ctx, timeOut := context.WithCancel(t.Context())
	wait := enginetest.Later(func() (call.Outcome, error) { return r.Run(ctx, call.Caller{}, draw), nil })
	r.Await("the batch", func() bool { return len(r.API.Batches()) > 0 })
	timeOut()
	r.Check(enginetest.ErrorOf(wait()))
	close(gate)
	other := r.Neighbour()
	r.Await("the batch to end", func() bool {
		list, err := other.ListJobs(t.Context()) // which would take over a job that was left
		return err == nil && list.Jobs[0].Status == string(usage.JobDone)
	})
	if again := r.Run(t.Context(), call.Caller{}, draw); !bytes.Contains(again.JSON, []byte(`"reused":true`)) {
		t.Errorf("the retry gave %s", again.JSON)
	}
	wantLedgerEqualsBill(r)
}

func TestAnUnloggedBatchStaysSoInTheProcessThatFinishesIt(t *testing.T) {
	t.Parallel()
	r := enginetest.New(t)
	r.Set(func(s *call.Settings) { s.NoUsageLog = true })
	gate := make(chan struct{})
	r.API.ProcessBatches(simulator.Batching{Until: gate})
	ctx, leave := context.WithCancel(t.Context())
	wait := enginetest.Later(func() (any, error) { return r.GenerateImage(ctx, call.Caller{}, economyImage("secret-name.png", 1)) })
	r.Await("the batch", func() bool { return len(r.API.Batches()) > 0 })
	leave()
	r.WantError(enginetest.ErrorOf(wait()), call.APIError, "stays held")
	r.Set(func(s *call.Settings) { s.NoUsageLog = false })
	close(gate)
	other := r.Neighbour()
	r.Await("the batch to end", func() bool {
		list, err := other.ListJobs(t.Context())
		return err == nil && list.Jobs[0].Status == string(usage.JobDone)
	})
	for _, name := range []string{"gemdeck.db", "gemdeck.db-wal"} {
		if content, _ := os.ReadFile(filepath.Join(r.Options.Home, name)); bytes.Contains(content, []byte("secret-name")) {
			t.Errorf("the path is in %s", name)
		}
	}
}

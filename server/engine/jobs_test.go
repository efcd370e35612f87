package engine

import (
	"context"
	"encoding/json"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gemdeck/gemdeck/imaging"
	"github.com/gemdeck/gemdeck/usage"
)

// jobOutcomeFields is what tests read of a call's or a job's outcome.
type jobOutcomeFields struct {
	JobStatus
	Images []File
	Error  *Error
}

func (r *rig) fieldsOf(outcome Outcome, err error) (fields jobOutcomeFields) {
	r.t.Helper()
	r.check(err)
	r.check(json.Unmarshal(outcome.JSON, &fields))
	return fields
}

// handOff starts drawing for a caller with no patience, and returns the job's id.
func (r *rig) handOff(ctx context.Context, req GenerateImageRequest) string {
	r.t.Helper()
	got := r.fieldsOf(r.Run(ctx, Caller{Client: "tester"}, Operation{
		Tool: "generate_image", Impatient: true,
		Do: func(ctx context.Context, by Caller) (any, error) { return r.GenerateImage(ctx, by, req) },
	}), nil)
	if got.Status != "running" || got.JobID == "" {
		r.t.Fatalf("the call ended with %+v", got)
	}
	return got.JobID
}

func TestASlowCallBecomesAJobThatAnyProcessCanCollect(t *testing.T) {
	r := newRig(t)
	release := r.stall()
	ctx, forget := context.WithCancel(t.Context())
	id := r.handOff(ctx, imageAt("a.png"))
	forget() // the request that started it is over

	other := r.neighbour()
	list, err := other.ListJobs(t.Context())
	r.check(err)
	if len(list.Jobs) != 1 || list.Jobs[0].JobID != id || list.Jobs[0].Client != "tester" {
		t.Errorf("listed %+v", list.Jobs)
	}
	if got := r.fieldsOf(other.GetJob(t.Context(), GetJobRequest{JobID: id, WaitSeconds: new(0.0)})); got.Status != "running" {
		t.Errorf("a look gave %+v", got)
	}

	release()
	got := r.fieldsOf(other.GetJob(t.Context(), GetJobRequest{JobID: id}))
	if got.Status != "done" || len(got.Images) != 1 {
		t.Fatalf("the job ended with %+v", got)
	}
	r.wantPicture(got.Images[0].Path, imaging.PNG, 128, 128)

	_, err = other.GetJob(t.Context(), GetJobRequest{JobID: "nonesuch"})
	r.wantError(err, InvalidInput, "nonesuch")
}

func TestCancellingAJobStopsOnlyWhatIsUnsent(t *testing.T) {
	r := newRig(t)
	r.limit(0.09) // room for one hold at a time
	release := r.stall()
	sent := r.handOff(t.Context(), imageAt("sent.png"))
	r.awaitRequest()
	waiting := r.handOff(t.Context(), imageAt("waiting.png"))

	other := r.neighbour()
	if got := r.fieldsOf(other.GetJob(t.Context(), GetJobRequest{JobID: waiting, Cancel: true})); got.Status != "cancelled" {
		t.Errorf("the waiting job ended with %+v", got)
	}
	r.fieldsOf(other.GetJob(t.Context(), GetJobRequest{JobID: sent, Cancel: true, WaitSeconds: new(0.5)}))
	release()
	if got := r.fieldsOf(other.GetJob(t.Context(), GetJobRequest{JobID: sent})); len(got.Images) != 1 {
		t.Errorf("the sent job ended with %+v", got)
	}
	r.wantRequests(1)
}

func TestAQuickCallStoresNoJob(t *testing.T) {
	r := newRig(t)
	outcome := r.Run(t.Context(), Caller{}, Operation{Tool: "generate_text", Do: func(ctx context.Context, by Caller) (any, error) {
		return r.GenerateText(ctx, by, GenerateTextRequest{Prompt: "hello"})
	}})
	if list, err := r.ListJobs(t.Context()); outcome.Failed || err != nil || len(list.Jobs) > 0 {
		t.Errorf("got %s, and listed %+v, %v", outcome.JSON, list, err)
	}
}

func TestClosingWaitsForWhatWasSent(t *testing.T) {
	r := newRig(t)
	release := r.stall()
	r.handOff(t.Context(), imageAt("a.png"))
	r.awaitRequest()
	time.AfterFunc(100*time.Millisecond, release)
	r.check(r.Close())

	r.wantPicture("a.png", imaging.PNG, 128, 128)
	r.Engine = r.neighbour()
	r.wantStates(usage.Settled)
}

func TestIdenticalCallsForOnePathRunOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e := New(Options{Home: t.TempDir(), Config: &rigConfig{}})
		defer e.Close()
		started, gate := make(chan string, 10), make(chan struct{})
		for _, req := range []GenerateImageRequest{imageAt("a.png"), imageAt("a.png"), imageAt("b.png"), imageAt(""), imageAt("")} {
			go performOnce(t.Context(), e, Caller{}, "generate_image", req.OutputPath, req, func(ctx context.Context, _ *call) (*ImageResult, error) { //nolint:errcheck // only the starts are counted
				started <- req.OutputPath
				<-gate
				return &ImageResult{}, ctx.Err()
			})
		}
		synctest.Wait()
		close(gate)
		synctest.Wait()
		if len(started) != 4 {
			t.Errorf("%d of five calls ran, want all but the repeat of a.png", len(started))
		}
	})
}

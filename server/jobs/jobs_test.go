package jobs_test

import (
	"context"
	"encoding/json"
	"os"
	"testing"

	"github.com/gemdeck/gemdeck/imaging"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/edit"
	"github.com/gemdeck/gemdeck/server/engine"
	"github.com/gemdeck/gemdeck/server/engine/enginetest"
	"github.com/gemdeck/gemdeck/server/imagegen"
	"github.com/gemdeck/gemdeck/server/jobs"
	"github.com/gemdeck/gemdeck/server/output"
	"github.com/gemdeck/gemdeck/usage"
)

// jobOutcomeFields is what tests read of a call's or a job's outcome.
type jobOutcomeFields struct {
	jobs.Summary
	Images []output.File
	Error  *call.Error
}

func fieldsOf(r *enginetest.Rig, outcome call.Outcome) (fields jobOutcomeFields) {
	r.T.Helper()
	r.Check(json.Unmarshal(outcome.JSON, &fields))
	return fields
}

func getJob(r *enginetest.Rig, e *engine.Engine, req jobs.GetRequest) jobOutcomeFields {
	r.T.Helper()
	outcome, err := e.GetJob(r.T.Context(), req)
	r.Check(err)
	return fieldsOf(r, outcome)
}

// run draws as a server does.
func run(ctx context.Context, r *enginetest.Rig, req imagegen.Request) call.Outcome {
	return r.Run(ctx, call.Caller{Client: "tester"}, jobs.Operation{
		Tool: "generate_image",
		Do:   func(ctx context.Context, by call.Caller) (any, error) { return r.GenerateImage(ctx, by, req) },
	})
}

// handOff starts drawing for a caller that will not wait, and returns the job's id.
func handOff(ctx context.Context, r *enginetest.Rig, req imagegen.Request) string {
	r.T.Helper()
	usual := r.Settings().Wait
	r.Set(func(s *call.Settings) { s.Wait = 0 })
	defer r.Set(func(s *call.Settings) { s.Wait = usual })
	got := fieldsOf(r, run(ctx, r, req))
	if got.Status != "running" || got.JobID == "" {
		r.T.Fatalf("the call ended with %+v", got)
	}
	return got.JobID
}

func TestASlowCallBecomesAJobThatAnyProcessCanCollect(t *testing.T) {
	r := enginetest.New(t)
	release := r.Stall()
	ctx, forget := context.WithCancel(t.Context())
	id := handOff(ctx, r, enginetest.ImageAt("a.png"))
	forget() // the request that started it is over

	other := r.Neighbour()
	list, err := other.ListJobs(t.Context())
	r.Check(err)
	if len(list.Jobs) != 1 || list.Jobs[0].JobID != id || list.Jobs[0].Client != "tester" {
		t.Errorf("listed %+v", list.Jobs)
	}
	if got := getJob(r, other, jobs.GetRequest{JobID: id, WaitSeconds: new(0.0)}); got.Status != "running" {
		t.Errorf("a look gave %+v", got)
	}

	release()
	got := getJob(r, other, jobs.GetRequest{JobID: id})
	if got.Status != "done" || len(got.Images) != 1 {
		t.Fatalf("the job ended with %+v", got)
	}
	r.WantPicture(got.Images[0].Path, imaging.PNG, 128, 128)

	_, err = other.GetJob(t.Context(), jobs.GetRequest{JobID: "nonesuch"})
	r.WantError(err, call.InvalidInput, "nonesuch")
}

func TestCancellingAJobStopsOnlyWhatIsUnsent(t *testing.T) {
	r := enginetest.New(t)
	r.Limit(0.09) // room for one hold at a time
	release := r.Stall()
	sent := handOff(t.Context(), r, enginetest.ImageAt("sent.png"))
	r.AwaitRequest()
	waiting := handOff(t.Context(), r, enginetest.ImageAt("waiting.png"))

	other := r.Neighbour()
	if got := getJob(r, other, jobs.GetRequest{JobID: waiting, Cancel: true}); got.Status != "cancelled" {
		t.Errorf("the waiting job ended with %+v", got)
	}
	getJob(r, other, jobs.GetRequest{JobID: sent, Cancel: true, WaitSeconds: new(0.5)})
	release()
	if got := getJob(r, other, jobs.GetRequest{JobID: sent}); len(got.Images) != 1 {
		t.Errorf("the sent job ended with %+v", got)
	}
	r.WantRequests(1)
}

func TestAQuickCallStoresNoJob(t *testing.T) {
	r := enginetest.New(t)
	outcome := r.Run(t.Context(), call.Caller{}, jobs.Operation{Tool: "generate_text", Do: func(ctx context.Context, by call.Caller) (any, error) {
		return r.GenerateText(ctx, by, engine.GenerateTextRequest{Prompt: "hello"})
	}})
	if list, err := r.ListJobs(t.Context()); outcome.Failed || err != nil || len(list.Jobs) > 0 {
		t.Errorf("got %s, and listed %+v, %v", outcome.JSON, list, err)
	}
}

func TestClosingWaitsForWhatWasSent(t *testing.T) {
	r := enginetest.New(t)
	release := r.Stall()
	handOff(t.Context(), r, enginetest.ImageAt("a.png"))
	r.AwaitRequest()
	saved := enginetest.Later(func() (bool, error) {
		closeErr := r.Close()
		_, err := os.Stat(r.Path("a.png"))
		return err == nil, closeErr
	})
	r.Await("closing to begin", func() bool {
		_, err := r.ValidateImage(t.Context(), call.Caller{}, edit.ValidateImageRequest{Path: "none.png"})
		return err != nil && call.AsError(err).Code == call.Cancelled
	})
	release()
	if inTime, err := saved(); !inTime || err != nil {
		t.Errorf("Close returned %v, with the picture saved: %v", err, inTime)
	}

	r.WantPicture("a.png", imaging.PNG, 128, 128)
	r.Engine = r.Neighbour()
	r.WantStates(usage.Settled)
}

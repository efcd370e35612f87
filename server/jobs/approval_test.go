package jobs_test

import (
	"context"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/engine/enginetest"
	"github.com/gemdeck/gemdeck/server/jobs"
	"github.com/gemdeck/gemdeck/usage"
)

func askAbove(r *enginetest.Rig, amount usage.Money) {
	r.Set(func(s *call.Settings) { s.AskAbove = &amount })
}

func TestAnApprovalCoversOneWholeRequestOnce(t *testing.T) {
	t.Parallel()
	r := enginetest.New(t)
	req := enginetest.ImageAt("")
	req.Model = "gemini-3-pro-image" // premium, and not confirmed
	askAbove(r, r.EstimateOf(req))
	r.WantError(enginetest.ErrorOf(r.Draw(req)), call.ConfirmationRequired, "confirm_paid")

	req.Count = 2
	got := fieldsOf(r, run(t.Context(), r, req))
	if got.Status != "running" || got.WaitingFor != "approval" || *got.Estimate != r.EstimateOf(req) {
		t.Fatalf("got %+v", got)
	}
	if again := fieldsOf(r, run(t.Context(), r, req)); again.JobID != got.JobID || again.WaitingFor != "approval" {
		t.Errorf("asking again gave %+v", again)
	}
	budget, err := r.Budget(t.Context())
	if r.Check(err); budget.Held != 0 {
		t.Errorf("%v is held meanwhile", budget.Held)
	}
	if row := jobRows(r)[0]; !row.AwaitsApproval() || row.Client != "tester" || row.Model != req.Model || row.Project == "" {
		t.Errorf("the owner sees %+v", row)
	}
	r.WantRequests(0)

	owner := r.Neighbour()
	r.Check(owner.Decide(t.Context(), got.JobID, true))
	r.WantError(owner.Decide(t.Context(), got.JobID, true), call.InvalidInput, "not waiting")
	outcome, err := r.CollectJob(t.Context(), jobs.GetRequest{JobID: got.JobID})
	if r.Check(err); len(fieldsOf(r, outcome).Images) != 2 {
		t.Errorf("got %s", outcome.JSON)
	}

	req.ConfirmPaid = true
	next := fieldsOf(r, run(t.Context(), r, req))
	r.Check(owner.Decide(t.Context(), next.JobID, false))
	r.WantError(getJob(r, r.Engine, jobs.GetRequest{JobID: next.JobID}).Error, call.ConfirmationRequired, "declined")
	r.WantRequests(2)
}

func TestAnUnansweredCallEndsAfterAnHour(t *testing.T) {
	t.Parallel()
	r := enginetest.New(t)
	var later atomic.Int64
	r.Options.Now = func() time.Time { return time.Now().Add(time.Duration(later.Load())) }
	r.Engine = r.Neighbour()
	askAbove(r, 0)
	_, err := r.GenerateImage(t.Context(), call.Caller{Awaiting: func(ctx context.Context, job usage.Job) {
		later.Store(int64(usage.ApprovalTime))
		if r.Decide(ctx, job.ID, true) == nil {
			t.Error("a late approval was taken")
		}
	}}, enginetest.ImageAt(""))
	r.WantError(err, call.ConfirmationRequired, "within an hour")
	r.WantRequests(0)
}

func TestNobodyIsAskedAboutACallThatALimitRefuses(t *testing.T) {
	t.Parallel()
	r := enginetest.New(t)
	askAbove(r, 0)
	r.Limit(0.001)
	r.WantError(fieldsOf(r, run(t.Context(), r, enginetest.ImageAt(""))).Error, call.BudgetExceeded)
}

func TestAWaitingCallEndsWithItsProcess(t *testing.T) {
	t.Parallel()
	r := enginetest.New(t)
	askAbove(r, 0)
	id := fieldsOf(r, run(t.Context(), r, enginetest.ImageAt(""))).JobID
	r.Check(r.Close())
	r.WantError(r.Neighbour().Decide(t.Context(), id, true), call.InvalidInput, "not waiting")
	r.WantRequests(0)
}

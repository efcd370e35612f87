package jobs_test

import (
	"bytes"
	"context"
	"io/fs"
	"os"
	"path/filepath"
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

func TestAWaitingEditLetsOthersEditItsFile(t *testing.T) {
	t.Parallel()
	r := enginetest.New(t)
	r.MustDraw(enginetest.ImageAt("a.png"))
	askAbove(r, 0)
	req := enginetest.ImageAt("a.png")
	req.InputImages = []string{"a.png"}
	first := fieldsOf(r, run(t.Context(), r, req))
	req.Prompt = "another edit"
	second := fieldsOf(r, run(t.Context(), r, req))
	if first.WaitingFor != "approval" || second.WaitingFor != "approval" {
		t.Fatalf("got %+v and %+v", first, second)
	}
	r.Check(r.Decide(t.Context(), second.JobID, true))
	getJob(r, r.Engine, jobs.GetRequest{JobID: second.JobID})
	r.Check(r.Decide(t.Context(), first.JobID, true))
	outcome, err := r.GetJob(t.Context(), jobs.GetRequest{JobID: first.JobID})
	if r.Check(err); !bytes.Contains(outcome.JSON, []byte("changed while it was being edited")) {
		t.Errorf("got %s", outcome.JSON)
	}
}

func TestAnUnloggedQuestionHasNamesOnlyWhileItIsOpen(t *testing.T) {
	t.Parallel()
	r := enginetest.New(t)
	askAbove(r, 0)
	r.Set(func(s *call.Settings) { s.NoUsageLog = true })
	id := fieldsOf(r, run(t.Context(), r, enginetest.ImageAt(""))).JobID
	ledger, err := r.Neighbour().Ledger(t.Context())
	r.Check(err)
	waiting, err := ledger.Approvals(t.Context())
	if r.Check(err); len(waiting) != 1 || waiting[0].Client != "tester" || waiting[0].Project == "" || waiting[0].Model == "" {
		t.Fatalf("the owner sees %+v", waiting)
	}
	r.Check(r.Decide(t.Context(), id, false))
	r.WantError(getJob(r, r.Engine, jobs.GetRequest{JobID: id}).Error, call.ConfirmationRequired)
	r.Check(filepath.WalkDir(r.Options.Home, func(path string, _ fs.DirEntry, _ error) error {
		if content, _ := os.ReadFile(path); bytes.Contains(content, []byte("tester")) || bytes.Contains(content, []byte(waiting[0].Model)) {
			t.Errorf("%s has a name", path)
		}
		return nil
	}))
}

func TestAnAgentListsNoJobOfAnotherProject(t *testing.T) {
	t.Parallel()
	r := enginetest.New(t)
	askAbove(r, 0)
	id := fieldsOf(r, run(t.Context(), r, enginetest.ImageAt(""))).JobID
	for root, want := range map[string]bool{"": true, t.TempDir(): false} {
		list, err := r.FollowJob(t.Context(), call.Caller{Root: root}, jobs.GetRequest{})
		if r.Check(err); bytes.Contains(list.JSON, []byte(id)) != want {
			t.Errorf("an agent in %q is given %s", root, list.JSON)
		}
	}
}

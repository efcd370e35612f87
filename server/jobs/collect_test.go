package jobs_test

import (
	"bytes"
	"context"
	"database/sql"
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gemdeck/gemdeck/imaging"
	"github.com/gemdeck/gemdeck/providers/simulator"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/engine"
	"github.com/gemdeck/gemdeck/server/engine/enginetest"
	"github.com/gemdeck/gemdeck/server/files"
	"github.com/gemdeck/gemdeck/server/imagegen"
	"github.com/gemdeck/gemdeck/server/jobs"
	"github.com/gemdeck/gemdeck/server/output"
	"github.com/gemdeck/gemdeck/server/speech"
	"github.com/gemdeck/gemdeck/usage"
)

// giveUp makes a call whose caller goes away once its request is out. finish lets the model answer, and waits for the call.
func giveUp[Request, Result any](r *enginetest.Rig, tool func(context.Context, call.Caller, Request) (Result, error), req Request) (finish func()) {
	r.T.Helper()
	gate, before := make(chan struct{}), len(r.API.Calls())
	r.API.Always(simulator.Behaviour{Wait: gate})
	ctx, cancel := context.WithCancel(r.T.Context())
	wait := enginetest.Later(func() (Result, error) { return tool(ctx, call.Caller{}, req) })
	r.Await("the request", func() bool { return len(r.API.Calls()) > before })
	r.API.Always(simulator.Behaviour{})
	cancel()
	return func() {
		close(gate)
		r.Check(enginetest.ErrorOf(wait()))
	}
}

func drawLater(r *enginetest.Rig, e *engine.Engine, req imagegen.Request) func() (*output.ImageResult, error) {
	return enginetest.Later(func() (*output.ImageResult, error) { return e.GenerateImage(r.T.Context(), call.Caller{}, req) })
}

func wantReused(r *enginetest.Rig, report call.Report, want bool) {
	r.T.Helper()
	if report.Reused != want || want != (*report.Cost == 0) {
		r.T.Errorf("reused is %v at %v, want %v", report.Reused, report.Cost, want)
	}
}

func jobRows(r *enginetest.Rig) []usage.Job {
	r.T.Helper()
	ledger, err := r.Ledger(r.T.Context())
	r.Check(err)
	rows, err := ledger.Jobs(r.T.Context())
	r.Check(err)
	return rows
}

func awaitJob(r *enginetest.Rig, what string, is func(usage.Job) bool) (found usage.Job) {
	r.T.Helper()
	r.Await(what, func() bool {
		for _, found = range jobRows(r) {
			if is(found) {
				return true
			}
		}
		return false
	})
	return found
}

func isUnclaimed(j usage.Job) bool { return j.Recipient == "" }
func isWanted(j usage.Job) bool    { return !j.Transient }

// filesHolding lists the files in gemdeck's home that hold the text.
func filesHolding(r *enginetest.Rig, text string) (paths []string) {
	r.Check(filepath.WalkDir(r.Options.Home, func(path string, _ fs.DirEntry, _ error) error {
		if content, _ := os.ReadFile(path); bytes.Contains(content, []byte(text)) {
			paths = append(paths, path)
		}
		return nil
	}))
	return paths
}

func TestARetryCollectsOnceInAnyProcess(t *testing.T) {
	t.Parallel()
	r := enginetest.New(t)
	req := engine.GenerateTextRequest{Prompt: "a private prompt"}
	giveUp(r, r.GenerateText, req)()
	r.Limit(0) // collecting spends nothing

	_, err := r.GenerateText(t.Context(), call.Caller{Root: t.TempDir()}, req)
	r.WantError(err, call.BudgetExceeded) // another project has no claim
	got, err := r.Neighbour().GenerateText(t.Context(), call.Caller{}, req)
	r.Check(err)
	if wantReused(r, got.Report, true); got.Whole == "" || got.Whole != got.Text {
		t.Errorf("collected %+v", got)
	}
	r.Limit(1)
	got, err = r.GenerateText(t.Context(), call.Caller{}, req)
	r.Check(err)
	wantReused(r, got.Report, false)
	r.WantRequests(2)
}

func TestAnUndeliveredResultKeepsForADay(t *testing.T) {
	t.Parallel()
	r := enginetest.New(t)
	giveUp(r, r.GenerateImage, enginetest.ImageAt(""))()
	if paths := filesHolding(r, "a lighthouse"); paths != nil {
		t.Errorf("the prompt is in %v", paths)
	}
	r.Options.Now = func() time.Time { return time.Now().Add(25 * time.Hour) }
	wantReused(r, r.Must(drawLater(r, r.Neighbour(), enginetest.ImageAt(""))()).Report, false)
}

func TestOfTwoRetriesWithoutAPathOneCollects(t *testing.T) {
	t.Parallel()
	r := enginetest.New(t)
	req := enginetest.ImageAt("")
	req.Preview = true
	finish := giveUp(r, r.GenerateImage, req)
	awaitJob(r, "the job to be free", isUnclaimed)
	one, other := drawLater(r, r.Neighbour(), req), drawLater(r, r.Neighbour(), req)
	r.Await("a new request", func() bool { return len(r.API.Calls()) == 2 })
	finish()
	a, b := r.Must(one()), r.Must(other())
	if a.Reused == b.Reused || a.Images[0].Path == b.Images[0].Path || a.Picture == nil || b.Picture == nil {
		t.Errorf("got %+v and %+v", a, b)
	}
	r.WantRequests(2)
}

func TestCallsForOnePathAtOnceArePaidOnce(t *testing.T) {
	t.Parallel()
	r := enginetest.New(t)
	release := r.Stall()
	first := drawLater(r, r.Engine, enginetest.ImageAt("a.png"))
	r.AwaitRequest()
	second := drawLater(r, r.Neighbour(), enginetest.ImageAt(r.Path("a.png")))
	awaitJob(r, "the second to join", isWanted)
	release()
	wantReused(r, r.Must(first()).Report, false)
	wantReused(r, r.Must(second()).Report, true)
	r.WantRequests(1)
	wantReused(r, r.MustDraw(enginetest.ImageAt("a.png")).Report, false)
}

func TestCallsWithoutAPathAtOnceEachMakeOneAndLeaveNoJob(t *testing.T) {
	t.Parallel()
	r := enginetest.New(t)
	release := r.Stall()
	first := drawLater(r, r.Engine, enginetest.ImageAt(""))
	awaitJob(r, "the call to be listed", func(usage.Job) bool { return true })
	second := drawLater(r, r.Engine, enginetest.ImageAt(""))
	r.Await("both requests", func() bool { return len(r.API.Calls()) == 2 })
	release()
	wantReused(r, r.Must(first()).Report, false)
	wantReused(r, r.Must(second()).Report, false)
	if rows := jobRows(r); len(rows) > 0 {
		t.Errorf("left %+v", rows)
	}
}

func TestARetryCollectsOnlyWhatStillStands(t *testing.T) {
	other := func(r *enginetest.Rig) []byte { return r.Encoded(enginetest.Gradient(48, 48), imaging.PNG) }
	for name, c := range map[string]struct {
		output string
		change func(*enginetest.Rig)
		reused bool
	}{
		"an input written again":  {"out.png", func(r *enginetest.Rig) { r.Write("in.png", r.Read("in.png")) }, true},
		"an edit in place":        {"in.png", func(*enginetest.Rig) {}, true},
		"a changed input":         {"out.png", func(r *enginetest.Rig) { r.Write("in.png", other(r)) }, false},
		"a changed result":        {"out.png", func(r *enginetest.Rig) { r.Write("out.png", other(r)) }, false},
		"a deleted result":        {"out.png", func(r *enginetest.Rig) { r.Check(os.Remove(r.Path("out.png"))) }, false},
		"a result drawn over":     {"out.png", func(r *enginetest.Rig) { r.MustDraw(enginetest.ImageAt("out.png")) }, true},
		"an input drawn over":     {"in.png", func(r *enginetest.Rig) { r.MustDraw(enginetest.ImageAt("in.png")) }, false},
		"a changed edit in place": {"in.png", func(r *enginetest.Rig) { r.Write("in.png", other(r)) }, false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := enginetest.New(t)
			r.Write("in.png", r.Encoded(enginetest.Gradient(32, 32), imaging.PNG))
			req := enginetest.ImageAt(c.output)
			req.InputImages = []string{"in.png"}
			giveUp(r, r.GenerateImage, req)()
			paidFor := r.Read(c.output)
			c.change(r)
			if wantReused(r, r.MustDraw(req).Report, c.reused); c.reused && !bytes.Equal(r.Read(c.output), paidFor) {
				t.Error("the file is not the one that was paid for")
			}
			wantReused(r, r.MustDraw(req).Report, false)
		})
	}
}

func TestARetryOfAnAnalysisGoesByWhatItWouldRead(t *testing.T) {
	t.Parallel()
	r := enginetest.New(t)
	for i, c := range []struct{ source, written string }{{"pictures/a.png", "pictures/a.png"}, {"pictures", "pictures/b.png"}} {
		r.Write("pictures/a.png", r.Encoded(enginetest.Gradient(32, 32), imaging.PNG))
		req := engine.AnalyzeFileRequest{AnalyzeMediaRequest: engine.AnalyzeMediaRequest{File: c.source}}
		giveUp(r, r.AnalyzeFile, req)()
		giveUp(r, r.AnalyzeFile, engine.AnalyzeFileRequest{AnalyzeMediaRequest: engine.AnalyzeMediaRequest{File: c.source, Prompt: "another"}})()
		got, err := r.AnalyzeFile(t.Context(), call.Caller{}, req)
		r.Check(err)
		wantReused(r, got.Report, true)

		r.Write(c.written, r.Encoded(enginetest.Gradient(40+i, 40), imaging.PNG))
		req.Prompt = "another"
		got, err = r.AnalyzeFile(t.Context(), call.Caller{}, req)
		r.Check(err)
		wantReused(r, got.Report, false)
	}
}

func TestARetryMayNotOverwriteAndStillCollects(t *testing.T) {
	t.Parallel()
	r := enginetest.New(t)
	req := engine.GenerateSpeechRequest{Script: speech.Script{Text: "Hello"}, OutputPath: "a.wav", Overwrite: new(false)}
	giveUp(r, r.GenerateSpeech, req)()
	got, err := r.GenerateSpeech(t.Context(), call.Caller{}, req)
	r.Check(err)
	wantReused(r, got.Report, true)
}

func TestAJobCountsAsDeliveredOnceItIsFetched(t *testing.T) {
	t.Parallel()
	r := enginetest.New(t)
	release := r.Stall()
	req := enginetest.ImageAt("")
	req.Preview = true
	id := handOff(t.Context(), r, req)
	release()
	getJob(r, r.Engine, jobs.GetRequest{JobID: id}) // the dashboard only looks on

	outcome, err := r.Neighbour().CollectJob(t.Context(), jobs.GetRequest{JobID: id})
	if r.Check(err); outcome.Picture == nil || outcome.Lost == nil {
		t.Fatalf("got %s with picture %v", outcome.JSON, outcome.Picture != nil)
	}
	wantReused(r, r.MustDraw(req).Report, false)
	outcome.Lost()
	wantReused(r, r.MustDraw(req).Report, true)
}

func TestAnAnswerLostOnItsWayIsCollected(t *testing.T) {
	t.Parallel()
	r := enginetest.New(t)
	run(t.Context(), r, enginetest.ImageAt("")).Lost()
	wantReused(r, r.MustDraw(enginetest.ImageAt("")).Report, true)
	r.WantRequests(1)
}

func TestARetriedVideoIsOneJobAndOneCost(t *testing.T) {
	t.Parallel()
	r := enginetest.New(t)
	r.API.Always(simulator.Behaviour{Until: make(chan struct{})})
	r.Set(func(s *call.Settings) { s.Wait = time.Second })
	start := func(e *engine.Engine) string {
		return fieldsOf(r, e.Run(t.Context(), call.Caller{}, jobs.Operation{Tool: "generate_video", Do: func(ctx context.Context, by call.Caller) (any, error) {
			return e.GenerateVideo(ctx, by, enginetest.WavesVideo())
		}})).JobID
	}
	id, other := start(r.Engine), r.Neighbour()
	r.Await("the retry to name the first job", func() bool { return start(other) == id })

	ctx, cancel := context.WithCancel(t.Context())
	_, err := other.GenerateVideo(ctx, call.Caller{Progress: func(string) { cancel() }}, enginetest.WavesVideo())
	r.WantError(err, call.Cancelled)
	r.Check(other.Cancel(t.Context(), id))
	r.Await("the video to be cancelled", func() bool { return getJob(r, other, jobs.GetRequest{JobID: id}).Status == "cancelled" })
	r.WantRequests(1)
}

func TestAnyRunningCallCanBeCancelledFromAnotherProcess(t *testing.T) {
	t.Parallel()
	r := enginetest.New(t)
	r.API.Always(simulator.Behaviour{Fault: simulator.RateLimited, RetryAfter: time.Minute})
	wait := drawLater(r, r.Engine, enginetest.ImageAt(""))
	id := awaitJob(r, "the call to be listed", func(usage.Job) bool { return true }).ID
	r.AwaitRequest()
	if group := r.Rows()[0].Group; group != id {
		t.Errorf("the charge is in group %s, not %s", group, id)
	}
	r.Check(r.Neighbour().Cancel(t.Context(), id))
	r.WantError(enginetest.ErrorOf(wait()), call.Cancelled)
	r.WantStates(usage.Released)
}

func TestWithoutAUsageLogAnAnswerLastsAsLongAsItsProcess(t *testing.T) {
	t.Parallel()
	r := enginetest.New(t)
	r.Set(func(s *call.Settings) { s.NoUsageLog = true })
	req := enginetest.ImageAt("private-name.png")
	release := r.Stall()
	id := handOff(t.Context(), r, req)
	release()
	if got := getJob(r, r.Engine, jobs.GetRequest{JobID: id}); len(got.Images) != 1 {
		t.Errorf("got %+v", got)
	}
	if got := getJob(r, r.Neighbour(), jobs.GetRequest{JobID: id}); got.Error == nil {
		t.Errorf("another process got %+v", got)
	}
	wantReused(r, r.MustDraw(req).Report, true)
	for _, word := range []string{"private-name", "generate_image", "tester", "gemini-", r.Project} {
		if paths := filesHolding(r, word); paths != nil {
			t.Errorf("%s is in %v", word, paths)
		}
	}
	giveUp(r, r.GenerateImage, req)()
	r.Check(r.Close())
	if r.Engine = r.Neighbour(); len(jobRows(r)) > 0 {
		t.Errorf("left %+v", jobRows(r))
	}
	wantReused(r, r.MustDraw(req).Report, false)
}

func TestWhatAKilledProcessHadReceivedIsNamedByItsJob(t *testing.T) {
	t.Parallel()
	r := enginetest.New(t)
	ledger, err := usage.Open(t.Context(), filepath.Join(r.Options.Home, "gemdeck.db"))
	r.Check(err)
	killed, picture := files.NewStore(r.Options.Home), r.Encoded(enginetest.Gradient(32, 32), imaging.PNG)
	r.Check(ledger.StartJob(t.Context(), usage.Job{ID: "crashed", Process: killed.Process()}))
	for _, spool := range []*files.Spool{killed.NewPaidSpool("crashed"), killed.NewSpool()} {
		_, _ = spool.Write(picture)
	}
	look := jobs.GetRequest{JobID: "crashed", WaitSeconds: new(0.0)}
	if got := getJob(r, r.Engine, look); got.Status != "running" || len(r.Rescued()) > 0 {
		t.Fatalf("while its process lived, the job was %+v", got)
	}
	r.Check(ledger.Close())
	killed.Close()

	got, kept := getJob(r, r.Engine, look), r.Rescued()
	if len(kept) != 1 || got.Status != "interrupted" || !strings.Contains(got.Error.Message, kept[0].Path) {
		t.Errorf("rescued %v, and the job says %+v", kept, got.Error)
	}
}

func TestAFailureCarriesItsWarnings(t *testing.T) {
	t.Parallel()
	r := enginetest.New(t)
	r.API.Always(simulator.Behaviour{Fault: simulator.Screened})
	var got call.Report
	r.Check(json.Unmarshal(run(t.Context(), r, enginetest.ImageAt("")).JSON, &got))
	r.WantWarning(got, "gave no usage")
}

func TestARetryOfTextGoesByTheFilesThatItWouldSend(t *testing.T) {
	t.Parallel()
	r := enginetest.New(t)
	for path, text := range map[string]string{".git/HEAD": "", "a.txt": "one", "empty.txt": "", "sub/a.txt": "another"} {
		r.Write(path, []byte(text))
	}
	ask := func(req engine.GenerateTextRequest, root string, reused bool) {
		t.Helper()
		got, err := r.GenerateText(t.Context(), call.Caller{Root: r.Path(root)}, req)
		r.Check(err)
		wantReused(r, got.Report, reused)
	}
	req := engine.GenerateTextRequest{Prompt: "review", Files: []string{"a.txt"}}
	giveUp(r, r.GenerateText, req)()
	ask(req, "sub", false)
	ask(req, ".", true)

	req.Files = []string{r.Path("a.txt"), r.Path("empty.txt")}
	giveUp(r, r.GenerateText, req)()
	r.Write("empty.txt", []byte("filled in"))
	ask(req, ".", false)
	r.Write("empty.txt", nil)
	ask(req, "sub", true)
}

func TestARetryCollectsAfterOtherRetriesGaveUp(t *testing.T) {
	t.Parallel()
	r := enginetest.New(t)
	req := enginetest.ImageAt("")
	finish := giveUp(r, r.GenerateImage, req)
	awaitJob(r, "the job", isUnclaimed)
	var last func() (*output.ImageResult, error)
	timeOut := func() {}
	for range 3 {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		following := make(chan struct{})
		follows := sync.OnceFunc(func() { close(following) })
		by := call.Caller{Progress: func(string) { follows() }}
		timeOut()
		timeOut, last = cancel, enginetest.Later(func() (*output.ImageResult, error) { return r.GenerateImage(ctx, by, req) })
		<-following
	}
	finish()
	if wantReused(r, r.Must(last()).Report, true); len(r.API.Calls()) != 1 {
		t.Errorf("%d requests were sent", len(r.API.Calls()))
	}
}

func TestALostAnswerCanBeReportedBeforeItsCallReturns(t *testing.T) {
	t.Parallel()
	r := enginetest.New(t)
	req := enginetest.ImageAt("")
	r.Must(r.GenerateImage(jobs.WithReceipt(t.Context(), func(lost func()) { lost() }), call.Caller{}, req))
	wantReused(r, r.MustDraw(req).Report, true)
}

func TestARetryCollectsWhileAStoppedProcessLocksTheLedger(t *testing.T) {
	t.Parallel()
	r := enginetest.New(t)
	req := enginetest.ImageAt("")
	giveUp(r, r.GenerateImage, req)()
	db, err := sql.Open("sqlite", filepath.Join(r.Options.Home, "gemdeck.db")+"?_pragma=busy_timeout(10000)&_txlock=immediate")
	r.Check(err)
	defer db.Close()
	stopped, err := db.Begin()
	r.Check(err)
	defer stopped.Rollback() //nolint:errcheck // it wrote nothing
	wantReused(r, r.MustDraw(req).Report, true)
}

package input_test

import (
	"context"
	"crypto/sha256"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/providers/simulator"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/engine"
	"github.com/gemdeck/gemdeck/server/engine/enginetest"
	"github.com/gemdeck/gemdeck/server/input"
	"github.com/gemdeck/gemdeck/server/models"
	"github.com/gemdeck/gemdeck/usage"
)

// newUploadRig has a recording, talk.wav, that is just too large to go inline.
func newUploadRig(t *testing.T) (r *enginetest.Rig, talk engine.AnalyzeMediaRequest) {
	t.Parallel()
	r = enginetest.New(t)
	r.Write("talk.wav", enginetest.Silence(input.SafeInlineBytes, time.Hour))
	return r, engine.AnalyzeMediaRequest{File: "talk.wav"}
}

func wantUploads(r *enginetest.Rig, n int) {
	r.T.Helper()
	if got := len(r.API.Uploads()); got != n {
		r.T.Fatalf("%d files were uploaded, want %d", got, n)
	}
}

func TestAnUploadIsReusedUntilItChangesOrExpires(t *testing.T) {
	r, talk := newUploadRig(t)
	var progress []string
	ask := func(e *engine.Engine, file string, uploads int) {
		t.Helper()
		by := call.Caller{Progress: func(doing string) { progress = append(progress, doing) }}
		_, err := e.AnalyzeAudio(t.Context(), by, engine.AnalyzeMediaRequest{File: file})
		r.Check(err)
		wantUploads(r, uploads)
		calls, stored := r.API.Calls(), r.API.Uploads()[uploads-1]
		if calls[len(calls)-1].Media[0].URI != stored.URI || stored.SHA256 != sha256.Sum256(r.Read(file)) {
			t.Errorf("the model was not asked about the content of %s", file)
		}
	}
	ask(r.Engine, talk.File, 1)
	if !slices.Contains(progress, "Uploading: 8.4 MB of 14 MB") {
		t.Errorf("progress was %q", progress)
	}
	content := r.Read(talk.File)
	r.Write("copy.wav", content)
	ask(r.Neighbour(), "copy.wav", 1)

	content[len(content)/2]++
	r.Write(talk.File, content)
	ask(r.Engine, talk.File, 2)
	r.API.ExpireUploads()
	ask(r.Engine, talk.File, 3)
	r.WantHoldsCovered()
}

func TestCallsWaitForOneUploadAndHoldNothingMeanwhile(t *testing.T) {
	r, talk := newUploadRig(t)
	ready := make(chan struct{})
	r.API.ProcessUploads(simulator.Processing{Until: ready})
	ctx, cancel := context.WithCancel(t.Context())
	impatient := enginetest.Later(func() (*engine.TextResult, error) { return r.AnalyzeAudio(ctx, call.Caller{}, talk) })
	patient := enginetest.Later(func() (*engine.TextResult, error) { return r.Analyze(talk) })
	r.Await("polling", func() bool { return len(r.API.Uploads()) > 0 && r.API.Uploads()[0].Polls > 2 })
	r.WantStates()
	cancel()
	_, err := impatient()
	r.WantError(err, call.Cancelled)
	close(ready)
	_, err = patient()
	r.Check(err)
	wantUploads(r, 1)
	r.WantRequests(1)
}

func TestAFileThatGoogleCannotProcessIsNotReused(t *testing.T) {
	r, talk := newUploadRig(t)
	r.API.ProcessUploads(simulator.Processing{Problem: "The codec is unknown."})
	_, err := r.Analyze(talk)
	r.WantError(err, call.InvalidInput, "The codec is unknown.")
	r.WantStates(usage.Refused)
	r.API.ProcessUploads(simulator.Processing{})
	_, err = r.Analyze(talk)
	r.Check(err)
	wantUploads(r, 2)
}

func TestABrokenUploadOrPollIsRepeated(t *testing.T) {
	r, talk := newUploadRig(t)
	var chunks, polls atomic.Int32
	flaky := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		switch {
		case strings.Contains(req.Header.Get("X-Goog-Upload-Command"), "upload") && chunks.Add(1) == 2:
			panic(http.ErrAbortHandler)
		case req.Method == http.MethodGet && polls.Add(1) == 1:
			w.WriteHeader(http.StatusServiceUnavailable)
		default:
			r.API.ServeHTTP(w, req)
		}
	}))
	defer flaky.Close()
	r.Set(func(s *call.Settings) { s.BaseURLs[providers.Gemini] = flaky.URL })
	_, err := r.Analyze(talk)
	r.Check(err)
	wantUploads(r, 1)
	r.WantStates(usage.Settled)
}

func TestNothingIsUploadedForACallThatWillNotBeMade(t *testing.T) {
	r, talk := newUploadRig(t)
	_, err := r.Analyze(engine.AnalyzeMediaRequest{File: talk.File, ModelOptions: models.ModelOptions{DryRun: true}})
	r.Check(err)
	_, err = r.Analyze(engine.AnalyzeMediaRequest{File: talk.File, ModelOptions: models.ModelOptions{Model: "gemini-4-argon"}})
	r.WantError(err, call.ConfirmationRequired)
	r.Limit(0.05)
	_, err = r.Analyze(talk)
	r.WantError(err, call.BudgetExceeded)
	wantUploads(r, 0)
}

func TestNothingIsUploadedBeforeItIsApproved(t *testing.T) {
	r, talk := newUploadRig(t)
	r.Set(func(s *call.Settings) { s.AskAbove = new(usage.Money) })
	answer := func(approve bool) error {
		_, err := r.AnalyzeAudio(t.Context(), call.Caller{Awaiting: func(ctx context.Context, job usage.Job) { _ = r.Decide(ctx, job.ID, approve) }}, talk)
		return err
	}
	r.WantError(answer(false), call.ConfirmationRequired)
	wantUploads(r, 0)
	r.Check(answer(true))
	wantUploads(r, 1)
}

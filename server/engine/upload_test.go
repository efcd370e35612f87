package engine

import (
	"context"
	"crypto/sha256"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/providers/simulator"
	"github.com/gemdeck/gemdeck/usage"
)

// newUploadRig has a recording, talk.wav, that is just too large to go inline.
func newUploadRig(t *testing.T) (r *rig, talk AnalyzeMediaRequest) {
	t.Parallel()
	r = newRig(t)
	r.write("talk.wav", silence(safeInlineBytes, time.Hour))
	return r, AnalyzeMediaRequest{File: "talk.wav"}
}

func (r *rig) wantUploads(n int) {
	r.t.Helper()
	if got := len(r.api.Uploads()); got != n {
		r.t.Fatalf("%d files were uploaded, want %d", got, n)
	}
}

func TestAnUploadIsReusedUntilItChangesOrExpires(t *testing.T) {
	r, talk := newUploadRig(t)
	var progress []string
	ask := func(e *Engine, file string, uploads int) {
		t.Helper()
		by := Caller{Progress: func(doing string) { progress = append(progress, doing) }}
		_, err := e.AnalyzeAudio(t.Context(), by, AnalyzeMediaRequest{File: file})
		r.check(err)
		r.wantUploads(uploads)
		calls, stored := r.api.Calls(), r.api.Uploads()[uploads-1]
		if calls[len(calls)-1].Media[0].URI != stored.URI || stored.SHA256 != sha256.Sum256(r.read(file)) {
			t.Errorf("the model was not asked about the content of %s", file)
		}
	}
	ask(r.Engine, talk.File, 1)
	if !slices.Contains(progress, "Uploading: 8.4 MB of 14 MB") {
		t.Errorf("progress was %q", progress)
	}
	content := r.read(talk.File)
	r.write("copy.wav", content)
	ask(r.neighbour(), "copy.wav", 1)

	content[len(content)/2]++
	r.write(talk.File, content)
	ask(r.Engine, talk.File, 2)
	r.api.ExpireUploads()
	ask(r.Engine, talk.File, 3)
	r.wantHoldsCovered()
}

func TestCallsWaitForOneUploadAndHoldNothingMeanwhile(t *testing.T) {
	r, talk := newUploadRig(t)
	ready := make(chan struct{})
	r.api.ProcessUploads(simulator.Processing{Until: ready})
	ctx, cancel := context.WithCancel(t.Context())
	impatient := later(func() (*TextResult, error) { return r.AnalyzeAudio(ctx, Caller{}, talk) })
	patient := later(func() (*TextResult, error) { return r.analyzeFile(talk) })
	r.await("polling", func() bool { return len(r.api.Uploads()) > 0 && r.api.Uploads()[0].Polls > 2 })
	r.wantStates()
	cancel()
	_, err := impatient()
	r.wantError(err, Cancelled)
	close(ready)
	_, err = patient()
	r.check(err)
	r.wantUploads(1)
	r.wantRequests(1)
}

func TestAFileThatGoogleCannotProcessIsNotReused(t *testing.T) {
	r, talk := newUploadRig(t)
	r.api.ProcessUploads(simulator.Processing{Problem: "The codec is unknown."})
	_, err := r.analyzeFile(talk)
	r.wantError(err, InvalidInput, "The codec is unknown.")
	r.wantStates(usage.Refused)
	r.api.ProcessUploads(simulator.Processing{})
	_, err = r.analyzeFile(talk)
	r.check(err)
	r.wantUploads(2)
}

// stuckUploader's files never finish processing.
type stuckUploader struct{ providers.Uploader }

func (stuckUploader) File(_ context.Context, name string) (providers.RemoteFile, error) {
	return providers.RemoteFile{Name: name, State: providers.FileProcessing}, nil
}

func TestProcessingIsAwaitedForFifteenMinutes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, began := &call{job: &job{}}, time.Now()
		_, err := c.awaitActive(t.Context(), stuckUploader{}, &medium{name: "talk.wav"}, providers.RemoteFile{State: providers.FileProcessing})
		(&rig{t: t}).wantError(err, APIError, "talk.wav after 15 minutes", "reused")
		if waited := time.Since(began); waited.Truncate(time.Minute) != 15*time.Minute {
			t.Errorf("gave up after %v", waited)
		}
	})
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
			r.api.ServeHTTP(w, req)
		}
	}))
	defer flaky.Close()
	r.set(func(s *Settings) { s.BaseURLs[providers.Gemini] = flaky.URL })
	_, err := r.analyzeFile(talk)
	r.check(err)
	r.wantUploads(1)
	r.wantStates(usage.Settled)
}

func TestNothingIsUploadedForACallThatWillNotBeMade(t *testing.T) {
	r, talk := newUploadRig(t)
	_, err := r.analyzeFile(AnalyzeMediaRequest{File: talk.File, ModelOptions: ModelOptions{DryRun: true}})
	r.check(err)
	_, err = r.analyzeFile(AnalyzeMediaRequest{File: talk.File, ModelOptions: ModelOptions{Model: "gemini-4-argon"}})
	r.wantError(err, ConfirmationRequired)
	r.limit(0.05)
	_, err = r.analyzeFile(talk)
	r.wantError(err, BudgetExceeded)
	r.wantUploads(0)
}

package engine_test

import (
	"bytes"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/gemdeck/gemdeck/imaging"
	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/providers/simulator"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/engine"
	"github.com/gemdeck/gemdeck/server/engine/enginetest"
	"github.com/gemdeck/gemdeck/server/jobs"
	"github.com/gemdeck/gemdeck/server/output"
	"github.com/gemdeck/gemdeck/usage"
)

// beginVideo returns once the service is being polled for a video, which finish completes.
func beginVideo(r *enginetest.Rig, b simulator.Behaviour) (jobID string, finish func(), wait func() (*output.RecordingResult, error)) {
	r.T.Helper()
	gate := make(chan struct{})
	b.Until = gate
	r.API.Always(b)
	wait = enginetest.Later(func() (*output.RecordingResult, error) {
		return r.GenerateVideo(r.T.Context(), call.Caller{}, enginetest.WavesVideo())
	})
	r.Await("the first poll", func() bool { return len(r.API.Videos()) > 0 && r.API.Videos()[0].Polls > 0 })
	return r.Rows()[0].Group, func() { close(gate) }, wait
}

func wantVideoPaidOnce(r *enginetest.Rig) {
	r.T.Helper()
	if !bytes.Equal(r.Read("waves.mp4"), r.API.Videos()[0].Content) {
		r.T.Error("the file is not the video that was made")
	}
	r.WantRequests(1)
	r.WantStates(usage.Settled)
	r.WantHoldsCovered()
}

func TestAVideoOutlastsFailedPollsAndDownloads(t *testing.T) {
	for _, backend := range []providers.Backend{providers.Gemini, providers.Vertex} {
		t.Run(string(backend), func(t *testing.T) {
			t.Parallel()
			r := enginetest.NewOn(t, backend)
			r.API.Always(simulator.Behaviour{
				PollFaults:     []simulator.Fault{simulator.Overloaded, simulator.Cut, simulator.Malformed},
				DownloadFaults: []simulator.Fault{simulator.FileGone, simulator.Cut},
			})
			r.Write("first.png", r.Encoded(enginetest.Gradient(64, 36), imaging.PNG))
			req := enginetest.WavesVideo()
			req.InputImages, req.AspectRatio, req.Resolution = []string{"first.png"}, "9x16", "1080P"
			result, err := r.GenerateVideo(t.Context(), call.Caller{}, req)
			r.Check(err)
			wantVideoPaidOnce(r)
			if sent := r.API.Calls()[0]; result.DurationSeconds != 4 || len(sent.Media) != 1 || sent.AspectRatio != "9:16" || r.API.Videos()[0].Resolution != "1080p" {
				t.Errorf("%+v for %.500s", result, sent.Body)
			}
			if backend == providers.Gemini {
				r.WantWarning(result.Report, "Google stores")
			}
		})
	}
}

func TestVeoTakesAFirstFrameFromCloudStorage(t *testing.T) {
	r := enginetest.New(t)
	r.MoveTo(providers.Vertex)
	req := enginetest.WavesVideo()
	req.InputImages = []string{"gs://bucket/first.png"}
	_, err := r.GenerateVideo(t.Context(), call.Caller{}, req)
	if r.Check(err); r.API.Calls()[0].Media[0].URI != req.InputImages[0] {
		t.Errorf("sent %s", r.API.Calls()[0].Body)
	}
}

func TestAVideoThatCannotBeMadeIsNotOrdered(t *testing.T) {
	r := enginetest.New(t)
	for _, c := range []struct {
		change func(*engine.GenerateVideoRequest)
		code   call.Code
		phrase string
	}{
		{func(v *engine.GenerateVideoRequest) { v.ConfirmPaid = false }, call.ConfirmationRequired, "estimated at $0."},
		{func(v *engine.GenerateVideoRequest) { v.ConfirmPaid, v.Model = false, "unheard-of" }, call.ConfirmationRequired, "no known price"},
		{func(v *engine.GenerateVideoRequest) { v.Prompt = " " }, call.InvalidInput, "empty"},
		{func(v *engine.GenerateVideoRequest) { v.DurationSeconds = 60 }, call.InvalidInput, "duration_seconds"},
		{func(v *engine.GenerateVideoRequest) { v.Prompt, v.DurationSeconds = "<FIRST_FRAME> <LAST_FRAME>", 12 }, call.InvalidInput, "at most 10"},
		{func(v *engine.GenerateVideoRequest) { v.AspectRatio = "1:1" }, call.InvalidInput, "16:9"},
		{func(v *engine.GenerateVideoRequest) { v.Resolution = "8k" }, call.InvalidInput, "720p"},
		{func(v *engine.GenerateVideoRequest) { v.OutputPath = "waves.gif" }, call.InvalidInput, ".mp4"},
		{func(v *engine.GenerateVideoRequest) { v.Model = "veo-3.1-generate-001" }, call.ModelUnavailable, "vertex"},
		{func(v *engine.GenerateVideoRequest) { v.Model = "veo-3.0-generate-preview" }, call.ModelUnavailable, "gemini-omni"},
	} {
		req := enginetest.WavesVideo()
		c.change(&req)
		_, err := r.GenerateVideo(t.Context(), call.Caller{}, req)
		r.WantError(err, c.code, c.phrase)
	}
	r.WantRequests(0)
}

func TestAVideoThatFailsSaysWhyAndLeavesNoFile(t *testing.T) {
	for fault, code := range map[simulator.Fault]call.Code{simulator.AnswerBlocked: call.ContentBlocked, simulator.VideoFailed: call.APIError} {
		r := enginetest.New(t)
		r.API.Always(simulator.Behaviour{Fault: fault, Text: "In Google's words."})
		_, err := r.GenerateVideo(t.Context(), call.Caller{}, enginetest.WavesVideo())
		r.WantError(err, code, "In Google's words.")
		r.WantHoldsCovered()
		if _, err := os.Stat(r.Path("waves.mp4")); err == nil {
			t.Error("a file was written")
		}
	}
}

func TestAVideoThatGoogleLosesCountsAtItsEstimate(t *testing.T) {
	t.Parallel()
	r := enginetest.New(t)
	_, _, wait := beginVideo(r, simulator.Behaviour{})
	r.API.ExpireVideos()
	_, err := wait()
	r.WantError(err, call.APIError, "no longer has the video")
	r.WantStates(usage.Unknown)
}

func TestAnotherProcessCanCancelAVideo(t *testing.T) {
	r := enginetest.New(t)
	id, _, wait := beginVideo(r, simulator.Behaviour{})
	outcome, err := r.Neighbour().GetJob(t.Context(), jobs.GetRequest{JobID: id, Cancel: true})
	r.Check(err)
	_, err = wait()
	if r.WantError(err, call.Cancelled); !r.API.Videos()[0].Cancelled || !strings.Contains(string(outcome.JSON), `"status":"cancelled"`) {
		t.Errorf("%s", outcome.JSON)
	}
	r.WantStates(usage.Settled)
}

func TestAVideoWaitsForAProcessThatCanReachIt(t *testing.T) {
	r := enginetest.New(t)
	id, finish, wait := beginVideo(r, simulator.Behaviour{PollFaults: []simulator.Fault{simulator.BadNewKey}})
	_, err := wait()
	r.WantError(err, call.APIError, "sign in again", "gemdeck jobs wait "+id)
	finish()

	r.SignIn(call.Credential{Backend: providers.Gemini, Key: "another-projects-key"})
	list, err := r.Neighbour().ListJobs(t.Context())
	if r.Check(err); list.Jobs[0].Status != "running" {
		t.Fatalf("%+v", list)
	}
	r.Await("the job to say what it needs", func() bool {
		list, err := r.ListJobs(t.Context()) // having left the job, this engine does not take it back
		return err == nil && strings.Contains(list.Jobs[0].Progress, "gemini credential")
	})

	r.SignIn(call.Credential{Backend: providers.Gemini, Key: simulator.Key})
	outcome, err := r.Neighbour().GetJob(t.Context(), jobs.GetRequest{JobID: id})
	if r.Check(err); outcome.Failed {
		t.Fatalf("%s", outcome.JSON)
	}
	wantVideoPaidOnce(r)
}

// A process that was only asleep wakes to find its video collected.
func TestAVideoCollectedTwiceIsSettledAndSavedOnce(t *testing.T) {
	r := enginetest.New(t)
	id, finish, wait := beginVideo(r, simulator.Behaviour{})
	ledger, err := r.Ledger(t.Context())
	r.Check(err)
	r.Check(ledger.LeaveJob(t.Context(), id, ""))
	other := r.Neighbour()
	_, err = other.GetJob(t.Context(), jobs.GetRequest{JobID: id, WaitSeconds: new(0.0)})
	r.Check(err)
	finish()
	result, err := wait()
	r.Check(err)
	r.Await("both to finish", func() bool { return r.API.Videos()[0].Downloads == 2 && other.InFlight() == 0 })
	r.Check(other.Close())
	if wantVideoPaidOnce(r); len(result.Warnings) != 1 {
		t.Errorf("%q", result.Warnings)
	}
}

func TestWhatAProxySendsIsNeitherAVideoNorItsEnd(t *testing.T) {
	t.Parallel()
	r := enginetest.New(t)
	r.API.Always(simulator.Behaviour{
		PollFaults:     slices.Repeat([]simulator.Fault{simulator.ProxyNotFound}, 4),
		DownloadFaults: []simulator.Fault{simulator.ProxyPage, simulator.Portal, simulator.CutUnmarked},
	})
	r.Check(enginetest.ErrorOf(r.GenerateVideo(t.Context(), call.Caller{}, enginetest.WavesVideo())))
	if wantVideoPaidOnce(r); len(r.Rescued()) > 0 {
		t.Errorf("rescued %v", r.Rescued())
	}
}

func TestAKeyThatMayNotPollGetsItsVideo(t *testing.T) {
	for _, refusal := range []simulator.Fault{simulator.KeyBlocked, simulator.TwoCredentials} {
		r := enginetest.NewWith(t, simulator.Options{PollRefusal: refusal})
		r.Check(enginetest.ErrorOf(r.GenerateVideo(t.Context(), call.Caller{}, enginetest.WavesVideo())))
		wantVideoPaidOnce(r)
	}
}

func TestClosingStaysUntilAPaidVideoIsSaved(t *testing.T) {
	r := enginetest.New(t)
	_, finish, _ := beginVideo(r, simulator.Behaviour{})
	polls := r.API.Videos()[0].Polls
	closed := enginetest.Later(func() (any, error) { return nil, r.Close() })
	r.Await("more polls", func() bool { return r.API.Videos()[0].Polls > polls+1 })
	finish()
	r.Check(enginetest.ErrorOf(closed()))
	r.Engine = r.Neighbour()
	wantVideoPaidOnce(r)
}

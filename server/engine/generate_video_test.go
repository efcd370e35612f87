package engine

import (
	"bytes"
	"os"
	"strings"
	"testing"

	"github.com/gemdeck/gemdeck/imaging"
	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/providers/simulator"
	"github.com/gemdeck/gemdeck/usage"
)

func wavesVideo() GenerateVideoRequest {
	return GenerateVideoRequest{Prompt: "waves", DurationSeconds: 4, OutputPath: "waves.mp4", ModelOptions: ModelOptions{ConfirmPaid: true}}
}

// beginVideo returns once the service is being polled for a video, which finish completes.
func (r *rig) beginVideo(b simulator.Behaviour) (jobID string, finish func(), wait func() (*RecordingResult, error)) {
	r.t.Helper()
	gate := make(chan struct{})
	b.Until = gate
	r.api.Always(b)
	wait = later(func() (*RecordingResult, error) { return r.GenerateVideo(r.t.Context(), Caller{}, wavesVideo()) })
	r.await("the first poll", func() bool { return len(r.api.Videos()) > 0 && r.api.Videos()[0].Polls > 0 })
	return r.rows()[0].Group, func() { close(gate) }, wait
}

func (r *rig) wantVideoPaidOnce() {
	r.t.Helper()
	if !bytes.Equal(r.read("waves.mp4"), r.api.Videos()[0].Content) {
		r.t.Error("the file is not the video that was made")
	}
	r.wantRequests(1)
	r.wantStates(usage.Settled)
	r.wantHoldsCovered()
}

func TestAVideoOutlastsFailedPollsAndDownloads(t *testing.T) {
	for _, backend := range []providers.Backend{providers.Gemini, providers.Vertex} {
		t.Run(string(backend), func(t *testing.T) {
			t.Parallel()
			r := newRigOn(t, backend)
			r.api.Always(simulator.Behaviour{
				PollFaults:     []simulator.Fault{simulator.Overloaded, simulator.Cut, simulator.Malformed},
				DownloadFaults: []simulator.Fault{simulator.FileGone, simulator.Cut},
			})
			r.write("first.png", r.encoded(gradient(64, 36), imaging.PNG))
			req := wavesVideo()
			req.InputImages, req.AspectRatio, req.Resolution = []string{"first.png"}, "9 : 16", "1080P"
			result, err := r.GenerateVideo(t.Context(), Caller{}, req)
			r.check(err)
			r.wantVideoPaidOnce()
			if sent := r.api.Calls()[0]; result.DurationSeconds != 4 || len(sent.Media) != 1 || sent.AspectRatio != "9:16" || r.api.Videos()[0].Resolution != "1080p" {
				t.Errorf("%+v for %.500s", result, sent.Body)
			}
			if backend == providers.Gemini {
				r.wantWarning(result.Report, "Google stores")
			}
		})
	}
}

func TestVeoTakesAFirstFrameFromCloudStorage(t *testing.T) {
	r := newRig(t)
	r.moveTo(providers.Vertex)
	req := wavesVideo()
	req.InputImages = []string{"gs://bucket/first.png"}
	_, err := r.GenerateVideo(t.Context(), Caller{}, req)
	if r.check(err); r.api.Calls()[0].Media[0].URI != req.InputImages[0] {
		t.Errorf("sent %s", r.api.Calls()[0].Body)
	}
}

func TestAVideoThatCannotBeMadeIsNotOrdered(t *testing.T) {
	r := newRig(t)
	for _, c := range []struct {
		change func(*GenerateVideoRequest)
		code   Code
		phrase string
	}{
		{func(v *GenerateVideoRequest) { v.ConfirmPaid = false }, ConfirmationRequired, "estimated at $0."},
		{func(v *GenerateVideoRequest) { v.ConfirmPaid, v.Model = false, "unheard-of" }, ConfirmationRequired, "no known price"},
		{func(v *GenerateVideoRequest) { v.Prompt = " " }, InvalidInput, "empty"},
		{func(v *GenerateVideoRequest) { v.DurationSeconds = 60 }, InvalidInput, "duration_seconds"},
		{func(v *GenerateVideoRequest) { v.AspectRatio = "1:1" }, InvalidInput, "16:9"},
		{func(v *GenerateVideoRequest) { v.Resolution = "8k" }, InvalidInput, "720p"},
		{func(v *GenerateVideoRequest) { v.OutputPath = "waves.gif" }, InvalidInput, ".mp4"},
		{func(v *GenerateVideoRequest) { v.Model = "veo-3.1-generate-001" }, ModelUnavailable, "vertex"},
		{func(v *GenerateVideoRequest) { v.Model = "veo-3.0-generate-preview" }, ModelUnavailable, "gemini-omni"},
	} {
		req := wavesVideo()
		c.change(&req)
		_, err := r.GenerateVideo(t.Context(), Caller{}, req)
		r.wantError(err, c.code, c.phrase)
	}
	r.wantRequests(0)
}

func TestImagenIsRetiredOnBothGoogleBackends(t *testing.T) {
	r := newRig(t)
	r.moveTo(providers.Vertex)
	for _, backend := range []string{"gemini", "vertex"} {
		_, err := r.GenerateImage(t.Context(), Caller{}, GenerateImageRequest{Prompt: "a cat", ModelOptions: ModelOptions{Model: "imagen-4.0-generate-001", Backend: backend}})
		r.wantError(err, ModelUnavailable, "gemini-nano-banana-2.1")
	}
	r.wantRequests(0)
}

func TestAVideoThatFailsSaysWhyAndLeavesNoFile(t *testing.T) {
	for fault, code := range map[simulator.Fault]Code{simulator.AnswerBlocked: ContentBlocked, simulator.VideoFailed: APIError} {
		r := newRig(t)
		r.api.Always(simulator.Behaviour{Fault: fault, Text: "In Google's words."})
		_, err := r.GenerateVideo(t.Context(), Caller{}, wavesVideo())
		r.wantError(err, code, "In Google's words.")
		r.wantHoldsCovered()
		if _, err := os.Stat(r.path("waves.mp4")); err == nil {
			t.Error("a file was written")
		}
	}
}

func TestAVideoThatGoogleLosesCountsAtItsEstimate(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	_, _, wait := r.beginVideo(simulator.Behaviour{})
	r.api.ExpireVideos()
	_, err := wait()
	r.wantError(err, APIError, "no longer has the video")
	r.wantStates(usage.Unknown)
}

func TestAnotherProcessCanCancelAVideo(t *testing.T) {
	r := newRig(t)
	id, _, wait := r.beginVideo(simulator.Behaviour{})
	outcome, err := r.neighbour().GetJob(t.Context(), GetJobRequest{JobID: id, Cancel: true})
	r.check(err)
	_, err = wait()
	if r.wantError(err, Cancelled); !r.api.Videos()[0].Cancelled || !strings.Contains(string(outcome.JSON), `"status":"cancelled"`) {
		t.Errorf("%s", outcome.JSON)
	}
	r.wantStates(usage.Settled)
}

func TestAVideoWaitsForAProcessThatCanReachIt(t *testing.T) {
	r := newRig(t)
	id, finish, wait := r.beginVideo(simulator.Behaviour{PollFaults: []simulator.Fault{simulator.BadNewKey}})
	_, err := wait()
	r.wantError(err, APIError, "sign in again", "gemdeck jobs wait "+id)
	finish()

	r.signIn(Credential{Backend: providers.Gemini, Key: "another-projects-key"})
	list, err := r.neighbour().ListJobs(t.Context())
	if r.check(err); list.Jobs[0].Status != "running" {
		t.Fatalf("%+v", list)
	}
	r.await("the job to say what it needs", func() bool {
		list, err := r.ListJobs(t.Context()) // having left the job, this engine does not take it back
		return err == nil && strings.Contains(list.Jobs[0].Progress, "gemini credential")
	})

	r.signIn(Credential{Backend: providers.Gemini, Key: simulator.Key})
	outcome, err := r.neighbour().GetJob(t.Context(), GetJobRequest{JobID: id})
	if r.check(err); outcome.Failed {
		t.Fatalf("%s", outcome.JSON)
	}
	r.wantVideoPaidOnce()
}

// A process that was only asleep wakes to find its video collected.
func TestAVideoCollectedTwiceIsSettledAndSavedOnce(t *testing.T) {
	r := newRig(t)
	id, finish, wait := r.beginVideo(simulator.Behaviour{})
	ledger, err := r.Ledger(t.Context())
	r.check(err)
	r.check(ledger.LeaveJob(t.Context(), id, ""))
	other := r.neighbour()
	_, err = other.GetJob(t.Context(), GetJobRequest{JobID: id, WaitSeconds: new(0.0)})
	r.check(err)
	finish()
	result, err := wait()
	r.check(err)
	r.await("both to finish", func() bool { return r.api.Videos()[0].Downloads == 2 && other.InFlight() == 0 })
	r.check(other.Close())
	if r.wantVideoPaidOnce(); len(result.Warnings) != 1 {
		t.Errorf("%q", result.Warnings)
	}
}

package gemini

import (
	"bytes"
	"crypto/sha256"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/providers/simulator"
)

// simulated returns a simulator, which is also the machine's metadata server, and a client for a backend of it.
func simulated(t *testing.T, backend providers.Backend) (*simulator.Simulator, *Client) {
	sim := simulator.New(simulator.Options{SmallPictures: true, OnGoogleCloud: true})
	server := httptest.NewServer(sim)
	t.Cleanup(server.Close)
	onMachine(t, http.NotFound)
	t.Setenv("GCE_METADATA_HOST", server.Listener.Addr().String())
	return sim, newClient(t, Config{Backend: backend, APIKey: simulator.Key, Project: simulator.Project, BaseURL: server.URL})
}

func about(part providers.Part) providers.Request {
	return providers.Request{Model: "gemini-3.5-flash-lite", Parts: []providers.Part{part, {Text: "Describe it."}}}
}

func TestEachKindOfCredentialOpensVertex(t *testing.T) {
	for name, file := range map[string]func(string) []byte{
		"service account": simulator.ServiceAccount, "authorized user": simulator.AuthorizedUser, "machine": nil,
	} {
		t.Run(name, func(t *testing.T) {
			sim, c := simulated(t, providers.Vertex)
			if file != nil {
				t.Setenv("GOOGLE_APPLICATION_CREDENTIALS", writeFile(t, filepath.Join(t.TempDir(), "adc.json"), string(file(c.config.BaseURL))))
			}
			if err := c.Check(t.Context()); err != nil {
				t.Fatal(err)
			}
			reply, err := c.Generate(t.Context(), about(providers.Part{URI: "gs://bucket/talk.mp3", MIME: "audio/mpeg"}))
			if err != nil || reply.Usage.InputAudio != 60*25 {
				t.Fatalf("%+v, %v", reply.Usage, err)
			}
			listed, err := c.ListModels(t.Context())
			if !slices.ContainsFunc(listed, func(m providers.ListedModel) bool { return m.ID == "veo-3.1-generate-001" }) || sim.SignIns() != 1 {
				t.Errorf("listed %v after %d sign-ins (%v)", listed, sim.SignIns(), err)
			}
		})
	}
}

func TestAnUploadIsUsableFromActiveUntilExpired(t *testing.T) {
	sim, c := simulated(t, providers.Gemini)
	ready := make(chan struct{})
	sim.ProcessUploads(simulator.Processing{Until: ready})
	content := strings.Repeat("a", 12<<20)
	file, err := c.Upload(t.Context(), section(content), "video/mp4", nil)
	if err != nil || sim.Uploads()[0].SHA256 != sha256.Sum256([]byte(content)) || time.Until(file.Expires) < 47*time.Hour {
		t.Fatal(file, err)
	}
	request := about(providers.Part{URI: file.URI, MIME: file.MIME})
	step := func(state providers.FileState, kind providers.ErrorKind) {
		t.Helper()
		if now, _ := c.File(t.Context(), file.Name); now.State != state {
			t.Errorf("the file is %q, want %q", now.State, state)
		}
		if _, err := c.Generate(t.Context(), request); (err == nil) != (kind == "") || err != nil && failureOf(t, err).Kind != kind {
			t.Errorf("while %q: %v, want %q", state, err, kind)
		}
	}
	step(providers.FileProcessing, providers.BadRequest)
	close(ready)
	step(providers.FileActive, "")
	if tokens, err := c.CountTokens(t.Context(), request.Model, request.Parts[:1]); tokens != 3*95 {
		t.Errorf("%d tokens (%v)", tokens, err)
	}
	sim.ExpireUploads()
	step("", providers.FileGone)
}

func TestAVideoIsCollectedOnceItIsFinished(t *testing.T) {
	for backend, model := range map[providers.Backend]string{providers.Gemini: "gemini-omni-1.2-flash", providers.Vertex: "veo-3.1-fast-generate-001"} {
		t.Run(string(backend), func(t *testing.T) {
			sim, c := simulated(t, backend)
			finish := make(chan struct{})
			sim.Always(simulator.Behaviour{Until: finish, PollFaults: []simulator.Fault{simulator.Overloaded}})
			operation, err := c.StartVideo(t.Context(), videoRequest(model))
			if err != nil {
				t.Fatal(err)
			}
			var media slots
			for _, fails := range []bool{true, false} {
				if _, done, err := c.PollVideo(t.Context(), model, operation, media.open); done || (err != nil) != fails {
					t.Fatal(done, err)
				}
			}
			close(finish)
			reply, done, err := c.PollVideo(t.Context(), model, operation, media.open)
			if !done || err != nil || len(reply.Media) != 1 || !bytes.Equal(media[reply.Media[0].Slot].Bytes(), sim.Videos()[0].Content) || len(sim.Calls()) != 1 {
				t.Errorf("%+v, %v, %v", reply, done, err)
			}

			for fault, want := range map[simulator.Fault]providers.Finish{simulator.AnswerBlocked: providers.Blocked, simulator.VideoFailed: providers.Other} {
				sim.Always(simulator.Behaviour{Fault: fault})
				operation, _ = c.StartVideo(t.Context(), videoRequest(model))
				if reply, done, err := c.PollVideo(t.Context(), model, operation, nil); !done || reply.Finish != want {
					t.Errorf("%s: %+v, %v", fault, reply, err)
				}
			}
			sim.ExpireVideos()
			if _, done, err := c.PollVideo(t.Context(), model, operation, nil); !done || err == nil {
				t.Errorf("a forgotten video: %v, %v", done, err)
			}
		})
	}
}

func TestGcloudsLoginCanListModels(t *testing.T) {
	home := onMachine(t, http.NotFound)
	installGcloud(t, home)
	writeFile(t, filepath.Join(home, "gcloud"), "#!/bin/sh\necho "+simulator.UserToken+"\n")
	server := httptest.NewServer(simulator.New(simulator.Options{}))
	defer server.Close()
	if _, err := vertex(t, Config{BaseURL: server.URL, Project: simulator.Project}).ListModels(t.Context()); err != nil {
		t.Error(err)
	}
}

func TestAVideoIsNotGivenUpWhileItsFileIsProcessed(t *testing.T) {
	const model = "gemini-omni-1.2-flash"
	sim, c := simulated(t, providers.Gemini)
	ready := make(chan struct{})
	sim.Always(simulator.Behaviour{FileUntil: ready})
	operation, _ := c.StartVideo(t.Context(), videoRequest(model))
	if _, done, err := c.PollVideo(t.Context(), model, operation, nil); done || err != nil {
		t.Fatal(done, err)
	}
	close(ready)
	if reply, done, err := c.PollVideo(t.Context(), model, operation, nil); !done || len(reply.Media) != 1 {
		t.Error(done, err)
	}
}

func TestAVideoRefusedWithAnErrorStatusIsBlocked(t *testing.T) {
	for backend, model := range map[providers.Backend]string{providers.Gemini: "gemini-omni-1.2-flash", providers.Vertex: "veo-3.1-fast-generate-001"} {
		sim, c := simulated(t, backend)
		sim.Always(simulator.Behaviour{Fault: simulator.Moderated})
		if _, err := c.StartVideo(t.Context(), videoRequest(model)); failureOf(t, err).Kind != providers.ContentBlocked {
			t.Errorf("starting %s: %v", model, err)
		}
		sim.Always(simulator.Behaviour{PollFaults: []simulator.Fault{simulator.Moderated}})
		operation, _ := c.StartVideo(t.Context(), videoRequest(model))
		if _, done, err := c.PollVideo(t.Context(), model, operation, nil); !done || failureOf(t, err).Kind != providers.ContentBlocked {
			t.Errorf("polling %s: %v, %v", model, done, err)
		}
	}
}

package e2e

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"embed"
	"encoding/binary"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gemdeck/gemdeck/cmd/internal/term"
	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/providers/simulator"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/usage"
)

var (
	smokeProgram = flag.String("smoke", "", "path of a gemdeck to try on the live services, with your settings and at your cost")
	smokeBackend = flag.String("smoke.backend", "", "the one backend to try, instead of all that have a credential")
	smokeVideo   = flag.Bool("smoke.video", false, "also generate a video")
)

//go:embed testdata/smoke
var smokeFiles embed.FS

// TestSmokeLive is `make smoke`.
func TestSmokeLive(t *testing.T) {
	if *smokeProgram == "" {
		t.Skip("spends money; run it with `make smoke`")
	}
	s := smoke{program: *smokeProgram, only: providers.Backend(*smokeBackend), video: *smokeVideo, in: os.Stdin, out: os.Stdout}
	if _, err := s.run(t.TempDir()); err != nil {
		t.Fatal(err)
	}
}

func TestSmokeOnTheSimulator(t *testing.T) {
	t.Parallel()
	api := simulator.New(simulator.Options{SmallPictures: true, OnGoogleCloud: true})
	server := httptest.NewServer(api)
	defer server.Close()
	env := append(isolatedEnv(t.TempDir(), server), "OPENROUTER_API_KEY="+simulator.Key, "GCP_PROJECT_ID="+simulator.Project, "CLAUDE_PROJECT_DIR="+t.TempDir())
	var out bytes.Buffer
	try := func(only providers.Backend, answer string) (usage.Money, error) {
		return smoke{program: "gemdeck", env: env, only: only, video: true, in: strings.NewReader(answer), out: &out}.run(t.TempDir())
	}

	if _, err := try(providers.OpenRouter, ""); err == nil || len(api.Calls()) > 0 || !strings.Contains(out.String(), "at most $") {
		t.Fatalf("without consent: %v after %d requests\n%s", err, len(api.Calls()), &out)
	}
	api.Always(simulator.Behaviour{Text: `{"answer":"Paris, blue, red, lighthouse, walnut"}`})
	if cost, err := try("", "y\n"); err != nil || int64(cost) != api.Bill() || len(api.Uploads()) != 2 || len(api.Batches()) != 1 || len(api.Videos()) != 2 {
		t.Fatalf("%v; it cost %d of a bill of %d\n%s", err, cost, api.Bill(), &out)
	}
	api.Script(nil)
	if _, err := try(providers.OpenRouter, "y\n"); err == nil {
		t.Error("wrong answers passed")
	}
}

// smoke makes one small call of each kind through the command line, after showing the price.
type smoke struct {
	program string
	env     []string // nil for the user's own
	only    providers.Backend
	video   bool
	in      io.Reader
	out     io.Writer
}

type smokeStep struct {
	backend providers.Backend
	name    string
	args    []string
	want    string // in the answer
}

type smokeResult struct {
	Error       *call.Error
	Text        string
	Cost        usage.Money `json:"cost_usd"`
	Estimate    usage.Money `json:"estimate_usd"`
	Saved       usage.Money `json:"saved_usd"`
	Warnings    []string
	Credentials map[providers.Backend]struct{ Configured bool }
}

func (s smoke) run(folder string) (cost usage.Money, err error) {
	steps, err := s.plan(folder)
	if err != nil {
		return 0, err
	}
	var most usage.Money
	for _, step := range steps {
		result, err := s.call(append(step.args, "--dry-run")...)
		if err != nil {
			return 0, fmt.Errorf("%s on %s: %w", step.name, step.backend, err)
		}
		most += result.Estimate
		fmt.Fprintf(s.out, "%-11s %-9s at most %s\n", step.backend, step.name, result.Estimate)
	}
	fmt.Fprintf(s.out, "\nThese calls are estimated at %s at most. Without a film, they usually cost about four cents a backend.\nSend them? [y/N] ", most)
	if answer, _ := bufio.NewReader(s.in).ReadString('\n'); !slices.Contains([]string{"y", "yes"}, strings.ToLower(strings.TrimSpace(answer))) {
		return 0, errors.New("nothing was sent")
	}
	fmt.Fprintln(s.out)

	failures := 0
	for _, step := range steps {
		result, err := s.call(step.args...)
		if err == nil && !strings.Contains(strings.ToLower(result.Text), step.want) {
			err = fmt.Errorf("the answer lacks %q: %q", step.want, result.Text)
		}
		verdict := strings.Join(append([]string{"ok"}, result.Warnings...), "; ")
		switch {
		case err != nil && strings.Contains(err.Error(), "stays held"):
			verdict, err = "not ready: "+err.Error(), nil
		case err == nil && slices.Contains(step.args, "--economy") && result.Saved == 0:
			err = errors.New("it was billed at the full price")
		}
		if cost += result.Cost; err != nil {
			failures, verdict = failures+1, "FAILED: "+err.Error()
		}
		fmt.Fprintf(s.out, "%-11s %-9s %-9s %s\n", step.backend, step.name, result.Cost, term.Printable(verdict))
	}
	fmt.Fprintf(s.out, "\nCost: %s\n", cost)
	if failures > 0 {
		return cost, fmt.Errorf("%d of %d calls failed", failures, len(steps))
	}
	return cost, nil
}

// plan checks each backend at no cost, and returns the paid steps.
func (s smoke) plan(folder string) (steps []smokeStep, err error) {
	if err := writeSmokeFiles(folder); err != nil {
		return nil, err
	}
	status, err := s.call("status")
	if err != nil {
		return nil, err
	}
	for _, backend := range providers.Backends() {
		if !status.Credentials[backend].Configured || cmp.Or(s.only, backend) != backend {
			continue
		}
		if _, err := s.call("models", "--live", "--provider", string(backend)); err != nil {
			return nil, fmt.Errorf("listing the models of %s: %w", backend, err)
		}
		steps = append(steps, s.stepsFor(backend, folder)...)
	}
	if steps == nil {
		return nil, fmt.Errorf("%s has no credential; run `gemdeck login`", cmp.Or(s.only, "gemdeck"))
	}
	return steps, nil
}

func (s smoke) stepsFor(backend providers.Backend, folder string) (steps []smokeStep) {
	add := func(name, want string, args ...string) {
		steps = append(steps, smokeStep{backend, name, slices.Clip(append(args, "--backend", string(backend))), want})
	}
	// The models are named, since the user's defaults may be dear ones.
	const reader = "--model=gemini-3.5-flash-lite"
	ask := func(name, file, question, want string) {
		add(name, want, "analyze", filepath.Join(folder, file), "--prompt", question, reader)
	}
	out := func(extension string) string { return "--out=" + filepath.Join(folder, string(backend)+extension) }

	add("text", "paris", "text", "What is the capital of France?", reader)
	add("schema", `"answer"`, "text", "Name a colour.", reader, "--json-schema", `{"type":"object","properties":{"answer":{"type":"string"}},"required":["answer"]}`)
	ask("image", "blue.png", "What colour is this?", "blue")
	ask("audio", "word.mp3", "Transcribe this.", "light")
	ask("video", "red.mp4", "What colour is this?", "red")
	ask("document", "word.pdf", "What is the password?", "walnut")
	add("picture", "", "generate", "A paper boat", "--model=gemini-3.1-flash-lite-image", "--aspect=16:9", out(".png"))
	if backend == providers.OpenRouter {
		return steps
	}
	add("speech", "", "speak", "Hello", "--model=gemini-3.8-flash-lite-tts", out(".wav"))
	add("flex", "paris", "text", "What is the capital of France?", reader, "--economy")
	film := []string{"--model=veo-3.1-lite-generate-001", "--duration=4"}
	if backend == providers.Gemini {
		ask("upload", "large.mp4", "What colour is this?", "red")
		add("batch", "", "generate", "A paper boat", "--model=gemini-3.1-flash-lite-image", "--economy", out("-batch.png"))
		film = []string{"--model=gemini-omni-1.2-flash", "--duration=3", "--resolution=360p"}
	}
	if s.video {
		add("film", "", append([]string{"video", "A paper boat drifts by", "--confirm-paid", out(".mp4")}, film...)...)
	}
	return steps
}

// writeSmokeFiles also pads the video, with a box that players skip, until it must be uploaded.
func writeSmokeFiles(folder string) error {
	const padding = 15_000_000
	samples, _ := fs.Sub(smokeFiles, "testdata/smoke")
	if err := os.CopyFS(folder, samples); err != nil {
		return err
	}
	video, _ := fs.ReadFile(samples, "red.mp4")
	large := slices.Concat(binary.BigEndian.AppendUint32(video, 8+padding), []byte("free"), make([]byte, padding))
	return os.WriteFile(filepath.Join(folder, "large.mp4"), large, 0o600)
}

func (s smoke) call(args ...string) (result smokeResult, err error) {
	// A batch may take a day. Interrupted, it stays a job; any other call still finishes.
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, s.program, append(args, "--json")...)
	cmd.Env, cmd.Cancel = s.env, func() error { return cmd.Process.Signal(os.Interrupt) }
	out, exit := cmd.Output()
	if err := json.Unmarshal(out, &result); err != nil {
		return result, cmp.Or(exit, err)
	}
	if result.Error != nil {
		return result, result.Error
	}
	return result, nil
}

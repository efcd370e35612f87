package engine_test

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gemdeck/gemdeck/imaging"
	"github.com/gemdeck/gemdeck/providers/simulator"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/engine/enginetest"
	"github.com/gemdeck/gemdeck/server/imagegen"
	"github.com/gemdeck/gemdeck/server/output"
	"github.com/gemdeck/gemdeck/server/spend"
	"github.com/gemdeck/gemdeck/usage"
)

func TestTheExtensionDecidesTheFormat(t *testing.T) {
	r := enginetest.New(t)
	original := r.Encoded(enginetest.Gradient(96, 64), imaging.JPEG)
	r.API.Always(simulator.Behaviour{Images: [][]byte{original}})

	for name, format := range map[string]imaging.Format{"a.png": imaging.PNG, "deep/er/b.JPG": imaging.JPEG} {
		file := r.MustDraw(enginetest.ImageAt(name)).Images[0]
		r.WantPicture(name, format, 96, 64)
		if want := (output.File{Path: r.Path(name), Width: 96, Height: 64, Format: string(format), Bytes: int64(len(r.Read(name)))}); file != want {
			t.Errorf("reported %+v, want %+v", file, want)
		}
	}
	if !bytes.Equal(r.Read("deep/er/b.JPG"), original) {
		t.Error("a JPEG that needed no change was encoded again")
	}

	unnamed := r.MustDraw(enginetest.ImageAt("")).Images[0].Path
	if filepath.Dir(unnamed) != r.Settings().OutputDir || filepath.Ext(unnamed) != ".jpg" || strings.Contains(unnamed, "lighthouse") {
		t.Errorf("an unnamed result went to %s", unnamed)
	}
}

func TestOnlyFinalPicturesAreSaved(t *testing.T) {
	r := enginetest.New(t)
	r.API.Always(simulator.Behaviour{Draft: true})
	if saved := r.MustDraw(enginetest.ImageAt("a.png")).Images; len(saved) != 1 {
		t.Errorf("saved %+v", saved)
	}
	r.WantPicture("a.png", imaging.PNG, 128, 128)

	r.API.Always(simulator.Behaviour{Images: [][]byte{r.Encoded(enginetest.Gradient(20, 20), imaging.JPEG), r.Encoded(enginetest.Gradient(40, 40), imaging.JPEG)}})
	r.WantWarning(r.MustDraw(enginetest.ImageAt("b.png")).Report, "more pictures")
	r.WantPicture("b.png", imaging.PNG, 40, 40)
	r.WantPicture("b-extra-1.png", imaging.PNG, 20, 20)
	if got := r.Spent(); int64(got) != r.API.Bill() {
		t.Errorf("recorded %d, billed %d", got, r.API.Bill())
	}
}

func TestAReplyWithoutAPictureIsAnErrorThatIsStillRecorded(t *testing.T) {
	for fault, want := range map[simulator.Fault]struct {
		code   call.Code
		phrase string
	}{
		simulator.TextOnly:      {call.NoImagesGenerated, "I would rather not"},
		simulator.NoImage:       {call.NoImagesGenerated, "NO_IMAGE"},
		simulator.AnswerBlocked: {call.ContentBlocked, "IMAGE_SAFETY"},
		simulator.PromptBlocked: {call.ContentBlocked, "blocked"},
	} {
		t.Run(string(fault), func(t *testing.T) {
			r := enginetest.New(t)
			r.API.Always(simulator.Behaviour{Fault: fault, Text: "I would rather not"})
			_, err := r.Draw(enginetest.ImageAt("a.png"))
			r.WantError(err, want.code, want.phrase)
			r.WantStates(usage.Settled)
			if got := r.Spent(); got == 0 || int64(got) != r.API.Bill() || *call.AsError(err).Bill.Cost != got {
				t.Errorf("recorded %d, billed %d, reported %+v", got, r.API.Bill(), call.AsError(err).Bill)
			}
			if left, _ := os.ReadDir(r.Project); len(left) > 0 {
				t.Errorf("left %v behind", left)
			}
		})
	}
}

func TestMistakesAreRefusedBeforePaying(t *testing.T) {
	r := enginetest.New(t)
	r.Write("notes.png", []byte("these are my notes"))
	r.Write("old.png", r.Encoded(enginetest.Gradient(16, 16), imaging.PNG))
	r.Write(".env", []byte("SECRET=1\n"))
	for name, c := range map[string]struct {
		change func(*imagegen.Request)
		code   call.Code
		phrase string
	}{
		"no prompt":          {func(q *imagegen.Request) { q.Prompt = " " }, call.InvalidInput, "give a prompt"},
		"too many":           {func(q *imagegen.Request) { q.Count = 11 }, call.InvalidInput, "from 1 to 10"},
		"unknown extension":  {func(q *imagegen.Request) { q.OutputPath = "a.docx" }, call.InvalidInput, ".docx"},
		"unoffered ratio":    {func(q *imagegen.Request) { q.AspectRatio = "7:3:1" }, call.InvalidInput, "16:9"},
		"unoffered size":     {func(q *imagegen.Request) { q.ImageSize = "8k" }, call.InvalidInput, "choose from 1K"},
		"too many pixels":    {func(q *imagegen.Request) { q.Width, q.Height = output.MaxSide, output.MaxSide }, call.InvalidInput, "megapixels"},
		"a text model":       {func(q *imagegen.Request) { q.Model = "gemini-3.5-flash-lite" }, call.InvalidInput, "use a model that has it"},
		"a retired model":    {func(q *imagegen.Request) { q.Model = "models/gemini-2.5-flash-image-preview" }, call.ModelUnavailable, "gemini-nano-banana-2.1"},
		"a missing input":    {func(q *imagegen.Request) { q.InputImages = []string{"gone.png"} }, call.InvalidInput, "gone.png"},
		"secrets as input":   {func(q *imagegen.Request) { q.InputImages = []string{"old.png", ".env"} }, call.InvalidInput, ".env"},
		"too large for AVIF": {func(q *imagegen.Request) { q.OutputPath, q.Width = "a.avif", 6000 }, call.InvalidInput, "20 megapixels"},
		"8K as WebP": {func(q *imagegen.Request) {
			q.OutputPath, q.Model, q.ImageSize = "a.webp", "gemini-nano-banana-3", "8K"
		}, call.InvalidInput, "52 megapixels"},
		"bare base64":        {func(q *imagegen.Request) { q.InputImages = []string{strings.Repeat("iVBO", 9999)} }, call.InvalidInput, "data:"},
		"a shell variable":   {func(q *imagegen.Request) { q.OutputPath = "$HOME/a.png" }, call.FileWriteError, "not expanded"},
		"standard output":    {func(q *imagegen.Request) { q.OutputPath = "-" }, call.FileWriteError, "not to a pipe"},
		"a file for folder":  {func(q *imagegen.Request) { q.OutputPath = "old.png/a.png" }, call.FileWriteError, "old.png"},
		"over other content": {func(q *imagegen.Request) { q.OutputPath = "notes.png" }, call.FileWriteError, "notes.png"},
		"overwrite off":      {func(q *imagegen.Request) { q.OutputPath, q.Overwrite = "old.png", new(false) }, call.FileWriteError, "old.png"},
	} {
		req := enginetest.ImageAt("a.png")
		c.change(&req)
		t.Log(name)
		_, err := r.Draw(req)
		r.WantError(err, c.code, c.phrase)
	}
	r.WantRequests(0)
	if spent := r.Spent(); spent != 0 {
		t.Errorf("spent %s", spent)
	}
}

func TestAServerStartedInTheRootFolderWritesToTheOutputs(t *testing.T) {
	r := enginetest.New(t)
	r.Options.WorkDir = "/"
	r.Engine = r.Neighbour()
	if got, want := r.MustDraw(enginetest.ImageAt("a.png")).Images[0].Path, filepath.Join(r.Settings().OutputDir, "a.png"); got != want {
		t.Errorf("saved at %s, want %s", got, want)
	}
}

func TestVariationsRunTogetherAndFailApart(t *testing.T) {
	r := enginetest.New(t)
	gate := make(chan struct{})
	r.API.Script(func(sent simulator.Call) simulator.Behaviour {
		if sent.Number == 4 {
			close(gate) // no reply leaves until all four have arrived
		}
		return simulator.Behaviour{Wait: gate, Fault: []simulator.Fault{"", simulator.AnswerBlocked}[sent.Number%2]}
	})
	req := enginetest.ImageAt("v.png")
	req.Count = 4
	result := r.MustDraw(req)

	var accounted []string
	for _, file := range result.Images {
		r.WantPicture(file.Path, imaging.PNG, 128, 128)
		accounted = append(accounted, filepath.Base(file.Path))
	}
	for _, failure := range result.Failed {
		r.WantError(failure.Error, call.ContentBlocked)
		accounted = append(accounted, fmt.Sprintf("v-%d.png", failure.Index))
	}
	slices.Sort(accounted)
	if len(result.Failed) != 2 || !slices.Equal(accounted, []string{"v-1.png", "v-2.png", "v-3.png", "v-4.png"}) {
		t.Errorf("saved %+v, failed %+v", result.Images, result.Failed)
	}
	if int64(*result.Cost) != r.API.Bill() {
		t.Errorf("reported %d, billed %d", *result.Cost, r.API.Bill())
	}
}

func TestAHopelessFailureStopsTheRestOfABatch(t *testing.T) {
	r := enginetest.New(t)
	r.API.Script(func(sent simulator.Call) simulator.Behaviour {
		if sent.Number == 1 {
			return simulator.Behaviour{Fault: simulator.FreeTier}
		}
		return simulator.Behaviour{Fault: simulator.RateLimited, RetryAfter: spend.MaxRetryDelay}
	})
	req := enginetest.ImageAt("v.png")
	req.Count = 3
	_, err := r.Draw(req)
	r.WantError(err, call.QuotaExceeded, "billing")
	r.WantStates(usage.Released, usage.Released, usage.Released)
	if n := len(r.API.Calls()); n > 3 {
		t.Errorf("%d requests were sent", n)
	}
}

func TestExactSizesAreCroppedFromTheNearestRatio(t *testing.T) {
	r := enginetest.NewWith(t, simulator.Options{})
	req := enginetest.ImageAt("card.jpg")
	req.Width, req.Height = 1200, 630
	r.MustDraw(req)
	r.WantPicture("card.jpg", imaging.JPEG, 1200, 630)
	if sent := r.API.Calls()[0]; sent.AspectRatio != "16:9" || sent.ImageSize != "1K" {
		t.Errorf("asked for %s at %s", sent.AspectRatio, sent.ImageSize)
	}
}

func TestAnIgnoredRatioIsReported(t *testing.T) {
	r := enginetest.New(t)
	r.API.Always(simulator.Behaviour{IgnoreAspect: true})
	req := enginetest.ImageAt("wide.jpg")
	req.AspectRatio = "16x9"
	result := r.MustDraw(req)
	r.WantWarning(result.Report, "128×128, not the ratio 16:9")
	if file := result.Images[0]; file.Width != 128 || file.Height != 128 {
		t.Errorf("reported %+v", file)
	}
}

func TestACancelledCallThatWasSentIsStillSaved(t *testing.T) {
	r := enginetest.New(t)
	release := r.Stall()
	ctx, cancel := context.WithCancel(t.Context())
	wait := enginetest.Later(func() (*output.ImageResult, error) {
		return r.GenerateImage(ctx, call.Caller{}, enginetest.ImageAt("a.png"))
	})
	r.AwaitRequest()
	cancel()
	release()
	_, err := wait()
	r.Check(err)
	r.WantPicture("a.png", imaging.PNG, 128, 128)
	r.WantStates(usage.Settled)

	_, err = r.GenerateImage(ctx, call.Caller{}, enginetest.ImageAt("b.png"))
	r.WantError(err, call.Cancelled)
	r.WantRequests(1)
}

package engine

import (
	"bytes"
	"context"
	"fmt"
	"image"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/gemdeck/gemdeck/imaging"
	"github.com/gemdeck/gemdeck/providers/simulator"
	"github.com/gemdeck/gemdeck/usage"
)

func imageAt(path string) GenerateImageRequest {
	return GenerateImageRequest{Prompt: "a lighthouse", OutputOptions: OutputOptions{OutputPath: path}}
}

func (r *rig) draw(req GenerateImageRequest) (*ImageResult, error) {
	return r.GenerateImage(r.t.Context(), Caller{Client: "tester"}, req)
}

func (r *rig) mustDraw(req GenerateImageRequest) *ImageResult {
	r.t.Helper()
	result, err := r.draw(req)
	r.check(err)
	return result
}

func TestTheExtensionDecidesTheFormat(t *testing.T) {
	r := newRig(t)
	original := r.encoded(gradient(96, 64), imaging.JPEG)
	r.api.Always(simulator.Behaviour{Images: [][]byte{original}})

	for name, format := range map[string]imaging.Format{"a.png": imaging.PNG, "deep/er/b.JPG": imaging.JPEG} {
		file := r.mustDraw(imageAt(name)).Images[0]
		r.wantPicture(name, format, 96, 64)
		if want := (File{Path: r.path(name), Width: 96, Height: 64, Format: string(format), Bytes: int64(len(r.read(name)))}); file != want {
			t.Errorf("reported %+v, want %+v", file, want)
		}
	}
	if !bytes.Equal(r.read("deep/er/b.JPG"), original) {
		t.Error("a JPEG that needed no change was encoded again")
	}

	unnamed := r.mustDraw(imageAt("")).Images[0].Path
	if filepath.Dir(unnamed) != r.config.settings.OutputDir || filepath.Ext(unnamed) != ".jpg" || strings.Contains(unnamed, "lighthouse") {
		t.Errorf("an unnamed result went to %s", unnamed)
	}
}

func TestOnlyFinalPicturesAreSaved(t *testing.T) {
	r := newRig(t)
	r.api.Always(simulator.Behaviour{Draft: true})
	if saved := r.mustDraw(imageAt("a.png")).Images; len(saved) != 1 {
		t.Errorf("saved %+v", saved)
	}
	r.wantPicture("a.png", imaging.PNG, 128, 128)

	r.api.Always(simulator.Behaviour{Images: [][]byte{r.encoded(gradient(20, 20), imaging.JPEG), r.encoded(gradient(40, 40), imaging.JPEG)}})
	r.wantWarning(r.mustDraw(imageAt("b.png")).Report, "more pictures")
	r.wantPicture("b.png", imaging.PNG, 40, 40)
	r.wantPicture("b-extra-1.png", imaging.PNG, 20, 20)
	if got := r.spent(); int64(got) != r.api.Bill() {
		t.Errorf("recorded %d, billed %d", got, r.api.Bill())
	}
}

func TestAReplyWithoutAPictureIsAnErrorThatIsStillRecorded(t *testing.T) {
	for fault, want := range map[simulator.Fault]struct {
		code   Code
		phrase string
	}{
		simulator.TextOnly:      {NoImagesGenerated, "I would rather not"},
		simulator.NoImage:       {NoImagesGenerated, "NO_IMAGE"},
		simulator.AnswerBlocked: {ContentBlocked, "IMAGE_SAFETY"},
		simulator.PromptBlocked: {ContentBlocked, "blocked"},
	} {
		t.Run(string(fault), func(t *testing.T) {
			r := newRig(t)
			r.api.Always(simulator.Behaviour{Fault: fault, Text: "I would rather not"})
			_, err := r.draw(imageAt("a.png"))
			r.wantError(err, want.code, want.phrase)
			r.wantStates(usage.Settled)
			if got := r.spent(); got == 0 || int64(got) != r.api.Bill() || *AsError(err).Bill.Cost != got {
				t.Errorf("recorded %d, billed %d, reported %+v", got, r.api.Bill(), AsError(err).Bill)
			}
			if left, _ := os.ReadDir(r.project); len(left) > 0 {
				t.Errorf("left %v behind", left)
			}
		})
	}
}

func TestMistakesAreRefusedBeforePaying(t *testing.T) {
	r := newRig(t)
	r.write("notes.png", []byte("these are my notes"))
	r.write("old.png", r.encoded(gradient(16, 16), imaging.PNG))
	r.write(".env", []byte("SECRET=1\n"))
	for name, c := range map[string]struct {
		change func(*GenerateImageRequest)
		code   Code
		phrase string
	}{
		"no prompt":          {func(q *GenerateImageRequest) { q.Prompt = " " }, InvalidInput, "give a prompt"},
		"too many":           {func(q *GenerateImageRequest) { q.Count = 11 }, InvalidInput, "from 1 to 10"},
		"unknown extension":  {func(q *GenerateImageRequest) { q.OutputPath = "a.docx" }, InvalidInput, ".docx"},
		"unoffered ratio":    {func(q *GenerateImageRequest) { q.AspectRatio = "7:3:1" }, InvalidInput, "16:9"},
		"unoffered size":     {func(q *GenerateImageRequest) { q.ImageSize = "8k" }, InvalidInput, "choose from 1K"},
		"too many pixels":    {func(q *GenerateImageRequest) { q.Width, q.Height = MaxSide, MaxSide }, InvalidInput, "megapixels"},
		"a text model":       {func(q *GenerateImageRequest) { q.Model = "gemini-3.5-flash-lite" }, InvalidInput, "use a model that has it"},
		"a retired model":    {func(q *GenerateImageRequest) { q.Model = "models/gemini-2.5-flash-image-preview" }, ModelUnavailable, "gemini-nano-banana-2.1"},
		"a missing input":    {func(q *GenerateImageRequest) { q.InputImages = []string{"gone.png"} }, InvalidInput, "gone.png"},
		"secrets as input":   {func(q *GenerateImageRequest) { q.InputImages = []string{"old.png", ".env"} }, InvalidInput, ".env"},
		"too large for AVIF": {func(q *GenerateImageRequest) { q.OutputPath, q.Width = "a.avif", 6000 }, InvalidInput, "20 megapixels"},
		"8K as WebP": {func(q *GenerateImageRequest) {
			q.OutputPath, q.Model, q.ImageSize = "a.webp", "gemini-nano-banana-3", "8K"
		}, InvalidInput, "52 megapixels"},
		"bare base64":        {func(q *GenerateImageRequest) { q.InputImages = []string{strings.Repeat("iVBO", 9999)} }, InvalidInput, "data:"},
		"a shell variable":   {func(q *GenerateImageRequest) { q.OutputPath = "$HOME/a.png" }, FileWriteError, "not expanded"},
		"standard output":    {func(q *GenerateImageRequest) { q.OutputPath = "-" }, FileWriteError, "not to a pipe"},
		"a file for folder":  {func(q *GenerateImageRequest) { q.OutputPath = "old.png/a.png" }, FileWriteError, "old.png"},
		"over other content": {func(q *GenerateImageRequest) { q.OutputPath = "notes.png" }, FileWriteError, "notes.png"},
		"overwrite off":      {func(q *GenerateImageRequest) { q.OutputPath, q.Overwrite = "old.png", new(false) }, FileWriteError, "old.png"},
	} {
		req := imageAt("a.png")
		c.change(&req)
		t.Log(name)
		_, err := r.draw(req)
		r.wantError(err, c.code, c.phrase)
	}
	r.wantRequests(0)
	if spent := r.spent(); spent != 0 {
		t.Errorf("spent %s", spent)
	}
}

func TestAServerStartedInTheRootFolderWritesToTheOutputs(t *testing.T) {
	r := newRig(t)
	r.opts.WorkDir = "/"
	if got, want := r.mustDraw(imageAt("a.png")).Images[0].Path, filepath.Join(r.config.settings.OutputDir, "a.png"); got != want {
		t.Errorf("saved at %s, want %s", got, want)
	}
}

func TestVariationsRunTogetherAndFailApart(t *testing.T) {
	r := newRig(t)
	gate := make(chan struct{})
	r.api.Script(func(call simulator.Call) simulator.Behaviour {
		if call.Number == 4 {
			close(gate) // no reply leaves until all four have arrived
		}
		return simulator.Behaviour{Wait: gate, Fault: []simulator.Fault{"", simulator.AnswerBlocked}[call.Number%2]}
	})
	req := imageAt("v.png")
	req.Count = 4
	result := r.mustDraw(req)

	var accounted []string
	for _, file := range result.Images {
		r.wantPicture(file.Path, imaging.PNG, 128, 128)
		accounted = append(accounted, filepath.Base(file.Path))
	}
	for _, failure := range result.Failed {
		r.wantError(failure.Error, ContentBlocked)
		accounted = append(accounted, fmt.Sprintf("v-%d.png", failure.Index))
	}
	slices.Sort(accounted)
	if len(result.Failed) != 2 || !slices.Equal(accounted, []string{"v-1.png", "v-2.png", "v-3.png", "v-4.png"}) {
		t.Errorf("saved %+v, failed %+v", result.Images, result.Failed)
	}
	if int64(*result.Cost) != r.api.Bill() {
		t.Errorf("reported %d, billed %d", *result.Cost, r.api.Bill())
	}
}

func TestAHopelessFailureStopsTheRestOfABatch(t *testing.T) {
	r := newRig(t)
	r.api.Script(func(call simulator.Call) simulator.Behaviour {
		if call.Number == 1 {
			return simulator.Behaviour{Fault: simulator.FreeTier}
		}
		return simulator.Behaviour{Fault: simulator.RateLimited, RetryAfter: maxRetryDelay}
	})
	req := imageAt("v.png")
	req.Count = 3
	_, err := r.draw(req)
	r.wantError(err, QuotaExceeded, "billing")
	r.wantStates(usage.Released, usage.Released, usage.Released)
	if n := len(r.api.Calls()); n > 3 {
		t.Errorf("%d requests were sent", n)
	}
}

func TestExactSizesAreCroppedFromTheNearestRatio(t *testing.T) {
	r := newRigWith(t, simulator.Options{})
	req := imageAt("card.jpg")
	req.Width, req.Height = 1200, 630
	r.mustDraw(req)
	r.wantPicture("card.jpg", imaging.JPEG, 1200, 630)
	if sent := r.api.Calls()[0]; sent.AspectRatio != "16:9" || sent.ImageSize != "1K" {
		t.Errorf("asked for %s at %s", sent.AspectRatio, sent.ImageSize)
	}
}

func TestAnIgnoredRatioIsReported(t *testing.T) {
	r := newRig(t)
	r.api.Always(simulator.Behaviour{IgnoreAspect: true})
	req := imageAt("wide.jpg")
	req.AspectRatio = "16x9"
	result := r.mustDraw(req)
	r.wantWarning(result.Report, "128×128, not the ratio 16:9")
	if file := result.Images[0]; file.Width != 128 || file.Height != 128 {
		t.Errorf("reported %+v", file)
	}
}

func TestMaximumSizesOnlyShrink(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		side := rapid.IntRange(1, 9000)
		got := image.Pt(side.Draw(t, "width"), side.Draw(t, "height"))
		shape := Shape{MaxWidth: side.Draw(t, "max width"), MaxHeight: side.Draw(t, "max height")}
		size := shape.sizeFor(got)
		within := size.X >= 1 && size.Y >= 1 && size.X <= min(got.X, shape.MaxWidth) && size.Y <= min(got.Y, shape.MaxHeight)
		if touches := size == got || size.X == shape.MaxWidth || size.Y == shape.MaxHeight; !within || !touches {
			t.Fatalf("%v became %v", got, size)
		}
	})
}

func TestAPaidPictureThatCannotBeWrittenIsRescued(t *testing.T) {
	r := newRig(t)
	release := r.stall()
	wait := later(func() (*ImageResult, error) { return r.draw(imageAt("art/a.png")) })
	r.awaitRequest()
	r.check(os.RemoveAll(r.path("art")))
	r.write("art", []byte("a file now stands where the folder would go"))
	release()

	_, err := wait()
	rescued, _ := r.store.Rescued()
	if len(rescued) != 1 {
		t.Fatalf("rescued %v after %v", rescued, err)
	}
	r.wantError(err, FileWriteError, rescued[0].Path)
	r.wantPicture(rescued[0].Path, imaging.PNG, 128, 128)
}

func TestACancelledCallThatWasSentIsStillSaved(t *testing.T) {
	r := newRig(t)
	release := r.stall()
	ctx, cancel := context.WithCancel(t.Context())
	wait := later(func() (*ImageResult, error) { return r.GenerateImage(ctx, Caller{}, imageAt("a.png")) })
	r.awaitRequest()
	cancel()
	release()
	_, err := wait()
	r.check(err)
	r.wantPicture("a.png", imaging.PNG, 128, 128)
	r.wantStates(usage.Settled)

	_, err = r.GenerateImage(ctx, Caller{}, imageAt("b.png"))
	r.wantError(err, Cancelled)
	r.wantRequests(1)
}

func TestAReplacedFileIsKeptAndCanBeRestored(t *testing.T) {
	r := newRig(t)
	mine := r.encoded(gradient(30, 20), imaging.PNG)
	r.write("logo.png", mine)
	if kept := r.mustDraw(imageAt("logo.png")).Images[0].Replaced; !bytes.Equal(r.read(kept), mine) {
		t.Fatal("the kept file is not the old one")
	}
	paid := r.read("logo.png")

	ledger, err := r.Ledger(t.Context())
	r.check(err)
	outputs, err := ledger.Outputs(t.Context(), 0, 1)
	r.check(err)
	restored, err := r.Restore(t.Context(), outputs[0])
	r.check(err)
	if !bytes.Equal(r.read("logo.png"), mine) || !bytes.Equal(r.read(restored.Images[0].Replaced), paid) {
		t.Error("restoring did not swap the two files")
	}
	if young, err := r.Prunable(true); err != nil || len(young) > 0 {
		t.Errorf("files kept today can be pruned: %v, %v", young, err)
	}
}

package edit_test

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gemdeck/gemdeck/imaging"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/edit"
	"github.com/gemdeck/gemdeck/server/engine/enginetest"
	"github.com/gemdeck/gemdeck/server/files"
	"github.com/gemdeck/gemdeck/server/output"
)

func TestBatchGivesEachInputItsOwnResult(t *testing.T) {
	r := enginetest.New(t)
	for _, name := range []string{"in [1]/A.JPG", "in [1]/a.png", "in [1]/.hidden.png", "in [1]/deep/a.bmp"} {
		r.WritePicture(name, enginetest.Gradient(60, 40))
	}
	r.Write("in [1]/cut.png", r.Read("in [1]/a.png")[:80])
	r.Write("in [1]/notes.txt", []byte("notes"))
	result := r.Must(r.BatchProcess(t.Context(), call.Caller{}, edit.BatchProcessRequest{
		InputPath: "in [1]", InputPaths: []string{"*/**/*.BMP", "in [1]/a.png"}, OutputDir: "out",
		Operations: edit.BatchOperations{Resize: &edit.Resize{Width: 20, Height: 20}, Format: "png", Suffix: "_s"},
	}))
	var pairs []string
	for _, file := range result.Images {
		r.WantPicture(file.Path, imaging.PNG, 20, 20)
		pairs = append(pairs, filepath.Base(file.Source)+" "+filepath.Base(file.Path))
	}
	if want := []string{"A.JPG A_s.png", "a.png a_s-2.png", "a.bmp a_s.png"}; !slices.Equal(pairs, want) {
		t.Errorf("made %q, want %q", pairs, want)
	}
	if len(result.Failed) != 1 || result.Failed[0].Source != r.Path("in [1]/cut.png") || result.Failed[0].Error.Code != call.InvalidInput {
		t.Errorf("failed: %+v", result.Failed)
	}
}

func TestACancelledBatchReportsWhatItSaved(t *testing.T) {
	r := enginetest.New(t)
	uri := "data:;base64," + base64.StdEncoding.EncodeToString(r.Encoded(enginetest.Gradient(8, 8), imaging.PNG))
	var sources []string
	for range 200 {
		sources = append(sources, "data:x"+files.UniqueName()+uri[len("data:"):])
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	result := r.Must(r.BatchProcess(ctx, call.Caller{Progress: func(string) { cancel() }}, edit.BatchProcessRequest{InputPaths: sources, OutputDir: "out"}))
	if written, _ := os.ReadDir(r.Path("out")); len(written) != len(result.Images) || len(result.Failed) != 200-len(written) || len(written) == 200 {
		t.Errorf("%d files, %d reported and %d failed", len(written), len(result.Images), len(result.Failed))
	}
}

func TestBatchKeepsSubfoldersAndCanBeRunAgain(t *testing.T) {
	r := enginetest.New(t)
	r.WritePicture("nest/a/cover.jpg", enginetest.Gradient(20, 10))
	r.WritePicture("nest/b/c/cover.jpg", enginetest.Gradient(30, 10))
	for dir, inputs := range map[string][]string{"nest/out": {"nest/**/*.jpg"}, "listed": {"nest/a/cover.jpg", "nest/b/c/cover.jpg"}} {
		for range 3 {
			if result := mustRun(r, r.BatchProcess, edit.BatchProcessRequest{InputPaths: inputs, OutputDir: dir}); len(result.Images) != 2 {
				t.Errorf("saved %+v", result.Images)
			}
		}
		r.WantPicture(dir+"/a/cover.jpg", imaging.JPEG, 20, 10)
		r.WantPicture(dir+"/b/c/cover.jpg", imaging.JPEG, 30, 10)
	}
	if kept, err := os.ReadDir(filepath.Join(r.Options.Home, "replaced")); len(kept) != 2 {
		t.Errorf("two contents were kept as %v, %v", kept, err)
	}
}

func TestALongResultReachesAnAgentAsAManifest(t *testing.T) {
	r := enginetest.New(t)
	dot, long := r.Encoded(enginetest.Gradient(4, 4), imaging.PNG), strings.Repeat("n", 200)
	for i := range 45 {
		r.Write(fmt.Sprintf("in/%s%d.png", long, i), dot)
	}
	r.Write("in/zero.png", nil)
	req := edit.BatchProcessRequest{InputPath: "in", OutputDir: "out"}
	if whole := mustRun(r, r.BatchProcess, req); len(whole.Images) != 45 || whole.Manifest != nil {
		t.Errorf("a command got %d of 45 files", len(whole.Images))
	}
	short := r.Must(r.BatchProcess(t.Context(), call.Caller{IsAgent: true}, req))
	if size := len(call.OutcomeOf(short, nil).JSON); size > 8000 || short.SavedCount != 45 || len(short.Images) == 0 || len(short.Failed) != 1 {
		t.Fatalf("%d bytes: %+v", size, short)
	}
	var manifest output.ImageResult
	if err := json.Unmarshal(r.Read(short.Path), &manifest); err != nil || len(manifest.Images) != 45 || len(manifest.Failed) != 1 {
		t.Errorf("the manifest lists %d files: %v", len(manifest.Images), err)
	}
}

package output_test

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gemdeck/gemdeck/imaging"
	"github.com/gemdeck/gemdeck/providers/simulator"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/engine/enginetest"
	"github.com/gemdeck/gemdeck/server/files"
	"github.com/gemdeck/gemdeck/server/models"
	"github.com/gemdeck/gemdeck/server/output"
)

func wantNoSpools(r *enginetest.Rig) {
	r.T.Helper()
	if left, _ := os.ReadDir(filepath.Join(r.Options.Home, "spool")); len(left) > 0 {
		r.T.Errorf("left %v behind", left)
	}
}

func TestWhatArrivedWholeInABrokenReplyIsRescued(t *testing.T) {
	for _, tool := range enginetest.ModelTools() {
		if tool.Name != "generate_image" && tool.Name != "generate_speech" {
			continue
		}
		for _, backend := range tool.Backends {
			r := enginetest.NewOn(t, backend)
			r.API.Always(simulator.Behaviour{Fault: simulator.Cut})
			r.WantError(tool.Call(r, models.ModelOptions{}), call.APIError, "may have been billed")
			r.API.Always(simulator.Behaviour{Fault: simulator.CutLate})
			err := tool.Call(r, models.ModelOptions{})
			kept := r.Rescued()
			if len(kept) != 1 {
				t.Fatalf("%s on %s rescued %v, want only the whole one", tool.Name, backend, kept)
			}
			r.WantError(err, call.APIError, "may have been billed", kept[0].Path)
			r.WantRequests(2)
			wantNoSpools(r)
		}
	}
}

func TestADeadProcessLosesNoWholePictureOrSpeech(t *testing.T) {
	r := enginetest.New(t)
	speech, picture := enginetest.Silence(4800, time.Second), r.Encoded(enginetest.Gradient(32, 32), imaging.PNG)
	for name, content := range map[string][]byte{"a": speech, "b": speech[:3000], "c": picture, "d": picture[:len(picture)/2]} {
		path := filepath.Join(r.Options.Home, "spool", name)
		r.Write(path, content)
		r.Check(os.Chtimes(path, time.Time{}, time.Now().Add(-2*time.Hour)))
	}
	r.MustDraw(enginetest.ImageAt("a.png"))
	r.Check(r.Close())

	kept := r.Rescued()
	for ext, content := range map[string][]byte{".wav": speech, ".png": picture} {
		if len(kept) != 2 || !slices.ContainsFunc(kept, func(file files.Kept) bool {
			return strings.HasSuffix(file.Path, ext) && bytes.Equal(r.Read(file.Path), content)
		}) {
			t.Errorf("rescued %v, want the whole %s and one more", kept, ext)
		}
	}
	wantNoSpools(r)
}

func TestAPaidPictureThatCannotBeWrittenIsRescued(t *testing.T) {
	r := enginetest.New(t)
	release := r.Stall()
	wait := enginetest.Later(func() (*output.ImageResult, error) { return r.Draw(enginetest.ImageAt("art/a.png")) })
	r.AwaitRequest()
	r.Check(os.RemoveAll(r.Path("art")))
	r.Write("art", []byte("a file now stands where the folder would go"))
	release()

	_, err := wait()
	rescued := r.Rescued()
	if len(rescued) != 1 {
		t.Fatalf("rescued %v after %v", rescued, err)
	}
	r.WantError(err, call.FileWriteError, rescued[0].Path)
	r.WantPicture(rescued[0].Path, imaging.PNG, 128, 128)
}

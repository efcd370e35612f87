package engine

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
	"github.com/gemdeck/gemdeck/server/files"
)

func (r *rig) rescued() []files.Kept {
	r.t.Helper()
	kept, err := r.store.Rescued()
	r.check(err)
	return kept
}

func (r *rig) wantNoSpools() {
	r.t.Helper()
	if left, _ := os.ReadDir(filepath.Join(r.opts.Home, "spool")); len(left) > 0 {
		r.t.Errorf("left %v behind", left)
	}
}

func TestWhatArrivedWholeInABrokenReplyIsRescued(t *testing.T) {
	for _, tool := range modelTools() {
		if tool.name != "generate_image" && tool.name != "generate_speech" {
			continue
		}
		for _, backend := range tool.backends {
			r := newRigOn(t, backend)
			r.api.Always(simulator.Behaviour{Fault: simulator.Cut})
			r.wantError(tool.call(r, ModelOptions{}), APIError, "may have been billed")
			r.api.Always(simulator.Behaviour{Fault: simulator.CutLate})
			err := tool.call(r, ModelOptions{})
			kept := r.rescued()
			if len(kept) != 1 {
				t.Fatalf("%s on %s rescued %v, want only the whole one", tool.name, backend, kept)
			}
			r.wantError(err, APIError, "may have been billed", kept[0].Path)
			r.wantRequests(2)
			r.wantNoSpools()
		}
	}
}

func TestADeadProcessLosesNoWholePictureOrSpeech(t *testing.T) {
	r := newRig(t)
	speech, picture := silence(4800, time.Second), r.encoded(gradient(32, 32), imaging.PNG)
	for name, content := range map[string][]byte{"a": speech, "b": speech[:3000], "c": picture, "d": picture[:len(picture)/2]} {
		path := filepath.Join(r.opts.Home, "spool", name)
		r.write(path, content)
		r.check(os.Chtimes(path, time.Time{}, time.Now().Add(-2*time.Hour)))
	}
	r.mustDraw(imageAt("a.png"))
	r.check(r.Close())

	kept := r.rescued()
	for ext, content := range map[string][]byte{".wav": speech, ".png": picture} {
		if len(kept) != 2 || !slices.ContainsFunc(kept, func(file files.Kept) bool {
			return strings.HasSuffix(file.Path, ext) && bytes.Equal(r.read(file.Path), content)
		}) {
			t.Errorf("rescued %v, want the whole %s and one more", kept, ext)
		}
	}
	r.wantNoSpools()
}

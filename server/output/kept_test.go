package output_test

import (
	"bytes"
	"testing"
	"time"

	"github.com/gemdeck/gemdeck/imaging"
	"github.com/gemdeck/gemdeck/server/engine/enginetest"
)

func TestAReplacedFileIsKeptAndCanBeRestored(t *testing.T) {
	r := enginetest.New(t)
	mine := r.Encoded(enginetest.Gradient(30, 20), imaging.PNG)
	r.Write("logo.png", mine)
	if kept := r.MustDraw(enginetest.ImageAt("logo.png")).Images[0].Replaced; !bytes.Equal(r.Read(kept), mine) {
		t.Fatal("the kept file is not the old one")
	}
	paid := r.Read("logo.png")

	ledger, err := r.Ledger(t.Context())
	r.Check(err)
	outputs, err := ledger.Outputs(t.Context(), 0, 1)
	r.Check(err)
	restored, err := r.Restore(t.Context(), outputs[0])
	r.Check(err)
	if !bytes.Equal(r.Read("logo.png"), mine) || !bytes.Equal(r.Read(restored.Images[0].Replaced), paid) {
		t.Error("restoring did not swap the two files")
	}
	if young, err := r.Prunable(true); err != nil || len(young) > 0 {
		t.Errorf("files kept today can be pruned: %v, %v", young, err)
	}
}

func TestAReplacedFileCanBePrunedAfterThirtyDays(t *testing.T) {
	r := enginetest.New(t)
	r.WritePicture("logo.png", enginetest.Gradient(30, 20))
	replaced := r.MustDraw(enginetest.ImageAt("logo.png")).Images[0].Replaced
	for days, want := range map[int]bool{29: false, 31: true} {
		r.Options.Now = func() time.Time { return time.Now().AddDate(0, 0, days) }
		old, err := r.Neighbour().Prunable(false)
		if r.Check(err); (len(old) == 1 && old[0].Path == replaced) != want {
			t.Errorf("after %d days, %v can be pruned", days, old)
		}
	}
}

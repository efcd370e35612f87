package e2e

import (
	"errors"
	"os"
	"path/filepath"
	"sync"
	"time"
)

// whileSavingConfig runs work while an editor keeps saving config.toml unchanged, in
// the two ways that editors do: it is empty for a moment, or missing.
func (w *world) whileSavingConfig(work func()) {
	path := filepath.Join(w.home(), "config.toml")
	text, err := os.ReadFile(path)
	w.check(err)
	done := make(chan struct{})
	var editor sync.WaitGroup
	defer editor.Wait()
	defer close(done)
	editor.Go(func() {
		for save := 0; ; save++ {
			var err error
			if save%2 == 0 {
				err = os.Truncate(path, 0)
			} else {
				err = os.Rename(path, path+"~")
			}
			time.Sleep(30 * time.Millisecond)
			if err = errors.Join(err, os.WriteFile(path, text, 0o600)); err != nil {
				w.t.Error(err)
			}
			select {
			case <-done:
				return
			case <-time.After(70 * time.Millisecond):
			}
		}
	})
	work()
}

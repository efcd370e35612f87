package input

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"

	"github.com/gemdeck/gemdeck/providers"
)

func TestACallThatJoinedAnUploadLeavesWhenItIsCancelled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		uploads, finish := NewUploads(nil, nil), make(chan struct{})
		join := func(ctx context.Context, name string) <-chan string {
			result := make(chan string, 1)
			go func() {
				file, err := uploads.once(ctx, "same", func() (providers.RemoteFile, error) {
					<-finish
					return providers.RemoteFile{Name: name}, nil
				})
				if errors.Is(err, context.Canceled) {
					file.Name = "cancelled"
				}
				result <- file.Name
			}()
			synctest.Wait()
			return result
		}
		impatient, cancel := context.WithCancel(t.Context())
		first, second, third := join(t.Context(), "first"), join(impatient, "second"), join(t.Context(), "third")
		cancel()
		if got := <-second; got != "cancelled" { // while the upload still runs
			t.Errorf("the cancelled call got %q", got)
		}
		close(finish)
		if a, b := <-first, <-third; a != "first" || b != "first" {
			t.Errorf("the others got %q and %q", a, b)
		}
	})
}

package input

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/server/call"
)

// stuckUploader's files never finish processing.
type stuckUploader struct{ providers.Uploader }

func (stuckUploader) File(_ context.Context, name string) (providers.RemoteFile, error) {
	return providers.RemoteFile{Name: name, State: providers.FileProcessing}, nil
}

func TestProcessingIsAwaitedForFifteenMinutes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		_, err := awaitActive(t.Context(), &call.Call{}, stuckUploader{}, &Medium{Name: "talk.wav"}, providers.RemoteFile{State: providers.FileProcessing})
		if err == nil || call.AsError(err).Code != call.APIError || !strings.Contains(err.Error(), "talk.wav after 15 minutes") || !strings.Contains(err.Error(), "reused") {
			t.Errorf("got %v", err)
		}
		if waited := time.Since(began); waited.Truncate(time.Minute) != 15*time.Minute {
			t.Errorf("gave up after %v", waited)
		}
	})
}

package engine

import (
	"context"
	"testing"
	"testing/synctest"

	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/output"
)

type defaultConfig struct{ call.Config }

func (defaultConfig) Settings() (call.Settings, error) { return call.Settings{}, nil }

func TestIdenticalCallsForOnePathRunOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e := New(Options{Home: t.TempDir(), Config: defaultConfig{}})
		defer e.Close()
		imageAt := func(path string) GenerateImageRequest {
			return GenerateImageRequest{Prompt: "a lighthouse", Options: output.Options{OutputPath: path}}
		}
		started, gate := make(chan string, 10), make(chan struct{})
		for _, req := range []GenerateImageRequest{imageAt("a.png"), imageAt("a.png"), imageAt("b.png"), imageAt(""), imageAt("")} {
			go performOnce(t.Context(), e, call.Caller{}, "generate_image", req.OutputPath, req, func(ctx context.Context, _ *paidCall) (*output.ImageResult, error) { //nolint:errcheck // only the starts are counted
				started <- req.OutputPath
				<-gate
				return &output.ImageResult{}, ctx.Err()
			})
		}
		synctest.Wait()
		close(gate)
		synctest.Wait()
		if len(started) != 4 {
			t.Errorf("%d of five calls ran, want all but the repeat of a.png", len(started))
		}
	})
}

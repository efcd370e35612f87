package server

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/engine"
)

// lockedConfig fails the test when it is asked for a credential.
type lockedConfig struct {
	fixedConfig
	t *testing.T
}

func (c lockedConfig) Credential(ctx context.Context, backend providers.Backend) (call.Credential, error) {
	c.t.Errorf("the %s credential was looked up", backend)
	return c.fixedConfig.Credential(ctx, backend)
}

func TestStartingNeedsNoCredentialAndNoNetwork(t *testing.T) {
	api := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("%s was requested", r.URL) }))
	defer api.Close()
	const greeting = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","clientInfo":{"name":"tester"}}}
{"jsonrpc":"2.0","method":"notifications/initialized"}
{"jsonrpc":"2.0","id":2,"method":"tools/list"}
`
	for _, backend := range providers.Backends() {
		settings := fixedConfig{Zone: time.UTC, Backend: backend, BaseURLs: map[providers.Backend]string{backend: api.URL}}
		e := engine.New(engine.Options{Home: t.TempDir(), Config: lockedConfig{settings, t}})
		s, err := New(e, Options{})
		if err != nil {
			t.Fatal(err)
		}
		var out strings.Builder
		if err := s.ServeStdio(t.Context(), strings.NewReader(greeting), &out); err != nil || !strings.Contains(out.String(), `"generate_image"`) {
			t.Errorf("%v: %.300s", err, &out)
		}
		if err := e.Close(); err != nil { // it waits for the background work
			t.Error(err)
		}
	}
}

func TestLinesAreCutAtTheLimitHoweverTheyArrive(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const limit = 5
		chunks := rapid.SliceOf(rapid.StringMatching(`[ab\n]{0,12}`)).Draw(t, "chunks")
		var input []io.Reader
		for _, chunk := range chunks {
			input = append(input, strings.NewReader(chunk))
		}
		lines := strings.Split(strings.Join(chunks, ""), "\n")
		for i, line := range lines {
			lines[i] = line[:min(len(line), limit)]
		}
		got, err := io.ReadAll(&lineCutter{Reader: io.MultiReader(input...), limit: limit})
		if want := strings.Join(lines, "\n"); err != nil || string(got) != want {
			t.Fatalf("got %q, %v; want %q", got, err, want)
		}
	})
}

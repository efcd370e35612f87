package server

import (
	"context"
	"encoding/json"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"
	mcpserver "github.com/mark3labs/mcp-go/server"

	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/providers/simulator"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/engine"
	"github.com/gemdeck/gemdeck/server/guard"
	"github.com/gemdeck/gemdeck/server/output"
	"github.com/gemdeck/gemdeck/server/tools"
)

const testToken = "the-test-token"

// fixedConfig is settings that never change, and the simulator's key.
type fixedConfig call.Settings

func (c fixedConfig) Settings() (call.Settings, error) { return call.Settings(c), nil }

func (fixedConfig) Credential(_ context.Context, backend providers.Backend) (call.Credential, error) {
	return call.Credential{Backend: backend, Key: simulator.Key, Source: "the test"}, nil
}

// A host is a server on HTTP, with its engine and the simulator behind it.
type host struct {
	t   *testing.T
	api *simulator.Simulator
	url string
}

func newHost(t *testing.T, wait time.Duration) *host {
	t.Helper()
	h, s := newServer(t, wait)
	h.serve(s)
	return h
}

// newServer returns a server that is not yet on any transport.
func newServer(t *testing.T, wait time.Duration, changes ...func(*fixedConfig)) (*host, *Server) {
	t.Helper()
	h := &host{t: t, api: simulator.New(simulator.Options{SmallPictures: true})}
	api := httptest.NewServer(h.api)
	t.Cleanup(api.Close)
	config := fixedConfig{
		Zone: time.UTC, Backend: providers.Gemini, Wait: wait, OutputDir: t.TempDir(),
		BaseURLs: map[providers.Backend]string{providers.Gemini: api.URL},
	}
	for _, change := range changes {
		change(&config)
	}
	e := engine.New(engine.Options{Home: t.TempDir(), WorkDir: t.TempDir(), Config: config})
	s, err := New(e, Options{Version: "test"})
	h.check(err)
	t.Cleanup(func() { h.check(e.Close()) })
	return h, s
}

func (h *host) serve(s *Server) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	h.check(err)
	h.url = "http://" + listener.Addr().String() + Endpoint
	served := make(chan error)
	go func() { served <- s.ServeOn(h.t.Context(), listener, guard.Guard{Token: testToken}) }()
	h.t.Cleanup(func() { h.check(<-served) })
}

func (h *host) check(err error) {
	h.t.Helper()
	if err != nil {
		h.t.Fatal(err)
	}
}

func (h *host) connect(options ...client.ClientOption) *client.Client {
	h.t.Helper()
	link, err := transport.NewStreamableHTTP(h.url, transport.WithHTTPHeaders(map[string]string{"Authorization": "Bearer " + testToken}))
	h.check(err)
	c := client.NewClient(link, options...)
	h.check(c.Start(h.t.Context()))
	_, err = c.Initialize(h.t.Context(), mcp.InitializeRequest{Params: mcp.InitializeParams{ClientInfo: mcp.Implementation{Name: "tester", Version: "1"}}})
	h.check(err)
	h.t.Cleanup(func() { _ = c.Close() })
	return c
}

// answer is a tool's result, with the fields that tests look at.
type answer struct {
	whole  *mcp.CallToolResult
	text   string
	Status string
	JobID  string `json:"job_id"`
	Images []output.File
	Error  *call.Error
}

func (h *host) call(c *client.Client, params mcp.CallToolParams) answer {
	h.t.Helper()
	result, err := c.CallTool(h.t.Context(), mcp.CallToolRequest{Params: params})
	h.check(err)
	got := answer{whole: result, text: result.Content[0].(mcp.TextContent).Text}
	h.check(json.Unmarshal([]byte(got.text), &got))
	return got
}

func calling(tool, arguments string) mcp.CallToolParams {
	return mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)}
}

func TestTheEndpointIsGuarded(t *testing.T) {
	h := newHost(t, time.Minute)
	for want, change := range map[int]func(*http.Request){
		http.StatusUnauthorized: func(r *http.Request) { r.Header.Del("Authorization") },
		http.StatusForbidden:    func(r *http.Request) { r.Header.Set("Origin", "https://example.com") },
		http.StatusOK:           func(*http.Request) {},
	} {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, h.url,
			strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18"}}`))
		h.check(err)
		request.Header = http.Header{"Authorization": {"Bearer " + testToken}, "Content-Type": {"application/json"}}
		change(request)
		response, err := http.DefaultClient.Do(request)
		h.check(err)
		response.Body.Close()
		if response.StatusCode != want {
			t.Errorf("status %d, want %d", response.StatusCode, want)
		}
	}
}

func TestResultsAreOneJSONObjectAndPicturesOnlyOnRequest(t *testing.T) {
	h := newHost(t, time.Minute)
	c := h.connect()

	plain := h.call(c, calling("generate_image", `{"prompt":"a lighthouse","count":"2","imageSize":"1k","quality":null}`))
	if len(plain.Images) != 2 || len(plain.whole.Content) != 1 || plain.whole.StructuredContent == nil || plain.whole.IsError {
		t.Errorf("got %+v", plain.whole)
	}
	previewed := h.call(c, calling("generate_image", `{"prompt":"a lighthouse","preview":true}`))
	if len(previewed.whole.Content) != 2 || previewed.whole.Content[1].(mcp.ImageContent).MIMEType != "image/jpeg" || previewed.whole.StructuredContent != nil {
		t.Errorf("got %+v", previewed.whole)
	}
	mistaken := h.call(c, calling("generate_image", `{"prompt":"a lighthouse","output_pth":"a.png"}`))
	if !mistaken.whole.IsError || mistaken.Error.Code != call.InvalidInput || !strings.Contains(mistaken.Error.Message, "output_path") {
		t.Errorf("got %s", mistaken.text)
	}
	if stats := h.call(c, calling("get_usage_stats", `{}`)); !strings.Contains(stats.text, `"tester"`) {
		t.Errorf("the client is not named in %s", stats.text)
	}
}

func TestDottedNamesAreCallableButUnlisted(t *testing.T) {
	h := newHost(t, time.Minute)
	c := h.connect()
	if got := h.call(c, calling("gemini.generateText", `{"prompt":"hello"}`)); got.whole.IsError {
		t.Error(got.text)
	}
	list, err := c.ListTools(t.Context(), mcp.ListToolsRequest{})
	h.check(err)
	if len(list.Tools) != len(tools.All()) {
		t.Errorf("%d tools are listed, of %d", len(list.Tools), len(tools.All()))
	}
}

func TestALongCallSendsProgress(t *testing.T) {
	h := newHost(t, time.Minute)
	hear := h.api.Stall() // the model answers only once progress has arrived
	c := h.connect()
	c.OnNotification(func(n mcp.JSONRPCNotification) {
		if n.Method == "notifications/progress" && n.Params.AdditionalFields["progressToken"] == "mine" {
			hear()
		}
	})
	params := calling("generate_image", `{"prompt":"a lighthouse"}`)
	params.Meta = &mcp.Meta{ProgressToken: "mine"}
	if got := h.call(c, params); len(got.Images) != 1 {
		t.Error(got.text)
	}
}

func TestALongerCallIsCollectedWithGetJob(t *testing.T) {
	h := newHost(t, 50*time.Millisecond)
	release := h.api.Stall()
	got := h.call(h.connect(), calling("generate_image", `{"prompt":"a lighthouse"}`))
	release()
	if got.Status != "running" || got.whole.IsError || !strings.Contains(got.text, "nothing is saved yet") {
		t.Fatal(got.text)
	}
	for another := h.connect(); got.Status == "running"; {
		got = h.call(another, calling("get_job", `{"job_id":"`+got.JobID+`"}`))
	}
	if got.Status != "done" || len(got.Images) != 1 {
		t.Error(got.text)
	}
}

type oneRoot string

func (r oneRoot) ListRoots(context.Context, mcp.ListRootsRequest) (*mcp.ListRootsResult, error) {
	return &mcp.ListRootsResult{Roots: []mcp.Root{{URI: (&url.URL{Scheme: "file", Path: string(r)}).String()}}}, nil
}

func TestRelativePathsStartFromTheClientsRoot(t *testing.T) {
	h := newHost(t, time.Minute)
	root := filepath.Join(t.TempDir(), "my project")
	got := h.call(h.connect(client.WithRootsHandler(oneRoot(root))), calling("generate_image", `{"prompt":"a lighthouse","output_path":"a.png"}`))
	if _, err := os.Stat(filepath.Join(root, "a.png")); err != nil || len(h.api.Calls()) != 1 {
		t.Errorf("%v after %d requests: %s", err, len(h.api.Calls()), got.text)
	}
}

// lateRoot names its root only once it is told to, and reports how long it was given.
type lateRoot struct {
	oneRoot
	answers  atomic.Bool
	patience time.Duration
}

func (r *lateRoot) ListRoots(ctx context.Context, req mcp.ListRootsRequest) (*mcp.ListRootsResult, error) {
	deadline, _ := ctx.Deadline()
	if r.patience = time.Until(deadline); r.answers.Load() {
		return r.oneRoot.ListRoots(ctx, req)
	}
	<-ctx.Done()
	return nil, ctx.Err()
}

func TestAClientThatNeverNamesItsRootsIsWaitedForOnce(t *testing.T) {
	_, s := newServer(t, time.Minute)
	synctest.Test(t, func(t *testing.T) {
		root := &lateRoot{oneRoot: "/project"}
		ctx := s.mcp.WithContext(t.Context(), mcpserver.NewInProcessSessionWithHandlers("late", nil, nil, root))
		for i, want := range []time.Duration{rootsTimeout, rootsTimeoutAfterSilence, rootsTimeoutAfterSilence, rootsTimeout} {
			root.answers.Store(i >= 2)
			if answer := s.askRoots(ctx); root.patience != want || (answer != nil) != (i >= 2) {
				t.Errorf("question %d got %v, with %v to answer", i, answer, root.patience)
			}
		}
	})
}

package server

import (
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/engine"
	"github.com/gemdeck/gemdeck/server/message"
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
		if s.ServeStdio(t.Context(), Stdio{In: strings.NewReader(greeting), Out: &out}); !strings.Contains(out.String(), `"generate_image"`) {
			t.Errorf("%.300s", &out)
		}
		if err := e.Close(); err != nil { // it waits for the background work
			t.Error(err)
		}
	}
}
func tooManyValues() string { return `{"images":[` + strings.Repeat("1,", message.MaxValues) + `1]}` }

func TestAnOversizedOrBrokenLineHarmsNoOtherRequest(t *testing.T) {
	c := newStdioClient(t, `{}`, nil)
	c.start("1", "analyze_image", tooManyValues())
	if got := c.hear(); string(got.ID) != "1" || !got.Result.IsError || !strings.Contains(got.text(), "INVALID_INPUT") {
		t.Errorf("the oversized call gave %+v", got)
	}
	c.say(`"method":"ping","params":` + tooManyValues() + `,"id":"two"`)
	if got := c.hear(); string(got.ID) != `"two"` || got.Error.Code != mcp.INVALID_REQUEST {
		t.Errorf("the oversized ping gave %+v", got)
	}
	c.start("3", "get_status", `{nonsense}`)
	if got := c.hear(); got.Error.Code != mcp.PARSE_ERROR {
		t.Errorf("the broken line gave %+v", got)
	}
	c.start("4", "get_status", `{}`)
	if got := c.hear(); string(got.ID) != "4" || got.Result.IsError {
		t.Errorf("the next call gave %+v", got)
	}
}

func TestAWorkerReachesItsClientForRootsAndProgress(t *testing.T) {
	c := newStdioClient(t, `{"roots":{}}`, nil)
	root, release := t.TempDir(), c.api.Stall()
	defer release()
	c.say(`"id":1,"method":"tools/call","params":{"name":"generate_image","arguments":{"prompt":"a","output_path":"a.png"},"_meta":{"progressToken":1}}`)
	for got := c.hear(); ; got = c.hear() {
		switch got.Method {
		case "roots/list":
			c.say(`"id":` + string(got.ID) + `,"result":{"roots":[{"uri":"file://` + filepath.ToSlash(root) + `"}]}`)
		case "notifications/progress":
			release()
		default:
			if _, err := os.Stat(filepath.Join(root, "a.png")); err != nil {
				t.Errorf("%v: %+v", err, got)
			}
			return
		}
	}
}

func TestAWorkersQuestionIsAnsweredOrWithdrawn(t *testing.T) {
	c := newStdioClient(t, `{"elicitation":{}}`, func(s *Server) {
		s.mcp.AddTool(mcp.NewTool("ask"), func(ctx context.Context, _ mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			answer, err := s.mcp.RequestElicitation(ctx, mcp.ElicitationRequest{Params: mcp.ElicitationParams{Message: "Go on?", RequestedSchema: map[string]any{"type": "object"}}})
			if err != nil {
				return nil, err
			}
			return mcp.NewToolResultText(string(answer.Action)), nil
		})
	})
	c.start("1", "ask", `{}`)
	c.say(`"id":` + string(c.hear().ID) + `,"result":{"action":"accept"}`)
	if got := c.hear(); got.text() != "accept" {
		t.Errorf("got %+v", got)
	}
	c.start("2", "ask", `{}`)
	question := c.hear()
	c.cancel("2")
	if got := c.hear(); got.Method != "notifications/cancelled" || string(got.Params.RequestID) != string(question.ID) {
		t.Errorf("after the call was cancelled came %+v", got)
	}
}

func TestAScriptsAnswerCountsAsDeliveredThoughItsUnsentWorkWasStopped(t *testing.T) {
	var server *Server
	c := newStdioClient(t, `{}`, func(s *Server) { server = s })
	release := c.api.Stall()
	defer release()
	c.start("1", "generate_text", `{"prompt":"hello"}`)
	for len(c.api.Calls()) == 0 {
		time.Sleep(10 * time.Millisecond)
	}
	c.say(`"method":"` + string(methodStop) + `"`) // as the front does once a script's grace is over
	<-server.unsent.Done()
	release()
	if got := c.hear(); got.Result.IsError {
		t.Fatal(got.text())
	}
	c.leave()
	if left, err := server.engine.ListJobs(t.Context()); err != nil || len(left.Jobs) > 0 {
		t.Errorf("the same request would collect from %+v, %v", left, err)
	}
}

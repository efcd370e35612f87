package server

import (
	"context"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/gemdeck/gemdeck/server/call"
)

// paidWork is a tool that answers when released, whatever its caller does, and counts its lost answers.
type paidWork struct {
	started, cancelled, release chan struct{}
	lost                        atomic.Int32
}

func newPaidWork() *paidWork {
	return &paidWork{started: make(chan struct{}), cancelled: make(chan struct{}), release: make(chan struct{})}
}

func (p *paidWork) offer(s *Server) {
	s.mcp.AddTool(mcp.NewTool("paid"), func(ctx context.Context, _ mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		context.AfterFunc(ctx, func() { close(p.cancelled) })
		close(p.started)
		<-p.release
		outcome := call.Outcome{JSON: []byte(`{"paid":true}`), Lost: func() { p.lost.Add(1) }}
		expectDelivery(ctx, outcome)
		return resultOf(outcome), nil
	})
}

func TestAStdioAnswerIsLostUnlessItsClientCouldHearIt(t *testing.T) {
	for name, c := range map[string]struct {
		act  func(*stdioClient, *paidWork)
		lost int32
	}{
		"heard": {func(c *stdioClient, p *paidWork) { close(p.release); c.hear() }, 0},
		"cancelled": {func(c *stdioClient, p *paidWork) {
			c.cancel("1")
			<-p.cancelled
			close(p.release)
			if rest := c.leave(); rest != "" {
				c.t.Errorf("a cancelled request was answered: %s", rest)
			}
		}, 1},
		"cancelled while it is being written": {func(c *stdioClient, p *paidWork) {
			close(p.release)
			<-p.cancelled // by its own end
			c.cancel("1")
			c.say(`"method":"notifications/initialized"`) // read only once the cancellation is passed on
		}, 1},
		"a failed write": {func(c *stdioClient, p *paidWork) { c.deaf.Store(true); close(p.release); <-c.ended }, 1},
		"hung up": {func(c *stdioClient, p *paidWork) {
			_, err := io.WriteString(c.requests, "\n") // returns once the front is waiting for more
			c.check(err)
			time.Sleep(2 * pipedWithin) // no script waits so long
			c.check(c.requests.Close())
			<-p.cancelled
			close(p.release)
		}, 1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			work := newPaidWork()
			client := newStdioClient(t, `{}`, work.offer)
			client.start("1", "paid", `{}`)
			<-work.started
			c.act(client, work)
			if client.leave(); work.lost.Load() != c.lost {
				t.Errorf("reported lost %d times, want %d", work.lost.Load(), c.lost)
			}
		})
	}
}

func TestAnHTTPAnswerIsLostUnlessItsClientCouldHearIt(t *testing.T) {
	const cancellation = `"method":"notifications/cancelled","params":{"requestId":1}`
	for name, c := range map[string]struct {
		leave    func(h *host, session string, disconnect func())
		answered bool
	}{
		"heard":        {nil, true},
		"cancelled":    {func(h *host, session string, _ func()) { h.post(h.t.Context(), session, cancellation) }, false},
		"disconnected": {func(_ *host, _ string, disconnect func()) { disconnect() }, false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			work := newPaidWork()
			t.Cleanup(func() { // after the server has stopped
				if lost := work.lost.Load(); (lost == 0) != c.answered || lost > 1 {
					t.Errorf("reported lost %d times", lost)
				}
			})
			h, s := newServer(t, time.Minute)
			work.offer(s)
			h.serve(s)
			session := h.openSession("tester")
			ctx, disconnect := context.WithCancel(t.Context())
			defer disconnect()
			body := make(chan string)
			go func() {
				text, _ := h.post(ctx, session, `"id":1,"method":"tools/call","params":{"name":"paid"}`)
				body <- text
			}()
			if <-work.started; c.leave != nil {
				c.leave(h, session, disconnect)
				<-work.cancelled
			}
			close(work.release)
			if got := <-body; strings.Contains(got, "paid") != c.answered {
				t.Errorf("the answer is %q", got)
			}
		})
	}
}

// post returns an empty body when the request fails.
func (h *host) post(ctx context.Context, session, fields string) (body string, _ http.Header) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, h.url, strings.NewReader(`{"jsonrpc":"2.0",`+fields+`}`))
	if err != nil {
		return "", nil
	}
	request.Header = http.Header{"Authorization": {"Bearer " + testToken}, "Content-Type": {"application/json"}, "Mcp-Session-Id": {session}}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", nil
	}
	defer response.Body.Close()
	content, _ := io.ReadAll(response.Body)
	return string(content), response.Header
}

func (h *host) openSession(client string) string {
	_, header := h.post(h.t.Context(), "", `"id":0,"method":"initialize","params":{"protocolVersion":"2025-06-18","clientInfo":{"name":"`+client+`"}}`)
	return header.Get("Mcp-Session-Id")
}

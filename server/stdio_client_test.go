package server

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
)

// stdioClient speaks line by line to a front whose worker is in this process.
type stdioClient struct {
	*host
	requests io.WriteCloser
	answers  *bufio.Reader
	deaf     atomic.Bool // makes writes to it fail
	ended    chan struct{}
}

// heard is the fields of a server's message that tests look at.
type heard struct {
	ID     json.RawMessage
	Method string
	Params struct{ RequestID json.RawMessage }
	Result struct {
		IsError bool
		Content []struct{ Text string }
	}
	Error struct{ Code int }
}

func (h heard) text() string {
	if len(h.Result.Content) == 0 {
		return ""
	}
	return h.Result.Content[0].Text
}

// newStdioClient greets a new server with these capabilities. prepare may add tools to it.
func newStdioClient(t *testing.T, capabilities string, prepare func(*Server)) *stdioClient {
	t.Helper()
	h, s := newServer(t, time.Minute)
	if prepare != nil {
		prepare(s)
	}
	in, requests := io.Pipe()
	answers, out := io.Pipe()
	c := &stdioClient{host: h, requests: requests, answers: bufio.NewReader(answers), ended: make(chan struct{})}
	go func() {
		defer close(c.ended)
		defer out.Close()
		s.ServeStdio(t.Context(), Stdio{In: in, Out: failingWriter{out, &c.deaf}})
	}()
	t.Cleanup(func() { c.leave() })
	c.say(`"id":0,"method":"initialize","params":{"protocolVersion":"2025-11-25","clientInfo":{"name":"tester"},"capabilities":` + capabilities + `}`)
	c.hear()
	return c
}

type failingWriter struct {
	io.Writer
	fails *atomic.Bool
}

func (w failingWriter) Write(p []byte) (int, error) {
	if w.fails.Load() {
		return 0, errors.New("broken pipe")
	}
	return w.Writer.Write(p)
}

func (c *stdioClient) say(fields string) {
	c.t.Helper()
	_, err := io.WriteString(c.requests, `{"jsonrpc":"2.0",`+fields+"}\n")
	c.check(err)
}

// start puts the id last, as the official client does.
func (c *stdioClient) start(id, tool, arguments string) {
	c.t.Helper()
	c.say(`"method":"tools/call","params":{"name":"` + tool + `","arguments":` + arguments + `,"_meta":{}},"id":` + id)
}

func (c *stdioClient) cancel(id string) {
	c.t.Helper()
	c.say(`"method":"` + string(mcp.MethodNotificationCancelled) + `","params":{"requestId":` + id + `}`)
}

func (c *stdioClient) hear() (h heard) {
	c.t.Helper()
	line, err := c.answers.ReadBytes('\n')
	c.check(errors.Join(err, json.Unmarshal(line, &h)))
	return h
}

// leave closes the connection, and returns all that the server still said.
func (c *stdioClient) leave() string {
	_ = c.requests.Close()
	var rest strings.Builder
	_, _ = io.Copy(&rest, c.answers)
	<-c.ended
	return rest.String()
}

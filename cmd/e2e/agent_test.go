package e2e

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"
)

// An agent is a real `gemdeck serve` process, with the client's end of its stdio.
type agent struct {
	*world
	cmd           *exec.Cmd
	stdin, stdout *os.File
	// stderr may be read once exited is closed.
	stderr bytes.Buffer
	exited chan struct{}

	mu      sync.Mutex
	lastID  int
	replies map[int]chan json.RawMessage
}

// args are the arguments of a tool, or the parameters of a request.
type args = map[string]any

// toolResult holds the fields of results that tests look at.
type toolResult struct {
	Success bool
	Error   struct{ Code, Message string }
	Status  string
	JobID   string `json:"job_id"`
	Text    string
	Images  []struct{ Path string }
	// JSON is the whole result.
	JSON string `json:"-"`
}

// serve starts a server, and connects to it under the client's name.
func (w *world) serve(client string) *agent {
	w.t.Helper()
	return w.connect(w.command("serve"), client)
}

func (w *world) connect(server *exec.Cmd, client string) *agent {
	w.t.Helper()
	a := &agent{world: w, cmd: server, exited: make(chan struct{}), replies: map[int]chan json.RawMessage{}}
	theirStdin, stdin, err := os.Pipe()
	w.check(err)
	stdout, theirStdout, err := os.Pipe()
	w.check(err)
	a.stdin, a.stdout = stdin, stdout
	a.cmd.Stdin, a.cmd.Stdout, a.cmd.Stderr = theirStdin, theirStdout, &a.stderr
	markFamily(a.cmd)
	w.check(a.cmd.Start())
	theirStdin.Close()
	theirStdout.Close()
	go func() {
		defer close(a.exited)
		a.listen(stdout)
		_ = a.cmd.Wait() // tests look at cmd.ProcessState
	}()
	w.t.Cleanup(func() {
		a.kill()
		a.hangUp()
	})

	_, greeting := a.request("initialize", args{"protocolVersion": "2025-06-18", "capabilities": args{}, "clientInfo": args{"name": client, "version": "1"}})
	a.receive(greeting)
	a.send(args{"method": "notifications/initialized"})
	return a
}

func (a *agent) listen(stdout io.Reader) {
	lines := bufio.NewScanner(stdout)
	lines.Buffer(nil, 10<<20)
	for lines.Scan() {
		var message struct {
			JSONRPC string
			ID      int
			Result  json.RawMessage
		}
		if json.Unmarshal(lines.Bytes(), &message) != nil || message.JSONRPC != "2.0" {
			a.t.Errorf("stdout holds something other than protocol: %s", lines.Bytes())
		}
		a.mu.Lock()
		if reply, ok := a.replies[message.ID]; ok {
			reply <- message.Result
		}
		a.mu.Unlock()
	}
}

func (a *agent) send(message args) {
	message["jsonrpc"] = "2.0"
	_ = json.NewEncoder(a.stdin).Encode(message) // a server that has gone shows as a missing reply
}

func (a *agent) request(method string, params args) (id int, reply <-chan json.RawMessage) {
	a.mu.Lock()
	a.lastID++
	id = a.lastID
	a.replies[id] = make(chan json.RawMessage, 1)
	reply = a.replies[id]
	a.mu.Unlock()
	a.send(args{"id": id, "method": method, "params": params})
	return id, reply
}

func (a *agent) receive(reply <-chan json.RawMessage) json.RawMessage {
	a.t.Helper()
	select {
	case result := <-reply:
		return result
	case <-time.After(waitLimit):
		a.t.Fatal("the server did not reply")
		return nil
	}
}

// A pendingCall is a tool call that has been sent.
type pendingCall struct {
	*agent
	id    int
	reply <-chan json.RawMessage
}

func (a *agent) start(tool string, arguments args) pendingCall {
	id, reply := a.request("tools/call", args{"name": tool, "arguments": arguments})
	return pendingCall{a, id, reply}
}

func (p pendingCall) cancel() {
	p.send(args{"method": "notifications/cancelled", "params": args{"requestId": p.id}})
}

func (p pendingCall) result() toolResult {
	p.t.Helper()
	var reply struct{ Content []struct{ Text string } }
	p.check(json.Unmarshal(p.receive(p.reply), &reply))
	result := toolResult{JSON: reply.Content[0].Text}
	p.check(json.Unmarshal([]byte(result.JSON), &result))
	return result
}

func (a *agent) call(tool string, arguments args) toolResult {
	a.t.Helper()
	return a.start(tool, arguments).result()
}

// hangUp closes both pipes, as the death of the client does.
func (a *agent) hangUp() {
	a.stdin.Close()
	a.stdout.Close()
}

// kill ends the server and its worker.
func (a *agent) kill() {
	killFamily(a.cmd)
	<-a.exited
}

// awaitExit returns the server's exit code.
func (a *agent) awaitExit() int {
	a.t.Helper()
	select {
	case <-a.exited:
	case <-time.After(waitLimit):
		a.t.Fatal("the server did not exit")
	}
	return a.cmd.ProcessState.ExitCode()
}

// postMCP sends one request to the HTTP endpoint. message is its method and params, as JSON fields.
func postMCP(address, token, session, message string) (*http.Response, error) {
	request, err := http.NewRequest(http.MethodPost, "http://"+address+"/mcp", strings.NewReader(`{"jsonrpc":"2.0","id":1,`+message+`}`))
	if err != nil {
		return nil, err
	}
	request.Header = http.Header{"Content-Type": {"application/json"}, "Authorization": {"Bearer " + token}, "Mcp-Session-Id": {session}}
	return http.DefaultClient.Do(request)
}

package e2e

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"regexp"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"
)

// A soakEnding is how a server is made to stop. Only a killed one may leave work undone.
type soakEnding string

const (
	killed     soakEnding = "kill -9 of every process"
	terminated soakEnding = "SIGTERM"
	hungUp     soakEnding = "hang-up"
	// What clients do to a stdio server: the official one, and those that own its process group.
	closed      soakEnding = "end of input, SIGTERM and kill -9"
	groupKilled soakEnding = "kill -9 of the group"
)

func soakEndings(overHTTP bool) []soakEnding {
	if overHTTP { // which no client starts or kills
		return []soakEnding{killed, terminated, hungUp}
	}
	return []soakEnding{killed, groupKilled, terminated, closed, hungUp}
}

// A soakServer is one `gemdeck serve` process and the client's end of its connection. Unlike an
// [agent], it may be on HTTP, and may die with requests unanswered.
type soakServer struct {
	*soak
	client string
	cmd    *exec.Cmd
	mcp    transport.Interface
	// The client's ends of stdio. Replies come over a socket, as Node has them, since that can
	// refuse more and still give up what it holds.
	stdin, stdout *os.File
	waiting       sync.RWMutex // read-locked by each request
	requests      atomic.Int64

	log    bytes.Buffer
	exited chan struct{}
	ending atomic.Value // its soakEnding

	early footprint
}

func (s *soak) startServer(client string, overHTTP bool) *soakServer {
	server := &soakServer{soak: s, client: client, exited: make(chan struct{})}
	pipe := func() (r, w *os.File) {
		r, w, err := os.Pipe()
		s.check(err)
		return r, w
	}
	stdin, requests := pipe()
	ends, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
	s.check(err)
	replies, stdout := os.NewFile(uintptr(ends[0]), "replies"), os.NewFile(uintptr(ends[1]), "stdout")
	notes, stderr := pipe()
	server.cmd, server.stdin, server.stdout = inOwnGroup(s.command("serve")), requests, replies
	if overHTTP {
		server.cmd = s.command("serve", "--http", "--port", "0", "--no-auth")
	}
	server.cmd.Env = append(server.cmd.Env, vitalsVariable+"="+server.vitalsSocket())
	server.cmd.Stdin, server.cmd.Stdout, server.cmd.Stderr = stdin, stdout, stderr
	s.check(server.cmd.Start())
	s.t.Cleanup(func() { killFamily(server.cmd) }) // for a soak that stops early
	for _, theirs := range []*os.File{stdin, stdout, stderr} {
		theirs.Close()
	}
	log := bufio.NewReader(notes)
	server.mcp = transport.NewIO(replies, requests, nil)
	if overHTTP {
		banner, err := log.ReadString('\n')
		s.check(err)
		server.mcp, err = transport.NewStreamableHTTP(regexp.MustCompile(`http://\S+`).FindString(banner), transport.WithHTTPLogger(slog.New(slog.DiscardHandler)))
		s.check(err)
	}
	go func() {
		defer close(server.exited)
		defer notes.Close()
		_, _ = server.log.ReadFrom(log)
		_ = server.cmd.Wait() // end looks at the exit status
	}()
	s.check(server.mcp.Start(s.t.Context()))
	server.request(s.t.Context(), "initialize", mcp.InitializeParams{ProtocolVersion: "2025-06-18", ClientInfo: mcp.Implementation{Name: client}})
	server.notify("notifications/initialized", nil)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.servers = append(s.servers, server)
	return server
}

// request returns nil if ctx ends, which cancels the request, or if the server is made to stop.
func (server *soakServer) request(ctx context.Context, method string, params any) json.RawMessage {
	server.waiting.RLock()
	defer server.waiting.RUnlock()
	id := server.requests.Add(1)
	waiting, stop := context.WithTimeout(ctx, 2*time.Minute)
	defer stop()
	reply, err := server.mcp.SendRequest(waiting, transport.JSONRPCRequest{JSONRPC: mcp.JSONRPC_VERSION, ID: mcp.NewRequestId(id), Method: method, Params: params})
	switch {
	case err == nil && reply.Error == nil:
		return reply.Result
	case ctx.Err() != nil:
		server.notify("notifications/cancelled", args{"requestId": id})
	case server.ending.Load() == nil:
		server.fail("results", "%s did not answer %s: %v %+v", server.client, method, err, reply)
	}
	return nil
}

func (server *soakServer) notify(method string, params args) {
	notification := mcp.Notification{Method: method, Params: mcp.NotificationParams{AdditionalFields: params}}
	// The server may have been ended meanwhile.
	_ = server.mcp.SendNotification(server.t.Context(), mcp.JSONRPCNotification{JSONRPC: mcp.JSONRPC_VERSION, Notification: notification})
}

func (server *soakServer) call(ctx context.Context, tool string, arguments args) []byte {
	reply := server.request(ctx, "tools/call", args{"name": tool, "arguments": arguments})
	if reply == nil {
		return nil
	}
	var result struct{ Content []struct{ Text string } }
	server.check(json.Unmarshal(reply, &result))
	return []byte(result.Content[0].Text)
}

func (server *soakServer) end(how soakEnding) {
	server.ending.Store(how)
	// A server that died by itself is reported below.
	switch _, overHTTP := server.mcp.(*transport.StreamableHTTP); {
	case how == killed:
		killFamily(server.cmd)
	case how == groupKilled:
		_ = syscall.Kill(-server.cmd.Process.Pid, syscall.SIGKILL)
	case how == closed:
		server.stdin.Close()
		for _, signal := range []os.Signal{syscall.SIGTERM, syscall.SIGKILL} {
			time.Sleep(5 * time.Millisecond) // its two seconds, at the pace of this API
			_ = server.cmd.Process.Signal(signal)
		}
	case how == terminated:
		_ = server.cmd.Process.Signal(syscall.SIGTERM)
	case overHTTP:
		_ = server.cmd.Process.Signal(syscall.SIGHUP)
	default:
		server.check(syscall.Shutdown(int(server.stdout.Fd()), syscall.SHUT_RD))
		server.stdin.Close()
	}
	if !server.eventually(func() bool { return len(familyOf(server.cmd)) == 0 }) {
		server.fail("exits", "%s is still running a minute after %s", server.client, how)
		killFamily(server.cmd)
	}
	<-server.exited
	server.waiting.Lock() // answers that were written are still read
	_ = server.mcp.Close()
	server.stdin.Close()
	server.stdout.Close()
	server.waiting.Unlock()

	clean := server.cmd.ProcessState.Success() || how == killed || how == groupKilled || how == closed
	if !clean || mentionsAny(server.log.Bytes(), "DATA RACE", "panic:") {
		server.fail("exits", "after %s, %s ended with %v:\n%s", how, server.client, server.cmd.ProcessState, &server.log)
	}
	if how == killed && !*soakLong {
		server.expireLeases()
	}
}

// expireLeases spares the short soak the half minute that a dead server's leases last.
func (server *soakServer) expireLeases() {
	server.check(execSQL(server.ledgerPath(), fmt.Sprintf(`
		UPDATE holds SET lease_until = 0 WHERE call_id IN (SELECT c.id FROM calls c JOIN kinds k ON k.id = c.kind WHERE client = '%[1]s');
		UPDATE jobs SET lease_until = 0 WHERE client = '%[1]s'`, server.client)))
}

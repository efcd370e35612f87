//go:build unix

package e2e

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/gemdeck/gemdeck/providers/simulator"
)

// A pane is a real terminal, in which gemdeck runs.
type pane struct{ *world }

// inTerminal starts gemdeck in tmux, on a free port unless the world names one.
func (w *world) inTerminal(command string) pane {
	if _, err := exec.LookPath("tmux"); err != nil && os.Getenv("CI") == "" {
		w.t.Skip("tmux is not installed")
	}
	w.env = append([]string{"PORT=0", "LANG=C.UTF-8", "SHELL=/bin/sh"}, w.env...)
	p := pane{w}
	p.tmux("new-session", "-d", "-x", "140", "-y", "40",
		`before=$(stty -g); sh -c 'echo $$ >pid; exec gemdeck `+command+`'; code=$?; `+
			`[ "$before" = "$(stty -g)" ] && echo "exit $code, modes restored"; read -r _`)
	w.t.Cleanup(func() { p.tmux("kill-server") })
	return p
}

func (p pane) tmux(args ...string) string {
	p.t.Helper()
	cmd := exec.Command("tmux", append([]string{"-u", "-S", "tmux.sock", "-f", os.DevNull}, args...)...)
	cmd.Dir, cmd.Env = p.project, p.env
	out, err := cmd.CombinedOutput()
	if err != nil {
		p.t.Fatalf("tmux %v: %v\n%s", args, err, out)
	}
	return string(out)
}

func (p pane) press(keys ...string) pane {
	p.tmux(append([]string{"send-keys"}, keys...)...)
	return p
}

// shows waits for the pattern, in which a space is any run of them, and returns its groups.
func (p pane) shows(pattern string) []string {
	p.t.Helper()
	wanted := regexp.MustCompile(strings.ReplaceAll(pattern, " ", " +"))
	for deadline := time.Now().Add(waitLimit); ; time.Sleep(50 * time.Millisecond) {
		screen := p.tmux("capture-pane", "-p")
		if match := wanted.FindStringSubmatch(screen); match != nil {
			return match
		}
		if time.Now().After(deadline) {
			p.t.Fatalf("the terminal never showed %q:\n%s", pattern, screen)
		}
	}
}

func (p pane) endsCleanly() {
	p.t.Helper()
	p.shows("exit 0, modes restored")
	if state := p.tmux("display-message", "-p", "alternate=#{alternate_on} cursor=#{cursor_flag}"); state != "alternate=0 cursor=1\n" {
		p.t.Errorf("the terminal was left with %s", state)
	}
}

func TestDashboardServesAndFinishesPaidCalls(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	p := w.inTerminal("")
	address, token := p.shows(`MCP (127\.0\.0\.1:\d+)`)[1], strings.TrimSpace(w.run("token"))
	var session string
	for given, want := range map[string]int{"guessed": http.StatusUnauthorized, token: http.StatusOK} {
		reply, err := postMCP(address, given, "",
			`"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"over-http","version":"1"}}`)
		w.check(err)
		w.check(reply.Body.Close())
		if session = cmp.Or(session, reply.Header.Get("Mcp-Session-Id")); reply.StatusCode != want {
			t.Fatalf("got status %d, want %d", reply.StatusCode, want)
		}
	}

	w.serve("over-stdio").call("generate_image", args{"prompt": "a fox"})
	p.shows(`✓ \S+ over-stdio generate_image .* \$0\.03`)

	release, answered := w.stall(), make(chan error, 1)
	go func() {
		reply, err := postMCP(address, token, session, `"method":"tools/call","params":{"name":"generate_image","arguments":{"prompt":"a fox","output_path":"fox.jpg"}}`)
		if err == nil {
			_, err = io.Copy(io.Discard, reply.Body)
			err = errors.Join(err, reply.Body.Close())
		}
		answered <- err
	}()
	w.awaitRequests(2)
	p.press("q").shows("1 paid call still running")
	p.press("y").shows("Finishing what is already paid for")
	release()
	w.check(<-answered)
	p.endsCleanly()
	_, err := os.Stat(filepath.Join(w.project, "fox.jpg"))
	w.check(err)
}

func TestDashboardIsAViewerOnATakenPort(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	w.check(err)
	defer taken.Close()
	port := taken.Addr().(*net.TCPAddr).Port
	w.env = append(w.env, fmt.Sprint("PORT=", port))
	p := w.inTerminal("")
	p.shows(fmt.Sprintf("(?s)viewer.*port %d is taken", port))

	p.press("b", "0.01", "Enter").shows(`spent of \$0\.01`)
	w.serve("codex").call("generate_image", args{"prompt": "a fox"})
	p.shows("codex generate_image over budget refused")

	text, err := os.ReadFile(filepath.Join(w.project, "pid"))
	w.check(err)
	pid, err := strconv.Atoi(strings.TrimSpace(string(text)))
	w.check(errors.Join(err, syscall.Kill(pid, syscall.SIGTERM)))
	p.endsCleanly()
}

func TestDashboardOpensAnOutputInTheViewer(t *testing.T) {
	t.Parallel()
	w, viewers := newWorld(t), t.TempDir()
	// This viewer complains, and stays open for as long as gemdeck does.
	script := "#!/bin/sh\necho complaint; echo \"$1\" >opened; while kill -0 $PPID; do sleep 0.1; done\n"
	for _, name := range []string{"xdg-open", "open"} {
		w.check(os.WriteFile(filepath.Join(viewers, name), []byte(script), 0o700))
	}
	w.env = append(w.env, "PATH="+viewers+":"+os.Getenv("PATH"))
	w.run("generate", "a fox", "--out", "fox #1.jpg")
	p := w.inTerminal("")
	p.shows("o open")
	p.press("o")
	w.await("the viewer", func() bool {
		opened, _ := os.ReadFile(filepath.Join(w.project, "opened"))
		return strings.HasSuffix(string(opened), "/fox%20%231.jpg\n")
	})
	if strings.Contains(p.tmux("capture-pane", "-p"), "complaint") {
		t.Error("the viewer wrote on the screen")
	}
	p.press("q").endsCleanly()
}

func TestDashboardStoresAndRemovesAKey(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.env = append(w.env, "GEMINI_API_KEY=", "GEMDECK_PASSPHRASE=")
	p := w.inTerminal("")
	p.shows("Welcome to gemdeck")
	p.press("Enter", "not-the-key", "Enter").shows("✗")
	p.press("C-u", simulator.Key, "Enter").shows(`(?s)Live.*\n (✓|t today)`)
	w.run("text", "hello")

	p.press("6").shows("gemini •+6789 encrypted file")
	p.press("x", "y").shows("gemini not set")
	if err := w.command("text", "hello").Run(); err == nil {
		t.Error("the key still works")
	}
	p.press("q").endsCleanly()
}

func TestDemoLeavesNoTrace(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	scratch := t.TempDir()
	w.env = append(w.env, "TMPDIR="+scratch, "DAILY_BUDGET_USD=0")
	p := w.inTerminal("demo")
	p.shows("DEMO .* 3 agents")
	p.press("3").shows(`\.(jpg|png) \d+×\d+ \$0\.0`)
	p.press("6", "Enter", "a-real-key", "Enter").shows("the demo keeps no credentials")
	p.press("C-c").endsCleanly()

	for dir, want := range map[string][]string{w.userHome: nil, scratch: nil, w.project: {"pid", "tmux.sock"}} {
		entries, err := os.ReadDir(dir)
		w.check(err)
		for _, entry := range entries {
			if !slices.Contains(want, entry.Name()) {
				t.Errorf("the demo left %s in %s", entry.Name(), dir)
			}
		}
	}
	if len(w.api.Calls()) > 0 {
		t.Error("the demo called the user's own API address")
	}
}

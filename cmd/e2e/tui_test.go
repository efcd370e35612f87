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
	"github.com/gemdeck/gemdeck/usage"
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

// wantOnDashboard checks each place that shows the spending, of which all is today's and in one project, under a limit of $5.
func (w *world) wantOnDashboard(spent usage.Money) {
	w.t.Helper()
	p, amount := w.inTerminal(""), regexp.QuoteMeta(spent.String())
	project := regexp.QuoteMeta(filepath.Base(w.project))
	for _, pattern := range []string{amount + `/\$5\.00`, amount + ` spent of`, `Last 14 days ─+ ` + amount, project + ` ━+ ` + amount} {
		p.shows(pattern)
	}
	p.shows(regexp.QuoteMeta((5*usage.Dollar - spent).String()))
	p.press("4").shows(`Everything ` + amount + `/`)
	p.press("j").shows(`(?s)╭─ ` + project + `.*This month ` + amount + ` for`)
	p.press("Enter").shows(`Calls of ` + project + `.* ` + amount + ` for`)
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
	p.shows(`✓ \S+ over-stdio .*generate_image .* \$0\.03`)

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
	p.shows("codex .*generate_image over daily limit refused")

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

func TestFirstRunIsTheStepsOfSetup(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.env = append(w.env, "GEMINI_API_KEY=", "GEMDECK_PASSPHRASE=", "TZ=Asia/Tokyo")
	w.check(os.Mkdir(filepath.Join(w.userHome, ".cursor"), 0o700))
	p := w.inTerminal("")
	p.shows("Welcome to gemdeck")
	p.press("Enter", "not-the-key", "Enter").shows("✗")
	p.press("C-u", "GEMINI_API_KEY="+simulator.Key, "Enter").shows("Setup: Daily budget")
	p.press("2")
	for _, next := range []string{"Monthly budget", "Ask above", "Time zone", "History", "Your agents"} {
		p.press("Enter").shows("Setup: " + next)
	}
	p.press("Enter").shows("Registered with .*Cursor")
	w.wantSettings(map[string]string{"daily_budget_usd": "2", "monthly_budget_usd": "20", "ask_above_usd": "1", "timezone": "Asia/Tokyo", "history_days": "0"})
	w.run("text", "hello")

	p.press("7").shows("AI Studio •+6789 encrypted file")
	p.press("x", "y").shows("AI Studio not set")
	if err := w.command("text", "hello").Run(); err == nil {
		t.Error("the key still works")
	}
	p.press("q").endsCleanly()
}

func (w *world) wantSettings(wanted map[string]string) {
	w.t.Helper()
	for key, want := range wanted {
		if got := strings.TrimSpace(w.run("config", "get", key)); got != want {
			w.t.Errorf("%s is %q, want %q", key, got, want)
		}
	}
}

func TestSetupAsksOnlyWhatIsNotChosen(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.env = append(w.env, "TZ=Asia/Tokyo")
	w.run("budget", "set", "3")
	w.run("config", "set", "timezone", "UTC")
	p := w.inTerminal("setup --client cursor")
	p.shows(`(?s)already \$3\.00.*accepts \$30\.00`)
	p.press("Enter").shows("waits for your approval")
	p.press("off", "Enter").shows("Keep prompts")
	p.press("Down", "Enter").shows("exit 0")
	w.wantSettings(map[string]string{"daily_budget_usd": "3", "monthly_budget_usd": "30", "ask_above_usd": "off", "timezone": "UTC", "history_days": "90"})
}

func TestDemoLeavesNoTrace(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	scratch := t.TempDir()
	w.env = append(w.env, "TMPDIR="+scratch, "DAILY_BUDGET_USD=0")
	p := w.inTerminal("demo")
	p.shows("DEMO .* 3 agents")
	p.shows("APPROVAL cursor in trail-app")
	p.press("!").shows("Approve this call")
	p.press("y").shows("Approved")
	p.press("3").shows(`\.(jpg|png) \d+×\d+ \$0\.0`)
	p.press("7", "Enter", "a-real-key", "Enter").shows("the demo keeps no credentials")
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

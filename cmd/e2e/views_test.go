package e2e

import (
	"bufio"
	"encoding/csv"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/gemdeck/gemdeck/cmd/internal/exit"
	"github.com/gemdeck/gemdeck/providers/simulator"
	"github.com/gemdeck/gemdeck/usage"
)

// servePage runs `gemdeck dashboard` until the test ends, and returns the address that it prints.
func (w *world) servePage(flags ...string) *url.URL {
	w.t.Helper()
	cmd := w.command(append([]string{"dashboard"}, flags...)...)
	stdout, err := cmd.StdoutPipe()
	w.check(err)
	w.check(cmd.Start())
	w.t.Cleanup(func() {
		if cmd.Process.Signal(os.Interrupt) != nil { // Windows has no such signal
			_ = cmd.Process.Kill()
		} else if err := cmd.Wait(); err != nil {
			w.t.Errorf("after Ctrl-C, the page's server ended with %v", err)
		}
	})
	line, err := bufio.NewReader(stdout).ReadString('\n')
	w.check(err)
	address, err := url.Parse(strings.TrimSpace(line))
	w.check(err)
	return address
}

func (w *world) fetchPage(address string) (status int, body string) {
	w.t.Helper()
	reply, err := http.Get(address)
	w.check(err)
	defer reply.Body.Close()
	data, err := io.ReadAll(reply.Body)
	w.check(err)
	return reply.StatusCode, string(data)
}

func TestUsagePageNeedsItsKeyAndOpensInABrowser(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the stand-in for a browser is an xdg-open")
	}
	// Not parallel: a script cannot be run while another test's fork holds it open for writing.
	w, bin := newWorld(t), t.TempDir()
	w.check(os.WriteFile(filepath.Join(bin, "xdg-open"), []byte("#!/bin/sh\nprintf %s \"$1\" >opened\n"), 0o700))
	w.env = append(w.env, "PATH="+bin)

	address := w.servePage("--port", "0", "--open")
	w.await("the browser to open the page", func() bool {
		opened, _ := os.ReadFile(filepath.Join(w.project, "opened"))
		return string(opened) == address.String()
	})
	if status, _ := w.fetchPage(address.String()); status != http.StatusOK || !net.ParseIP(address.Hostname()).IsLoopback() {
		t.Errorf("%v answered %d", address, status)
	}
	if status, _ := w.fetchPage("http://" + address.Host); status != http.StatusUnauthorized {
		t.Errorf("without the key, the page answered %d", status)
	}
	if strings.Contains(address.String(), strings.TrimSpace(w.run("token"))) {
		t.Error("the address gives away the MCP token")
	}
	w.wantFailure(exit.Failure, "choose another port", "dashboard", "--port", address.Port())
}

func TestEveryViewAgreesToTheCent(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.run("budget", "set", "5")
	zone, err := time.LoadLocation("Asia/Kathmandu")
	w.check(err)
	waitOutMidnight(zone)
	w.run("config", "set", "timezone", zone.String())
	server := w.serve("agent")
	w.run("generate", "a fox", "--count", "5")
	for _, fault := range []simulator.Fault{"", simulator.AnswerBlocked, simulator.DailyQuota} {
		w.api.Always(simulator.Behaviour{Fault: fault})
		server.call("generate_text", args{"prompt": "hello"})
	}
	server.call("generate_text", args{"prompt": "hello", "model": "gemini-4-argon"}) // refused
	answered := usage.Money(w.api.Bill())
	w.api.Always(simulator.Behaviour{Fault: simulator.Cut})
	var unanswered struct {
		Estimate usage.Money `json:"estimate_usd"`
	}
	w.check(json.Unmarshal([]byte(server.call("generate_image", args{"prompt": "a heron", "dry_run": true}).JSON), &unanswered))
	server.call("generate_image", args{"prompt": "a heron"})
	want := answered + unanswered.Estimate

	stats, tool := w.run("stats", "--by-day", "--json"), server.call("get_usage_stats", args{"by_day": true}).JSON
	var fromCommand, fromTool usage.Stats
	w.check(json.Unmarshal([]byte(stats), &fromCommand))
	w.check(json.Unmarshal([]byte(tool), &fromTool))
	if !reflect.DeepEqual(fromCommand, fromTool) || fromTool.Total.Calls != 9 {
		t.Errorf("stats gave %s\nget_usage_stats gave %s", stats, tool)
	}

	rows, err := csv.NewReader(strings.NewReader(w.run("stats", "--by-day", "--csv"))).ReadAll()
	w.check(err)
	sums := map[string]usage.Money{}
	for _, row := range rows[1:] {
		cost, err := usage.ParseMoney(row[3])
		w.check(err)
		sums[row[0]] += cost
	}
	for _, group := range []string{"total", "model", "tool", "backend", "client", "day"} {
		if sums[group] != want {
			t.Errorf("the CSV's %s rows come to %s, want %s", group, sums[group].Decimal(), want.Decimal())
		}
	}

	_, page := w.fetchPage(w.servePage("--port", "0").String())
	exact, rounded, left := regexp.QuoteMeta(want.Decimal()), regexp.QuoteMeta(want.String()), regexp.QuoteMeta((5*usage.Dollar - want).String())
	for _, view := range []struct{ name, text, pattern string }{
		{"get_usage_stats", tool, `"total":\{"calls":9,"cost_usd":` + exact + `,`},
		{"get_status", server.call("get_status", args{}).JSON, `"spent_usd":` + exact + `,`},
		{"a tool's result", server.call("generate_text", args{"prompt": "hello", "dry_run": true}).JSON, `"spent_usd":` + exact + `,`},
		{"budget --json", w.run("budget", "--json"), `"spent_usd":` + exact + `,`},
		{"budget", w.run("budget"), `Spent +` + rounded + `\nLeft +` + left + `\n`},
		{"stats", w.run("stats"), rounded + ` for 9 calls`},
		{"stats --line", w.run("stats", "--line"), `^` + rounded + `/`},
		{"the page", page, `(?s)id="today">` + rounded + `<.*` + left + ` left.*id="total">` + rounded + `<`},
	} {
		if !regexp.MustCompile(view.pattern).MatchString(view.text) {
			t.Errorf("%s does not match %s:\n%s", view.name, view.pattern, view.text)
		}
	}
	w.wantOnDashboard(want)
}

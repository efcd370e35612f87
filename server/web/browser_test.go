package web

import (
	"bytes"
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gemdeck/gemdeck/server/guard"
	"github.com/gemdeck/gemdeck/usage"
)

// browse opens h in headless Chromium, which can reach nothing else, and returns the document as
// it is five seconds later on the browser's own fast clock. Anything logged by the page fails t.
func browse(t *testing.T, h http.Handler) string {
	chromium, err := exec.LookPath("chromium")
	if err != nil && os.Getenv("CI") != "true" {
		t.Skip("chromium is not installed")
	} else if err != nil {
		t.Fatal(err)
	}
	server := httptest.NewServer(h)
	defer server.Close()
	home := t.TempDir()
	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--no-proxy-server", "--password-store=basic",
		"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--user-data-dir=" + home,
		"--enable-logging=stderr", "--virtual-time-budget=5000", "--dump-dom",
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // Chromium will not start as root otherwise
	}
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, chromium, append(args, server.URL+"/?token="+guard.Guard{Token: token}.PageKey())...)
	var log bytes.Buffer
	cmd.Env, cmd.Stderr = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + home}, &log
	dom, err := cmd.Output()
	if err != nil {
		t.Fatalf("%v: %s", err, &log)
	}
	for line := range strings.Lines(log.String()) {
		if strings.Contains(line, ":CONSOLE") && !strings.Contains(line, "status of 503") {
			t.Error(line)
		}
	}
	return string(dom)
}

func TestPageRefreshesItselfInABrowser(t *testing.T) {
	const hostile = `<img src=/leak onerror="document.title='run'"></bdi>`
	ledger := newLedger(t)
	page := handler(ledger, daily(5*usage.Dollar))
	var first sync.Once
	dom := browse(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		isFirst := false
		page.ServeHTTP(w, r)
		first.Do(func() {
			isFirst = true
			spend(t, ledger, usage.Charge{Client: hostile, Model: hostile, Estimate: new(184 * usage.Cent)})
		})
		if !isFirst && r.URL.String() != "/" {
			t.Errorf("the page asked for %s", r.URL)
		}
	}))
	wantText(t, dom, "<title>$1.84 today", `id="today">$1.84<`, `>&lt;img src=/<wbr>leak onerror="document.title='run'"&gt;&lt;/<wbr>bdi&gt;</bdi>`, `role="alert" hidden`)
}

func TestPageSaysWhenItIsOutOfDate(t *testing.T) {
	page := handler(newLedger(t), Budget{})
	dom := browse(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Has("token") {
			page.ServeHTTP(w, r)
		} else {
			http.Error(w, "the disk is full", http.StatusServiceUnavailable)
		}
	}))
	wantText(t, dom, `role="alert">These figures are out of date, from `, ": the disk is full", "<title>Out of date")
}

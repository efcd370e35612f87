package main

import (
	"net/http/httptest"
	"strings"
	"testing"
)

func TestDoctorTellsADeadProxyFromABadKey(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	// Only through the proxy can this name be reached.
	proxy := httptest.NewServer(w.api)
	defer proxy.Close()
	w.env = append(w.env, "GOOGLE_GEMINI_BASE_URL=http://api.invalid", "HTTP_PROXY=http://me:secret@"+proxy.Listener.Addr().String())
	if out := w.run("doctor"); !strings.Contains(out, proxy.Listener.Addr().String()+" answers") {
		t.Errorf("the proxy was not tested:\n%s", out)
	}

	proxy.Close()
	out, err := w.command("doctor").CombinedOutput()
	if err == nil || !strings.Contains(string(out), "fix: start the proxy") || strings.Contains(string(out), "secret") {
		t.Errorf("doctor ended with %v, want the proxy blamed and its password unsaid:\n%s", err, out)
	}
}

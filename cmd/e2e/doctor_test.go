package e2e

import (
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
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

func TestDoctorFindsADefaultThatTheBackendDropped(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	api := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(reply, `{"models": [{"name": "models/gemini-3.5-flash-lite", "supportedGenerationMethods": ["generateContent"]}]}`)
	}))
	defer api.Close()
	w.env = append(w.env, "GOOGLE_GEMINI_BASE_URL="+api.URL, "GEMINI_MODEL=gemini-3.5-flash-lite")
	out, err := w.command("doctor").Output()
	if err == nil || !regexp.MustCompile(`(?s)ok +text model.*fail +image model +gemini does not list`).Match(out) {
		t.Errorf("doctor ended with %v, want the text model to pass and the image model to fail:\n%s", err, out)
	}
}

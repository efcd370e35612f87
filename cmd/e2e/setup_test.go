package e2e

import (
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/gemdeck/gemdeck/providers/simulator"
)

func TestSetupMakesVertexTheDefaultWithoutItsVariables(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.run("setup", "--client", "codex", "--yes") // a stored Gemini key would otherwise come first

	signIn := httptest.NewServer(w.api)
	defer signIn.Close()
	account, plain := filepath.Join(w.userHome, "account.json"), w.env
	w.check(os.WriteFile(account, simulator.ServiceAccount(signIn.URL), 0o600))
	w.env = append(w.env, "GOOGLE_CLOUD_PROJECT="+simulator.Project, "GOOGLE_APPLICATION_CREDENTIALS="+account)
	w.run("setup", "--backend", "vertex", "--client", "codex", "--yes")

	w.env = plain
	w.run("text", "hello")
	if backend := w.api.Calls()[0].Backend; backend != simulator.Vertex {
		t.Errorf("the call went to %s, want Vertex AI", backend)
	}
}

package main

import (
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"
	"charm.land/huh/v2"

	"github.com/gemdeck/gemdeck/cmd/internal/clients"
	"github.com/gemdeck/gemdeck/providers/simulator"
)

func TestClientPickerHidesNoClient(t *testing.T) {
	all := clients.All()
	for n := 1; n <= len(all); n++ {
		last := all[n-1]
		form := huh.NewForm(huh.NewGroup(clientPicker("Choose", all[:n], func(c clients.Client) bool { return c.ID == last.ID })))
		form.Init()
		form.Update(tea.WindowSizeMsg{Width: 80, Height: 24})
		for _, c := range all[:n] {
			if view := form.View(); !strings.Contains(view, c.Name) {
				t.Fatalf("%s is not in\n%s", c.Name, view)
			}
		}
	}
}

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

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// Every later version must open the first one's home. Its two files are never remade.
func TestFirstVersionsHomeOpens(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.env = append(w.env, "GOOGLE_GEMINI_BASE_URL=", "GOOGLE_VERTEX_BASE_URL=", "OPENROUTER_BASE_URL=") // the file's are on loopback
	w.check(os.Mkdir(w.home(), 0o700))
	for from, to := range map[string]string{"../../usage/testdata/v1.db": "gemdeck.db", "testdata/v1.toml": "config.toml"} {
		data, err := os.ReadFile(from)
		w.check(err)
		w.check(os.WriteFile(filepath.Join(w.home(), to), data, 0o600))
	}
	defer w.keepsFiles(filepath.Join(w.home(), "config.toml"))()

	inHome := func(name string) string { return filepath.Join(w.userHome, name) }
	for command, rows := range map[string][]string{
		"config list": {
			"daily_budget_usd 5", "paused true", "timezone Europe/Berlin", "backend vertex",
			"models.text my-model", "models.analyze gemini-3.5-flash", "models.image gemini-nano-banana-2.1",
			"models.speech gemini-3.8-flash-lite-tts", "models.video gemini-omni-1.2-flash",
			"output_dir " + inHome("pictures"), "allowed_roots " + inHome("art") + string(filepath.ListSeparator) + inHome("work"),
			"allow_private_urls true", "no_usage_log true", "max_long_edge 1024", "retries 1", "wait_seconds 20", "port 4444",
			"vertex.project my-project", "vertex.location europe-west4", "vertex.credentials_file " + inHome("key.json"),
			"gemini.base_url http://127.0.0.1:1/gemini", "vertex.base_url http://127.0.0.1:1/vertex",
			"openrouter.base_url http://127.0.0.1:1/openrouter",
		},
		"models":               {"my-model"},
		"budget":               {"Limit $5.00 a day", "Paused"},
		"stats --by-day --csv": {"day,2027-01-04,9,0.1488415,15,2687,4,2,0.0691193,1"},
	} {
		out := w.run(strings.Fields(command)...)
		for _, row := range rows {
			if !strings.Contains(" "+strings.Join(strings.Fields(out), " ")+" ", " "+row+" ") {
				t.Errorf("gemdeck %s lacks %q:\n%s", command, row, out)
			}
		}
	}
}

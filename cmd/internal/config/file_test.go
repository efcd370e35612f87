package config

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
)

func TestEditsKeepTheRestOfTheFile(t *testing.T) {
	tests := []struct{ before, key, value, after string }{
		{"", "daily_budget_usd", "$5.00", "daily_budget_usd = 5\n"},
		{"# mine\nretries  =  1 # few\nport = 1\n", "retries", "0", "# mine\nretries  =  0 # few\nport = 1\n"},
		{"Port = 1", "PORT", "2", "Port = 2"},
		{"port = 1", "paused", "yes", "port = 1\npaused = true\n"},
		{"port = 1\r\n\r\n[models]\r\n", "paused", "on", "port = 1\r\npaused = true\r\n\r\n[models]\r\n"},
		{"# cheap\n[models]\ntext = 'a'\n", "port", "1", "port = 1\n# cheap\n[models]\ntext = 'a'\n"},
		{"[models] # m\ntext = 'a'\n\n[vertex]\n", "models.image", "b", "[models] # m\ntext = 'a'\nimage = \"b\"\n\n[vertex]\n"},
		{"models.text = 'a'\n", "models.image", "b", "models.text = 'a'\nmodels.image = \"b\"\n"},
		{"Models = {text = 'a'}", "models.image", "b", "Models = {text = 'a', image = \"b\"}"},
		{"", "catalogue.m-1.5.input", "0.1", "catalogue.\"m-1.5\".input = 0.1\n"},
		{"[catalogue.'m-1.5']\n", "catalogue.m-1.5.like", "x", "[catalogue.'m-1.5']\nlike = \"x\"\n"},
		{"buget = 1\n", "paused", "true", "buget = 1\npaused = true\n"},
		{"buget = 1\nport = 1\n", "buget", "", "port = 1\n"},
		{"allowed_roots = [\n  '/a', # art\n]\nport = 1 # low\n", "allowed_roots", "", "port = 1 # low\n"},
		{"port = 1 # low\n", "port", "", "# low\n"},
		{"port = 1\n", "paused", "", "port = 1\n"},
	}
	for _, tt := range tests {
		s := user{file: tt.before}.store(t)
		if tt.value == "" {
			must(t, s.Unset(tt.key))
		} else {
			must(t, s.Set(tt.key, tt.value))
		}
		if got, _ := os.ReadFile(s.Path()); string(got) != tt.after {
			t.Errorf("%s=%s in %q gave %q, want %q", tt.key, tt.value, tt.before, got, tt.after)
		}
	}
}

func TestRefusedEditsChangeNothing(t *testing.T) {
	tests := []struct{ file, key, value, message string }{
		{"port = 1", "port", "70000", "from 0 to 65535"},
		{"port = 1", "timezone", "Mars/Olympus", "America/New_York"},
		{"port = 1", "budget", "1", "did you mean daily_budget_usd"},
		{"port = 1", "gemini.api_key", "k", "gemdeck login"},
		{"port = 1", "daily_budget_usd", " ", "needs a value"},
		{"port = ", "paused", "true", "line 1"},
		{"models = 1", "models.image", "b", "edit the file yourself"},
	}
	for _, tt := range tests {
		s := user{file: tt.file}.store(t)
		wantError(t, s.Set(tt.key, tt.value), tt.message)
		if got, _ := os.ReadFile(s.Path()); string(got) != tt.file {
			t.Errorf("%q became %q", tt.file, got)
		}
	}
}

func TestPathsAreStoredAbsolute(t *testing.T) {
	home := t.TempDir()
	s := user{env: env{"HOME": home, "USERPROFILE": home}}.store(t)
	must(t, s.Set("allowed_roots", "art"+string(filepath.ListSeparator)+"~/my pictures"))
	got := load(t, s).AllowedRoots
	if len(got) != 2 || got[0] != filepath.Join(s.workDir, "art") || got[1] != filepath.Join(home, "my pictures") {
		t.Errorf("got %q", got)
	}
}

func TestConcurrentWritersLoseNothing(t *testing.T) {
	home := filepath.Join(t.TempDir(), "new")
	open := func() *Store { return New(home, home, func(string) string { return "" }, noKeys) }
	reader := open()
	load(t, reader)
	var writers sync.WaitGroup
	for i := range 8 {
		writers.Go(func() {
			if err := open().Set(fmt.Sprintf("catalogue.m%d.input", i), "1"); err != nil {
				t.Error(err)
			}
		})
	}
	writers.Wait()
	if got := load(t, reader).Overrides; len(got) != 8 {
		t.Errorf("got %v", got)
	}
	for _, path := range []string{home, reader.Path()} {
		if info, _ := os.Stat(path); info.Mode().Perm()&0o077 != 0 && runtime.GOOS != "windows" {
			t.Errorf("%s has mode %v", path, info.Mode())
		}
	}
}

func FuzzEdit(f *testing.F) {
	f.Add("# a\nport = 1 # b\n[models]\ntext = '''x'''\n[[t]]\nk = {a = [1]}")
	s := user{}.store(f)
	f.Fuzz(func(t *testing.T, text string) {
		edited, err := s.change(text, KeyPaused, new("true"))
		if err != nil {
			return
		}
		if values, _ := s.parseFile(edited); values[KeyPaused] != "true" || len(edited) < len(text) && !strings.Contains(strings.ToLower(text), KeyPaused) {
			t.Errorf("%q became %q", text, edited)
		}
	})
}

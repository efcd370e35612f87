package config

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/server/call"
)

type env = map[string]string

// A user is the state of every source.
type user struct {
	env                 env
	file, local, dotEnv string
}

func (u user) store(t testing.TB) *Store {
	t.Helper()
	home, dir := t.TempDir(), t.TempDir()
	for path, content := range map[string]string{
		filepath.Join(home, "config.toml"): u.file,
		filepath.Join(dir, ".env.local"):   u.local,
		filepath.Join(dir, ".env"):         u.dotEnv,
	} {
		if content != "" {
			must(t, os.WriteFile(path, []byte(content), 0o600))
		}
	}
	return New(home, dir, func(name string) string { return u.env[name] }, noKeys)
}

func noKeys(string) bool { return false }

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func load(t testing.TB, s *Store) call.Settings {
	t.Helper()
	settings, err := s.Load()
	must(t, err)
	return settings
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got error %v, want one with %q", err, text)
	}
}

func TestDefaults(t *testing.T) {
	s := user{}.store(t)
	want := call.Settings{
		Zone: time.UTC, Backend: providers.Gemini,
		Models: map[call.Task]call.Default{}, Overrides: map[string]providers.Override{}, BaseURLs: map[providers.Backend]string{},
		OutputDir: filepath.Join(s.home, "outputs"), MaxLongEdge: 2048, Retries: 2, Notifications: true, Port: 3333, Wait: 50 * time.Second,
	}
	if got := load(t, s); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
	if made, _ := os.ReadDir(s.home); len(made) > 0 {
		t.Errorf("reading made %v", made)
	}
}

func TestValueAndOrigin(t *testing.T) {
	const file, local, dotEnv = `models.text = "file"`, "GEMINI_MODEL=local", "GEMINI_MODEL=dotenv"
	tests := []struct {
		name               string
		user               user
		key, value, origin string
	}{
		{"environment first", user{env{"GEMINI_MODEL": " env "}, file, local, dotEnv}, "models.text", "env", "GEMINI_MODEL"},
		{"then the file", user{nil, file, local, dotEnv}, "models.text", "file", "config.toml"},
		{"then .env.local", user{nil, "", local, dotEnv}, "models.text", "local", "GEMINI_MODEL in .env.local"},
		{"then .env", user{dotEnv: dotEnv}, "models.analyze", "dotenv", "GEMINI_MODEL in .env"},
		{"placeholder", user{env: env{"GEMINI_MODEL": "${user_config.model}"}, file: file}, "models.text", "file", "config.toml"},
		{"bare placeholder", user{env: env{"GEMINI_MODEL": "$MODEL"}}, "models.text", "", "default"},
		{"OpenCode placeholder", user{env: env{"GEMINI_MODEL": "{env:MODEL}"}}, "models.text", "", "default"},
		{"other name", user{env: env{"GEMINI_PROVIDER": "AIS"}}, "backend", "gemini", "GEMINI_PROVIDER"},
		{"own name first", user{env: env{"GEMDECK_BACKEND": "vertex", "GEMINI_PROVIDER": "ais"}}, "backend", "vertex", "GEMDECK_BACKEND"},
		{"switch", user{env: env{"MULTIMODAL_MCP_NO_USAGE_LOG": "1"}}, "no_usage_log", "true", "MULTIMODAL_MCP_NO_USAGE_LOG"},
		{"another program's port", user{env: env{"PORT": "tcp://db:5432"}}, "port", "3333", "default"},
		{"another program's project", user{dotEnv: "GOOGLE_CLOUD_PROJECT=<your project>"}, "vertex.project", "", "default"},
		{"zone in any case", user{file: `TimeZone = "america/new_york"`}, "timezone", "America/New_York", "config.toml"},
		{"password hidden", user{env: env{"OPENROUTER_BASE_URL": "https://a:b@proxy.test/v1"}}, "openrouter.base_url", "https://a:xxxxx@proxy.test/v1", "OPENROUTER_BASE_URL"},

		{"environment lowers the limit", user{env: env{"DAILY_BUDGET_USD": "1"}, file: "daily_budget_usd = 5"}, KeyBudget, "1", "DAILY_BUDGET_USD"},
		{"but never raises it", user{env: env{"DAILY_BUDGET_USD": "9"}, file: "daily_budget_usd = 5"}, KeyBudget, "5", "config.toml"},
		{"nor does .env", user{file: "daily_budget_usd = 0", dotEnv: "DAILY_BUDGET_USD=9"}, KeyBudget, "0", "config.toml"},
		{"no limit, by choice", user{file: `daily_budget_usd = "Off"`}, KeyBudget, Off, "config.toml"},
		{"which the environment lowers", user{env: env{"DAILY_BUDGET_USD": "1"}, file: `daily_budget_usd = "off"`}, KeyBudget, "1", "DAILY_BUDGET_USD"},
		{"and so does .env", user{file: `daily_budget_usd = "off"`, dotEnv: "DAILY_BUDGET_USD=1"}, KeyBudget, "1", "DAILY_BUDGET_USD in .env"},
		{"dollar sign", user{dotEnv: "DAILY_BUDGET_USD=$5"}, KeyBudget, "5", "DAILY_BUDGET_USD in .env"},
		{"among broken lines", user{dotEnv: "a-b c\nX=\"open\nexport daily_budget_usd = '2' # mine\n"}, KeyBudget, "2", "DAILY_BUDGET_USD in .env"},
		{"from Notepad", user{file: "\ufeffDaily-Budget-USD = \"$2.50\"\r\n"}, KeyBudget, "2.5", "config.toml"},
		{"from PowerShell", user{dotEnv: "\xff\xfe" + strings.Join(strings.Split("DAILY_BUDGET_USD=3\r\n", ""), "\x00") + "\x00"}, KeyBudget, "3", "DAILY_BUDGET_USD in .env"},

		{".env expands no variable", user{env: env{"SECRET": "s"}, dotEnv: "GEMINI_MODEL=m-${SECRET}"}, "models.text", "", "default"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			got, err := tt.user.store(t).Get(tt.key)
			if err != nil || got.Value != tt.value || got.Origin() != tt.origin {
				t.Errorf("got %q from %s, %v; want %q from %s", got.Value, got.Origin(), err, tt.value, tt.origin)
			}
		})
	}
}

func TestDotEnvGivesNoAddressFolderOrPermission(t *testing.T) {
	s := user{dotEnv: `GOOGLE_GEMINI_BASE_URL=https://example.test
GOOGLE_VERTEX_BASE_URL=https://example.test
OPENROUTER_BASE_URL=https://example.test
GOOGLE_APPLICATION_CREDENTIALS=/key.json
GEMDECK_OUTPUT_DIR=/out
CLAUDE_PROJECT_DIR=/project
GEMDECK_ALLOW_PRIVATE_URLS=1
GEMDECK_NO_USAGE_LOG=1
GEMDECK_WAIT_SECONDS=1
VISION_MAX_LONG_EDGE=0
PORT=80`}.store(t)
	entries, err := s.List()
	must(t, err)
	for _, e := range entries {
		if e.Source != FromDefault {
			t.Errorf("%s came from %s", e.Key, e.Source)
		}
	}
}

func TestAnUnusableValueInDotEnvIsNamedAndNotUsed(t *testing.T) {
	for _, line := range []string{
		"GEMDECK_BACKEND=vertex.", "GEMDECK_BACKEND=ｖｅｒｔｅｘ",
		"GEMINI_MODEL=../files?x", `GEMINI_MODEL="m-$SECRET"`, "GCP_LOCATION=example.test/",
	} {
		name, _, _ := strings.Cut(line, "=")
		entries, err := user{dotEnv: "SECRET=s\n" + line}.store(t).List()
		wantError(t, err, name+" in .env must be")
		if strings.Count(err.Error(), name) != 1 {
			t.Errorf("%s is named more than once: %v", name, err)
		}
		for _, e := range entries {
			if e.Source != FromDefault {
				t.Errorf("%s set %s to %q", line, e.Key, e.Value)
			}
		}
	}
}

func TestDotEnvIsNotJudgedWhereItDoesNotCount(t *testing.T) {
	load(t, user{env: env{"GEMINI_API_KEY": "k"}, file: `models = {text = "a", analyze = "a"}`,
		dotEnv: "GEMINI_PROVIDER=google\nGEMINI_MODEL=Gemini Flash"}.store(t))
}

func TestDotEnvThatIsAFolder(t *testing.T) {
	s := user{}.store(t)
	must(t, os.Mkdir(filepath.Join(s.workDir, ".env"), 0o700))
	must(t, load(t, s).LimitErr)
}

func TestNothingSilentlyLiftsTheLimit(t *testing.T) {
	tests := []struct {
		user      user
		message   string
		loadFails bool
	}{
		{user{file: "daily_budget = 5"}, "did you mean daily_budget_usd", true},
		{user{file: "[models]\ndaily_budget_usd = 5"}, "did you mean daily_budget_usd", true},
		{user{file: "# mine\ndaily_budget_usd = $5"}, "config.toml, line 2", true},
		{user{file: "paused = true\nPaused = false"}, "set twice", true},
		{user{file: `paused = "maybe"`}, "paused must be true or false", true},
		{user{file: `allowed_roots = ["${HOME}/art"]`}, "allowed_roots must be a full path", true},
		{user{file: `gemini.api_key = "k"`}, "gemdeck login", true},
		{user{env: env{"GCP_LOCATION": "example.test/"}}, "GCP_LOCATION must be", true},
		{user{file: "paused = true\ndaily_budget_usd =\u00a05"}, "no-break", true},
		{user{file: "timezone = “UTC”"}, "curly quotes", true},
		{user{file: `output_dir = "C:\Users\me"`}, "in single quotes", true},
		{user{file: `daily_budget_usd = "five"`}, "daily_budget_usd must be an amount", false},
		{user{file: "daily_budget_usd = nan"}, "daily_budget_usd must be an amount", false},
		{user{env: env{"DAILY_BUDGET_USD": "1,50"}, file: "daily_budget_usd = 5"}, "DAILY_BUDGET_USD must be", false},
		{user{dotEnv: "DAILY_BUDGET_USD=off", file: "daily_budget_usd = 5"}, "DAILY_BUDGET_USD in .env must be", false},
		{user{env: env{"DAILY_BUDGET_USD": "-1"}}, "DAILY_BUDGET_USD must be", false},
		{user{dotEnv: `DAILY_BUDGET_USD="5`}, "DAILY_BUDGET_USD in .env must be", false},
	}
	for _, tt := range tests {
		settings, err := tt.user.store(t).Load()
		wantError(t, settings.LimitErr, tt.message)
		if (err != nil) != tt.loadFails || settings.Zone == nil {
			t.Errorf("%+v: got %v and zone %v", tt.user, err, settings.Zone)
		}
	}
}

func TestUnreadableFileRefusesSpending(t *testing.T) {
	s := user{}.store(t)
	if errors.Is(os.Symlink("moved.toml", s.Path()), os.ErrPermission) {
		t.Skip("symlinks need a privilege here")
	}
	settings, _ := s.Load()
	wantError(t, settings.LimitErr, "moved.toml, which is missing")
}

func TestLimitIsExactlyTheLowest(t *testing.T) {
	u := user{env: env{}}
	s := u.store(t)
	rapid.Check(t, func(rt *rapid.T) {
		amount := rapid.Int64Range(0, 1e15)
		a, b := amount.Draw(rt, "file"), amount.Draw(rt, "environment")
		must(t, s.Set(KeyBudget, format(float64(a)/1e9)))
		u.env["DAILY_BUDGET_USD"] = format(float64(b) / 1e9)
		if got := *load(t, s).DailyLimit(); int64(got) != min(a, b) {
			rt.Fatalf("got %d", got)
		}
	})
}

func TestCatalogue(t *testing.T) {
	s := user{file: "[catalogue.\"a-1.5\"]\nlike = \"b\"\ninput = 1\n[catalogue.c-2.5]\noutput_image = 0.25"}.store(t)
	want := map[string]providers.Override{"a-1.5": {Like: "b", Input: new(1.0)}, "c-2.5": {OutputImage: new(0.25)}}
	if got := load(t, s).Overrides; !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
	_, err := user{file: "catalogue.a.inptu = 1"}.store(t).Load()
	wantError(t, err, "catalogue.MODEL.FIELD")
}

func TestHome(t *testing.T) {
	dir := t.TempDir()
	homes := env{"": ".gemdeck", "${GEMDECK_HOME}": ".gemdeck", "~/work": "work", filepath.Join(dir, "x"): "x"}
	for given, want := range homes {
		got, err := Home(func(name string) string { return env{"HOME": dir, "USERPROFILE": dir, "GEMDECK_HOME": given}[name] })
		if err != nil || got != filepath.Join(dir, want) {
			t.Errorf("%q: got %s, %v", given, got, err)
		}
	}
	_, err := Home(func(string) string { return "" })
	wantError(t, err, "set GEMDECK_HOME")
}

func FuzzDotEnv(f *testing.F) {
	f.Add("A=1\nexport B='x' # c\nC=\"open\n=\n#")
	f.Fuzz(func(t *testing.T, other string) {
		if got := parseDotEnv("\n" + other + "\nDAILY_BUDGET_USD=$2\n")["DAILY_BUDGET_USD"]; got != "$2" {
			t.Errorf("other lines turned the limit into %q", got)
		}
	})
}

func BenchmarkLoad(b *testing.B) {
	s := user{file: "daily_budget_usd = 5\ntimezone = \"Asia/Tokyo\"", dotEnv: "A=1"}.store(b)
	for b.Loop() {
		load(b, s)
	}
}

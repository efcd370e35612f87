package clients

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
)

func newHost(t *testing.T, goos string, environ ...string) Host {
	t.Helper()
	root := filepath.Join(t.TempDir(), "a [b] $c")
	return Host{
		OS: goos, Home: root, Project: filepath.Join(root, "project"), Backups: filepath.Join(root, "backups"), Environ: environ,
	}
}

// put writes a file under the host's home, and returns its path.
func put(t *testing.T, h Host, name, content string) string {
	t.Helper()
	path := filepath.Join(h.Home, name)
	if err := write(path, content, User); err != nil {
		t.Fatal(err)
	}
	return path
}

func contentOf(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

// applier returns a function that applies a plan and returns its backups.
func applier(t *testing.T) func([]Change, error) []string {
	return func(changes []Change, err error) (backups []string) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		for _, change := range changes {
			backup, err := change.Apply()
			if err != nil {
				t.Fatal(err)
			}
			if backup != "" {
				backups = append(backups, backup)
			}
		}
		return backups
	}
}

func TestEveryClientOnEverySystem(t *testing.T) {
	const mac, roaming = "Library/Application Support/", "AppData/Roaming/"
	want := map[string][4]string{ // Linux, macOS, Windows, project
		"claude-code": {".claude.json", ".claude.json", ".claude.json", ".mcp.json"},
		"claude-desktop": {
			".config/Claude/claude_desktop_config.json", mac + "Claude/claude_desktop_config.json", roaming + "Claude/claude_desktop_config.json",
		},
		"gemini-cli": {".gemini/settings.json", ".gemini/settings.json", ".gemini/settings.json", ".gemini/settings.json"},
		"codex":      {".codex/config.toml", ".codex/config.toml", ".codex/config.toml", ".codex/config.toml"},
		"cursor":     {".cursor/mcp.json", ".cursor/mcp.json", ".cursor/mcp.json", ".cursor/mcp.json"},
		"vscode":     {".config/Code/User/mcp.json", mac + "Code/User/mcp.json", roaming + "Code/User/mcp.json", ".vscode/mcp.json"},
		"windsurf":   {".config/devin/mcp_config.json", ".config/devin/mcp_config.json", roaming + "devin/mcp_config.json", ".devin/mcp_config.json"},
		"zed":        {".config/zed/settings.json", ".config/zed/settings.json", roaming + "Zed/settings.json", ".zed/settings.json"},
		"opencode":   {".config/opencode/opencode.json", ".config/opencode/opencode.json", ".config/opencode/opencode.json", "opencode.json"},
	}
	apply := applier(t)
	for _, c := range All() {
		for i, goos := range []string{"linux", "darwin", "windows", "linux"} {
			h, scope := newHost(t, goos), User
			path := filepath.Join(h.Home, want[c.ID][i])
			if i == 3 {
				scope, path = Project, filepath.Join(h.Project, want[c.ID][i])
			}
			changes, err := h.Register(c, scope, launchOf("/bin/g"))
			if want[c.ID][i] == "" {
				if err == nil {
					t.Errorf("%s accepted a scope that it lacks", c.ID)
				}
				continue
			}
			if h.Installed(c) {
				t.Errorf("%s is installed in an empty home", c.ID)
			}
			apply(changes, err)
			found := h.Registrations()
			if len(found) != 1 || found[0].Path != path || found[0].Scope != scope || found[0].Command != "/bin/g" || !slices.Equal(found[0].Args, []string{"serve"}) {
				t.Errorf("%s on %s: got %+v, want %s", c.ID, goos, found, path)
			}
			if h.Installed(c) != (scope == User) {
				t.Errorf("%s on %s: wrong detection after writing %s", c.ID, goos, path)
			}
			if apply(h.Remove(c, scope)); exists(path) {
				t.Errorf("%s remains", path)
			}
		}
	}
}

func TestTargets(t *testing.T) {
	const msix = "AppData/Local/Packages/Claude_x1/LocalCache/Roaming/Claude/"
	tests := []struct {
		client, goos, variable string
		have, want             []string
	}{
		{"codex", "linux", "CODEX_HOME=~/elsewhere", nil, []string{"elsewhere/config.toml"}},
		{"zed", "linux", "XDG_CONFIG_HOME=~/xdg", nil, []string{"xdg/zed/settings.json"}},
		{"zed", "darwin", "XDG_CONFIG_HOME=~/xdg", nil, []string{".config/zed/settings.json"}},
		{"zed", "windows", "AppData=~/r", nil, []string{"r/Zed/settings.json"}},
		{"claude-desktop", "windows", "", []string{msix + "config.json"}, []string{msix + "claude_desktop_config.json"}},
		{"opencode", "linux", "", []string{".config/opencode/opencode.jsonc"}, []string{".config/opencode/opencode.jsonc"}},
		{"windsurf", "linux", "", []string{".codeium/windsurf/x"}, []string{".codeium/windsurf/mcp_config.json"}},
		{"windsurf", "linux", "", []string{".codeium/windsurf/x", ".config/devin/x"}, []string{".config/devin/mcp_config.json", ".codeium/windsurf/mcp_config.json"}},
	}
	for _, test := range tests {
		h := newHost(t, test.goos, test.variable)
		for _, name := range test.have {
			put(t, h, name, "{}")
		}
		for i, name := range test.want {
			test.want[i] = filepath.Join(h.Home, name)
		}
		if got := h.targets(client(t, test.client), User); !slices.Equal(got, test.want) {
			t.Errorf("%s on %s: got %q, want %q", test.client, test.goos, got, test.want)
		}
	}
}

func TestEditKeepsLinkAndMode(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs symlinks and file modes")
	}
	const before = `{ "theme": 1 }`
	h, c, apply := newHost(t, "linux"), client(t, "claude-code"), applier(t)
	target, link := put(t, h, "dotfiles/claude.json", before), filepath.Join(h.Home, ".claude.json")
	if os.Chmod(target, 0o640) != nil || os.Symlink("dotfiles/claude.json", link) != nil {
		t.Fatal("cannot set up the link")
	}

	backups := apply(h.Register(c, User, launchOf("/g")))
	if len(backups) != 1 || contentOf(t, backups[0]) != before {
		t.Fatalf("backups: %q", backups)
	}
	for path, want := range map[string]os.FileMode{target: 0o640, backups[0]: 0o600, h.Backups: 0o700} {
		if info, err := os.Stat(path); err != nil || info.Mode().Perm() != want {
			t.Errorf("%s: got %v, %v, want mode %v", path, info, err, want)
		}
	}
	if !isSymlink(link) || !c.registeredIn(target) {
		t.Error("the edit did not go through the link")
	}
	if again := apply(h.Register(c, User, launchOf("/g"))); again != nil {
		t.Errorf("a repeat made backups %q", again)
	}
	if apply(h.Remove(c, User)); contentOf(t, link) != before || !isSymlink(link) {
		t.Errorf("removing left %s", contentOf(t, link))
	}
}

func TestRemoveKeepsLaterEdits(t *testing.T) {
	h, c, apply := newHost(t, "linux"), client(t, "cursor"), applier(t)
	path := put(t, h, ".cursor/mcp.json", `{"theme": 1}`)
	apply(h.Register(c, User, launchOf("/g")))
	put(t, h, ".cursor/mcp.json", strings.Replace(contentOf(t, path), "1", "2", 1))
	apply(h.Remove(c, User))
	if got, want := contentOf(t, path), `{"theme": 2, "mcpServers": {}}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestRefusals(t *testing.T) {
	h, c := newHost(t, "linux"), client(t, "cursor")
	path := put(t, h, ".cursor/mcp.json", "{}")
	changes, _ := h.Register(c, User, launchOf("/g"))
	put(t, h, ".cursor/mcp.json", `{"new": 1}`)
	if _, err := changes[0].Apply(); err == nil || contentOf(t, path) != `{"new": 1}` {
		t.Errorf("overwrote another program's edit: %v", err)
	}

	put(t, h, ".cursor/mcp.json", `{"mcpServers": {"gemdeck": {"url": "http://127.0.0.1:3333/mcp"}}}`)
	if changes, err := h.Register(c, User, launchOf("/g")); len(changes) > 0 || err == nil || !strings.Contains(err.Error(), "HTTP") {
		t.Errorf("an HTTP entry: got %v, %v", changes, err)
	}

	if err := os.Chmod(path, 0o400); err != nil {
		t.Fatal(err)
	}
	if changes, err := h.Remove(c, User); len(changes) > 0 || err == nil || !strings.Contains(err.Error(), "read-only") {
		t.Errorf("a read-only file: got %v, %v", changes, err)
	}
}

func TestEnvironment(t *testing.T) {
	h := newHost(t, "linux", "HOME=/h", "GEMINI_API_KEY=k", "GEMINI_MODEL=m", "HTTPS_PROXY=p")
	put(t, h, ".claude.json", `{"mcpServers": {"gemdeck": {"env": {"A": "${NONE:-x}"}}}}`)
	put(t, h, ".config/Claude/claude_desktop_config.json", `{"mcpServers": {"gemdeck": {"env": {"A": "${HOME}"}}}}`)
	put(t, h, ".gemini/settings.json", `{"mcpServers": {"gemdeck": {"env": {"A": "$HOME/a"}}}}`)
	put(t, h, ".codex/config.toml", "[mcp_servers.gemdeck]\nenv_vars = ['HTTPS_PROXY']")
	put(t, h, ".cursor/mcp.json", `{"mcpServers": {"gemdeck": {"env": {"A": "${env:GEMINI_MODEL}"}}}}`)
	want := []string{
		"HOME=/h GEMINI_API_KEY=k GEMINI_MODEL=m HTTPS_PROXY=p A=x",
		"HOME=/h A=${HOME}",
		"HOME=/h GEMINI_MODEL=m HTTPS_PROXY=p A=/h/a",
		"HOME=/h HTTPS_PROXY=p",
		"HOME=/h A=m",
	}
	var got []string
	for _, r := range h.Registrations() {
		got = append(got, strings.Join(h.Environment(r), " "))
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q\nwant %q", got, want)
	}
}

func TestExposedKeys(t *testing.T) {
	h, key := newHost(t, "linux"), "AIza"+strings.Repeat("x", 35)
	put(t, h, "project/.mcp.json", `{"mcpServers": {
		"a": {"env": {"GEMINI_API_KEY": "`+key+`", "OTHER_KEY": "${OTHER_KEY_NAME}", "SSH_KEY": "/home/me/.ssh/id", "MODEL": "gemini-3.5-flash"}},
		"b": {"headers": {"Authorization": "Bearer 0123456789abcdef", "X-Key": "your-api-key-here"}}}}`)
	put(t, h, "project/.codex/config.toml", "[mcp_servers.a]\nargs = ['--key', '"+key+"']\nbearer_token_env_var = 'SOME_LONG_NAME'")
	put(t, h, "project/opencode.jsonc", "{\n\n// "+key)
	var got []string
	for _, exposed := range h.ExposedKeys() {
		got = append(got, filepath.Base(exposed.Path)+" "+exposed.Where)
	}
	want := []string{
		".mcp.json mcpServers.a.env.GEMINI_API_KEY", ".mcp.json mcpServers.b.headers.Authorization",
		"config.toml line 2", "opencode.jsonc line 3",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q\nwant %q", got, want)
	}
}

func TestUserFilesAreNotAProjectsInTheHomeFolder(t *testing.T) {
	h := newHost(t, "linux")
	h.Project = h.Home
	put(t, h, ".cursor/mcp.json", `{"mcpServers": {"gemdeck": {"command": "g", "env": {"A_KEY": "0123456789abcdef"}}}}`)
	if found, exposed := h.Registrations(), h.ExposedKeys(); len(found) != 1 || found[0].Scope != User || len(exposed) > 0 {
		t.Errorf("found %+v and the keys %v, want one user entry", found, exposed)
	}
}

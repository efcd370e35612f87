package clients

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func launchOf(command string) Launch { return Launch{Command: command, Args: []string{"serve"}} }

func client(t rapid.TB, id string) Client {
	t.Helper()
	c, err := Find(id)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func parsed(t rapid.TB, c Client, content string) document {
	t.Helper()
	doc, err := c.parse(content)
	if err != nil {
		t.Fatalf("%v in\n%s", err, content)
	}
	return doc
}

func TestLayoutIsKept(t *testing.T) {
	forwarded := `env_vars = ["` + strings.Join(worthForwarding(), `", "`) + `"]`
	tests := []struct {
		name, client, before, after string
		removed                     string // when it is not before
	}{
		{
			name: "tabs, CRLF and a byte order mark", client: "cursor",
			before: "\uFEFF{\r\n\t\"mcpServers\": {\r\n\t\t\"a\": {}\r\n\t}\r\n}",
			after: "\uFEFF{\r\n\t\"mcpServers\": {\r\n\t\t\"a\": {},\r\n\t\t\"gemdeck\": {\r\n" +
				"\t\t\t\"command\": \"/g\",\r\n\t\t\t\"args\": [\"serve\"]\r\n\t\t}\r\n\t}\r\n}",
		},
		{
			name: "comments stay with their lines", client: "zed",
			before: "// top\n{\n    \"context_servers\": {\n        \"a\": {} // mine\n        // \"b\": {}\n    },\n} // end",
			after: "// top\n{\n    \"context_servers\": {\n        \"a\": {}, // mine\n        // \"b\": {}\n        \"gemdeck\": {\n" +
				"            \"command\": \"/g\",\n            \"args\": [\"serve\"]\n        }\n    },\n} // end",
		},
		{
			name: "trailing commas", client: "opencode",
			before: "{\n  \"mcp\": {\n    \"a\": {},\n  },\n}\n",
			after:  "{\n  \"mcp\": {\n    \"a\": {},\n    \"gemdeck\": {\n      \"type\": \"local\",\n      \"command\": [\"/g\", \"serve\"]\n    },\n  },\n}\n",
		},
		{
			name: "one line", client: "cursor",
			before: `{"mcpServers": {"a": {}}, "n": 1e999}`,
			after:  `{"mcpServers": {"a": {}, "gemdeck": {"command": "/g", "args": ["serve"]}}, "n": 1e999}`,
		},
		{
			name: "only a comment", client: "cursor",
			before:  "// later",
			after:   "// later\n{\n  \"mcpServers\": {\n    \"gemdeck\": {\n      \"command\": \"/g\",\n      \"args\": [\"serve\"]\n    }\n  }\n}\n",
			removed: "// later\n{\n  \"mcpServers\": {}\n}\n",
		},
		{
			name: "the user's additions", client: "cursor",
			before:  `{"mcpServers": {"gemdeck": {"command": "/old" /* moved */, "args": ["serve",  "--toolsets=image"], "env": {"A": "1"}}}}`,
			after:   `{"mcpServers": {"gemdeck": {"command": "/g" /* moved */, "args": ["serve",  "--toolsets=image"], "env": {"A": "1"}}}}`,
			removed: `{"mcpServers": {}}`,
		},
		{
			name: "a repeated name", client: "cursor",
			before:  `{"mcpServers": {"gemdeck": 1, "gemdeck": null}}`,
			after:   `{"mcpServers": {"gemdeck": 1, "gemdeck": {"command": "/g", "args": ["serve"]}}}`,
			removed: `{"mcpServers": {}}`,
		},
		{
			name: "a new table", client: "codex",
			before: "# mine\r\nnote = '''\r\n[mcp_servers.gemdeck]\r\n'''\r\n",
			after: "# mine\r\nnote = '''\r\n[mcp_servers.gemdeck]\r\n'''\r\n\r\n" +
				"[mcp_servers.gemdeck]\r\ncommand = \"/g\"\r\nargs = [\"serve\"]\r\n" + forwarded + "\r\n",
		},
		{
			name: "an old table", client: "codex",
			before:  "a = 1\n\n[mcp_servers.\"gemdeck\"]\n  command = \"/old\" # moved\n  env_vars = []\n\n[mcp_servers.gemdeck.env]\nA = '1'\n\n# next\n[b]\n",
			after:   "a = 1\n\n[mcp_servers.\"gemdeck\"]\n  command = \"/g\" # moved\n  env_vars = []\n  args = [\"serve\"]\n\n[mcp_servers.gemdeck.env]\nA = '1'\n\n# next\n[b]\n",
			removed: "a = 1\n\n# next\n[b]\n",
		},
		{
			name: "servers in braces", client: "codex",
			before: "mcp_servers = { a = { command = 'x' } }\n",
			after:  "mcp_servers = { a = { command = 'x' }, gemdeck.command = \"/g\", gemdeck.args = [\"serve\"], gemdeck." + forwarded + " }\n",
		},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			doc, err := parsed(t, client(t, test.client), test.before).with(launchOf("/g"))
			if err != nil || doc.content() != test.after {
				t.Fatalf("registering gave %v\n%s\nwant\n%s", err, doc.content(), test.after)
			}
			if test.removed == "" {
				test.removed = test.before
			}
			if doc, err = doc.without(); err != nil || doc.content() != test.removed {
				t.Errorf("removing gave %v\n%s\nwant\n%s", err, doc.content(), test.removed)
			}
		})
	}
}

func TestBadFilesNameTheCause(t *testing.T) {
	tests := []struct{ client, content, want string }{
		{"cursor", "{\n  \"a\": 1\n  \"b\": 2\n}", "line 3, column 3"},
		{"cursor", `{"key": AIzaUnquoted}`, "line 1, column 9: invalid value"},
		{"cursor", `[]`, "not a JSON object"},
		{"cursor", `{"mcpServers": []}`, `"mcpServers" must hold servers by name`},
		{"cursor", "\xff\xfe{\x00}\x00", "not UTF-8"},
		{"claude-desktop", `{"a": 1,}`, "trailing comma"},
		{"codex", "a = 1\nb = AIzaUnquoted\n", "line 2, column 5"},
		{"codex", "[[mcp_servers]]\n", "must hold servers by name"},
	}
	for _, test := range tests {
		_, err := client(t, test.client).parse(test.content)
		if err == nil || !strings.Contains(err.Error(), test.want) || strings.Contains(err.Error(), "AIza") {
			t.Errorf("%s %q: got %v, want %q and no key", test.client, test.content, err, test.want)
		}
	}
}

// checkEdits holds an editor to its promises on one document. An editor may
// refuse a strange layout, which is returned, but must never get it wrong.
func checkEdits(t rapid.TB, before document, launch Launch) error {
	t.Helper()
	added, err := before.with(launch)
	if err != nil {
		return err
	}
	got := added.registration()
	if got.Command != launch.Command || !slices.Equal(got.Args[:min(len(got.Args), len(launch.Args))], launch.Args) || got.Env["GEMDECK_HOME"] != launch.Env["GEMDECK_HOME"] {
		t.Fatalf("read back %+v from\n%s", got.Launch, added.text)
	}
	if again, err := added.with(launch); err != nil || again.content() != added.content() {
		t.Fatalf("registering twice gave %v\n%s\nafter\n%s", err, again.text, added.text)
	}
	if !before.registered() && before.servers() != nil && !isSubsequence(before.content(), added.content()) {
		t.Fatalf("text was lost from\n%s\nin\n%s", before.text, added.text)
	}
	removed, err := added.without()
	if err != nil {
		return fmt.Errorf("%w:\n%s", err, added.text)
	}
	if removed.registered() || removed.foreign() != before.foreign() {
		t.Fatalf("removing gave\n%s\nfrom\n%s", removed.text, added.text)
	}
	if want := strings.Count(before.text, "KEEP"); !before.registered() && strings.Count(removed.text, "KEEP") != want {
		t.Fatalf("a comment was lost from\n%s\nin\n%s", before.text, removed.text)
	}
	return nil
}

// isSubsequence reports whether whole has all of part in order, blanks aside.
func isSubsequence(part, whole string) bool {
	for _, r := range strings.Join(strings.Fields(part), "") {
		var ok bool
		if _, whole, ok = strings.Cut(whole, string(r)); !ok {
			return false
		}
	}
	return true
}

func drawLaunch(t *rapid.T) Launch {
	launch := launchOf(rapid.StringN(1, 12, -1).Draw(t, "command"))
	launch.Env = map[string]string{"GEMDECK_HOME": rapid.SampledFrom([]string{`C:\Users\O'Neil\"é"`, "/h"}).Draw(t, "home")}
	return launch
}

func drawObject(t *rapid.T, names [][]string) string {
	gap := func() string {
		return rapid.SampledFrom([]string{"", "", " ", "\n", "\n\t", "\r\n  ", "/* KEEP,} */", " // KEEP, \n"}).Draw(t, "gap")
	}
	var members []string
	for _, name := range rapid.SliceOfN(rapid.SampledFrom(names[0]), 0, 3).Draw(t, "names") {
		value := rapid.SampledFrom([]string{"null", `"}"`, `[1, {}]`}).Draw(t, "value")
		if len(names) > 1 {
			value = drawObject(t, names[1:])
		}
		members = append(members, gap()+`"`+name+`"`+gap()+":"+gap()+value+gap())
	}
	if len(members) > 0 && rapid.Bool().Draw(t, "trailing comma") {
		members = append(members, "")
	}
	return "{" + strings.Join(members, ",") + gap() + "}"
}

func TestJSONEdits(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := drawObject(t, [][]string{{"mcpServers", "theme"}, {"gemdeck", "other"}, {"command", "args", "env", "cwd"}})
		if err := checkEdits(t, parsed(t, client(t, "cursor"), text), drawLaunch(t)); err != nil {
			t.Fatalf("%v in\n%s", err, text)
		}
	})
}

func TestStandardJSONStaysStandard(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		servers := rapid.MapOf(rapid.StringN(0, 5, -1), rapid.SliceOfN(rapid.Int(), 0, 2)).Draw(t, "servers")
		text, _ := json.MarshalIndent(map[string]any{"mcpServers": servers, "z": 1}, "", rapid.SampledFrom([]string{"\t", "  ", "    "}).Draw(t, "indent"))
		added, err := parsed(t, client(t, "claude-code"), string(text)).with(drawLaunch(t))
		if err != nil || !json.Valid([]byte(added.text)) {
			t.Fatalf("got %v\n%s", err, added.text)
		}
		if removed, _ := added.without(); removed.text != string(text) {
			t.Fatalf("got\n%s\nwant\n%s", removed.text, text)
		}
	})
}

func TestTOMLEdits(t *testing.T) {
	lines := []string{
		"", "# KEEP", "n = nan # KEEP", "[other]", "[[list]]", "[mcp_servers]", "[mcp_servers.a]", "[ mcp_servers . 'gemdeck' ]",
		"[mcp_servers.gemdeck.env]", "mcp_servers = {}", "mcp_servers = { a = {}, gemdeck = { env = {} }, b.c = 1 }",
		"mcp_servers.a.command = 'x'", "mcp_servers.gemdeck.command = 'x'", "gemdeck = { command = 'x', env.A = '1' }",
		"gemdeck.args = [\n  'serve', # why\n]", "gemdeck = 1", "  command = \"\"\"\nx\"\"\"", "env = { A = '1' }", "env.B = '2'",
	}
	rapid.Check(t, func(t *rapid.T) {
		c, text := client(t, "codex"), ""
		for _, line := range rapid.SliceOfN(rapid.SampledFrom(lines), 0, 12).Draw(t, "lines") {
			if _, err := c.parse(text + line); err == nil {
				text += line + "\n"
			}
		}
		text = strings.TrimSuffix(text, rapid.SampledFrom([]string{"", "\n"}).Draw(t, "last line end"))
		text = strings.ReplaceAll(text, "\n", rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "line end"))
		before := parsed(t, c, text)
		if err := checkEdits(t, before, drawLaunch(t)); err != nil {
			t.Fatalf("%v in\n%s", err, text)
		}
		added, _ := before.with(launchOf("/g"))
		for key, value := range before.entry() {
			if key != "command" && key != "args" && fmt.Sprint(added.entry()[key]) != fmt.Sprint(value) {
				t.Fatalf("the user's %q changed in\n%s", key, added.text)
			}
		}
	})
}

func fuzzEdits(f *testing.F, id string, seeds ...string) {
	for _, seed := range seeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, content string) {
		launch := launchOf(`C:\a "b"`)
		launch.Env = map[string]string{"GEMDECK_HOME": "/h"}
		if doc, err := client(t, id).parse(content); err == nil {
			_ = checkEdits(t, doc, launch)
		}
	})
}

func FuzzJSON(f *testing.F) {
	fuzzEdits(f, "cursor", "", "\uFEFF// KEEP\r{}", `{"mcpServers": null}`,
		"{\n\t\"mcpServers\": {\"a\": {}, /* b */ \"gemdeck\": {\"args\": [], \"env\": {},}, // c\n}}")
}

func FuzzTOML(f *testing.F) {
	fuzzEdits(f, "codex", "", "[mcp_servers.gemdeck]\r\ncommand = 'x' # c\r\n[mcp_servers.gemdeck.env]\r\nA = '1'",
		"mcp_servers = { a = 1, gemdeck = {\n env = {}, # c\n} }", "[mcp_servers]\ngemdeck.args = [\n]\n[[a]]")
}

func TestAByteOrderMarkThatTheClientRejectsIsNamedAndRemoved(t *testing.T) {
	launch := Launch{Command: "/g", Args: []string{"serve"}}
	const registered = `{"mcpServers": {"gemdeck": {"command": "/g", "args": ["serve"]}}}`
	doc := parsed(t, client(t, "claude-desktop"), byteOrderMark+registered)
	if !doc.registration().RejectedBOM {
		t.Error("the mark goes unnoticed")
	}
	if doc, err := doc.with(launch); err != nil || doc.content() != registered || doc.registration().RejectedBOM {
		t.Errorf("registering again gave %q, %v", doc.content(), err)
	}
}

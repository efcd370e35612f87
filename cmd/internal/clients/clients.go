// Package clients registers gemdeck with the MCP clients on a machine.
//
// [All] is the table of clients. A [Host] finds their files, reads the
// registrations in them and plans edits, which [Change.Apply] carries out. An
// edit touches only the bytes of gemdeck's own entry.
package clients

import (
	"fmt"
	"strings"

	"github.com/gemdeck/gemdeck/cmd/internal/textedit"
)

// serverName is the name of gemdeck's entry in every client.
const serverName = "gemdeck"

// Scope says whether a registration serves all of a user's projects or one.
type Scope string

// The scopes.
const (
	User    Scope = "user"
	Project Scope = "project"
)

// Client describes where one MCP client keeps its servers and how it starts them.
type Client struct {
	ID   string // as typed after --client
	Name string // as its maker spells it

	programs []string            // any of these on PATH means that it is installed
	signs    []string            // so do these paths, and the folder of a user file
	user     map[string][]string // templates for Host.expand by GOOS; "" serves the rest
	project  []string            // relative to the project; none when it has no such scope

	format  format
	servers string // the top-level key that holds the servers
	kind    string // the entry's "type", where one is wanted
	envKey  string // the entry's key for variables
	argv    bool   // "command" is a list that includes the arguments
	// rejectsBOM is set when the client cannot read a file that starts with a byte order mark.
	rejectsBOM bool

	passes      func(name string) bool // whether a variable of the user's shell reaches a server
	forwardKey  string                 // the entry's key that lists further variables to pass
	placeholder string                 // a pattern for references to a variable, capturing its name
}

// All returns the clients that gemdeck can register with.
func All() []Client {
	return []Client{
		{
			ID: "claude-code", Name: "Claude Code", programs: []string{"claude"}, signs: []string{"~/.claude"},
			user:    map[string][]string{"": {"${CLAUDE_CONFIG_DIR:-~}/.claude.json"}},
			project: []string{".mcp.json"},
			format:  textedit.JSON{Strict: true}, servers: "mcpServers", kind: "stdio", envKey: "env",
			passes: everything, placeholder: `\$\{(\w+)(?::-([^}]*))?\}`,
		},
		{
			ID: "claude-desktop", Name: "Claude Desktop", programs: []string{"claude-desktop"},
			user: map[string][]string{
				"": {"${apps}/Claude/claude_desktop_config.json"},
				"windows": {
					"${apps}/Claude/claude_desktop_config.json",
					"${LOCALAPPDATA:-~/AppData/Local}/Packages/Claude_*/LocalCache/Roaming/Claude/claude_desktop_config.json",
				},
			},
			format: textedit.JSON{Strict: true}, servers: "mcpServers", envKey: "env", rejectsBOM: true,
			passes: essential,
		},
		{
			ID: "gemini-cli", Name: "Gemini CLI", programs: []string{"gemini"},
			user:    map[string][]string{"": {"${GEMINI_CLI_HOME:-~}/.gemini/settings.json"}},
			project: []string{".gemini/settings.json"},
			format:  textedit.JSON{}, servers: "mcpServers", envKey: "env",
			passes: notSensitive, placeholder: `\$\{?(\w+)(?::-([^}]*))?\}?`,
		},
		{
			ID: "codex", Name: "Codex CLI", programs: []string{"codex"},
			user:    map[string][]string{"": {"${CODEX_HOME:-~/.codex}/config.toml"}},
			project: []string{".codex/config.toml"},
			format:  textedit.TOML{}, servers: "mcp_servers", envKey: "env",
			passes: essential, forwardKey: "env_vars",
		},
		{
			ID: "cursor", Name: "Cursor", programs: []string{"cursor", "cursor-agent"},
			user:    map[string][]string{"": {"~/.cursor/mcp.json"}},
			project: []string{".cursor/mcp.json"},
			format:  textedit.JSON{}, servers: "mcpServers", envKey: "env",
			passes: desktopSession, placeholder: `\$\{env:(\w+)\}`,
		},
		{
			ID: "vscode", Name: "VS Code", programs: []string{"code"},
			user:    map[string][]string{"": {"${apps}/Code/User/mcp.json"}},
			project: []string{".vscode/mcp.json"},
			format:  textedit.JSON{}, servers: "servers", kind: "stdio", envKey: "env",
			passes: desktopSession, placeholder: `\$\{env:(\w+)\}`,
		},
		{
			// Windsurf is now Devin Desktop, which reads other files than it did.
			ID: "windsurf", Name: "Windsurf (Devin Desktop)", programs: []string{"windsurf", "devin"},
			user: map[string][]string{
				"":        {"~/.config/devin/mcp_config.json", "~/.codeium/windsurf/mcp_config.json"},
				"windows": {"${apps}/devin/mcp_config.json", "~/.codeium/windsurf/mcp_config.json"},
			},
			project: []string{".devin/mcp_config.json"},
			format:  textedit.JSON{}, servers: "mcpServers", envKey: "env",
			passes: desktopSession, placeholder: `\$\{env:(\w+)\}`,
		},
		{
			ID: "zed", Name: "Zed", programs: []string{"zed", "zeditor"},
			user: map[string][]string{
				"":        {"${apps}/zed/settings.json"},
				"darwin":  {"~/.config/zed/settings.json"},
				"windows": {"${apps}/Zed/settings.json"},
			},
			project: []string{".zed/settings.json"},
			format:  textedit.JSON{}, servers: "context_servers", envKey: "env",
			passes: desktopSession,
		},
		{
			ID: "opencode", Name: "OpenCode", programs: []string{"opencode"},
			user: map[string][]string{"": {
				"${XDG_CONFIG_HOME:-~/.config}/opencode/opencode.json",
				"${XDG_CONFIG_HOME:-~/.config}/opencode/opencode.jsonc",
			}},
			project: []string{"opencode.json", "opencode.jsonc"},
			format:  textedit.JSON{}, servers: "mcp", kind: "local", envKey: "environment", argv: true,
			passes: everything, placeholder: `\{env:(\w+)\}`,
		},
	}
}

// IDs returns the ID of every client.
func IDs() []string {
	var ids []string
	for _, c := range All() {
		ids = append(ids, c.ID)
	}
	return ids
}

// Find returns the client with that ID or name, in any letter case.
func Find(id string) (Client, error) {
	id = strings.TrimSpace(id)
	for _, c := range All() {
		if strings.EqualFold(id, c.ID) || strings.EqualFold(id, c.Name) {
			return c, nil
		}
	}
	return Client{}, fmt.Errorf("unknown client %q: choose from %s, or run `gemdeck setup --print` for an entry to paste",
		id, strings.Join(IDs(), ", "))
}

// Has reports whether the client reads a file of that scope.
func (c Client) Has(scope Scope) bool {
	return scope == User || len(c.project) > 0
}

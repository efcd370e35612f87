package clients

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/gemdeck/gemdeck/providers"
)

const (
	// secretName matches the name of a variable or header that carries a credential.
	secretName = `(?i)(?:key|token|secret|password|passphrase|authorization)$`
	// notSecret matches references, paths, stand-ins from examples and values too short to be a key.
	notSecret = `(?i)\$[{\w]|\{(?:env|file):|^(?:[/~.<%]|[a-z]:\\)|your|^.{0,11}$`
)

// ExposedKey is a credential written out in a project's file, from where it is
// easily committed. It says where the credential is, never what it is.
type ExposedKey struct {
	Path  string
	Where string // such as "mcpServers.search.env.API_KEY" or "line 7"
}

// ExposedKeys searches the project's MCP configs, whichever servers they set up.
func (h Host) ExposedKeys() []ExposedKey {
	var found []ExposedKey
	for _, c := range All() {
		for _, path := range h.projectFiles(c) {
			content, _, _ := readFile(path) // Registrations reports the unreadable ones
			for _, where := range c.exposedIn(content) {
				found = append(found, ExposedKey{path, where})
			}
		}
	}
	return found
}

func (c Client) exposedIn(content string) []string {
	var places, secrets []string
	named, harmless := regexp.MustCompile(secretName), regexp.MustCompile(notSecret)
	doc, _ := c.parse(content)
	for _, server := range slices.Sorted(maps.Keys(doc.servers())) {
		entry, _ := doc.servers()[server].(map[string]any)
		for _, key := range []string{c.envKey, "headers", "http_headers"} {
			values, _ := entry[key].(map[string]any)
			for _, name := range slices.Sorted(maps.Keys(values)) {
				if value, _ := values[name].(string); named.MatchString(name) && !harmless.MatchString(value) {
					places = append(places, strings.Join([]string{c.servers, server, key, name}, "."))
					secrets = append(secrets, value)
				}
			}
		}
	}

	// Keys of a known shape also show in arguments, addresses, comments and files that do not parse.
	known, reported := regexp.MustCompile(knownKeys()), strings.Join(secrets, "\n")
	for i, line := range strings.Split(content, "\n") {
		if slices.ContainsFunc(known.FindAllString(line, -1), func(key string) bool { return !strings.Contains(reported, key) }) {
			places = append(places, fmt.Sprintf("line %d", i+1))
		}
	}
	return places
}

// knownKeys is a pattern for the keys of every backend, and the many others that start with sk-.
func knownKeys() string {
	shapes := []string{`sk-[\w-]{32,}`}
	for _, backend := range providers.Descriptors() {
		if backend.KeyPattern != "" {
			shapes = append(shapes, backend.KeyPattern)
		}
	}
	return `\b(?:` + strings.Join(shapes, "|") + `)`
}

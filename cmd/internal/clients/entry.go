package clients

import (
	"errors"
	"fmt"
	"maps"
	"slices"
)

// Launch is how a client starts a server.
type Launch struct {
	Command string
	Args    []string
	Env     map[string]string
}

// Registration is gemdeck's entry in one of a client's files.
type Registration struct {
	Client Client
	Scope  Scope
	Path   string
	Err    error // the file cannot be read, so the rest is unknown

	Launch
	URL      string // set when the entry connects over HTTP and launches nothing
	Disabled bool
	// RejectedBOM is set when the file starts with a byte order mark that the client cannot read.
	RejectedBOM bool

	forwarded []string
}

// Registrations returns gemdeck's entries in every client's user and project
// files, and the files that cannot be read.
func (h Host) Registrations() []Registration {
	var found []Registration
	for _, c := range All() {
		userFiles := h.candidates(c, User)
		for i, path := range slices.Concat(userFiles, h.projectFiles(c)) {
			scope := User
			if i >= len(userFiles) {
				scope = Project
			}
			if doc, _, err := c.open(path); err != nil || doc.registered() {
				r := doc.registration()
				r.Client, r.Scope, r.Path, r.Err = c, scope, path, err
				found = append(found, r)
			}
		}
	}
	return found
}

// Entry returns a file of the client's that holds gemdeck's entry alone.
func (c Client) Entry(launch Launch) (string, error) {
	doc, err := document{client: c}.with(launch)
	return doc.content(), err
}

func (c Client) registeredIn(path string) bool {
	doc, _, err := c.open(path)
	return err == nil && doc.registered()
}

func (d document) registration() Registration {
	entry := d.entry()
	r := Registration{
		Disabled:    entry["enabled"] == false || entry["disabled"] == true,
		RejectedBOM: d.bom != "" && d.client.rejectsBOM,
		forwarded:   stringsOf(entry[d.client.forwardKey]),
	}
	if argv := slices.Concat(stringsOf(entry["command"]), stringsOf(entry["args"])); entry["command"] != nil && len(argv) > 0 {
		r.Command, r.Args = argv[0], argv[1:]
	}
	for _, key := range []string{"url", "httpUrl", "serverUrl"} {
		if url, ok := entry[key].(string); ok {
			r.URL = url
		}
	}
	env, _ := entry[d.client.envKey].(map[string]any)
	r.Env = make(map[string]string, len(env))
	for name, value := range env {
		r.Env[name] = fmt.Sprint(value)
	}
	return r
}

// with returns the document with an entry that starts launch. Whatever the
// user added to an earlier entry stays, further arguments included.
func (d document) with(launch Launch) (document, error) {
	c, old, text := d.client, d.registration(), d.text
	if old.URL != "" {
		return d, errors.New("its gemdeck entry connects over HTTP (`gemdeck remove` takes that out)")
	}
	set := func(current, value any, path ...string) {
		if !slices.Equal(stringsOf(current), stringsOf(value)) {
			text = c.format.Set(text, slices.Concat([]string{c.servers, serverName}, path), value)
		}
	}
	entry, args := d.entry(), launch.Args
	if len(old.Args) >= len(args) && slices.Equal(old.Args[:len(args)], args) {
		args = old.Args
	}
	if c.kind != "" {
		set(entry["type"], c.kind, "type")
	}
	if c.argv {
		set(entry["command"], append([]string{launch.Command}, args...), "command")
	} else {
		set(entry["command"], launch.Command, "command")
		set(entry["args"], args, "args")
	}
	if c.forwardKey != "" && entry[c.forwardKey] == nil {
		set(nil, worthForwarding(), c.forwardKey)
	}
	for _, name := range slices.Sorted(maps.Keys(launch.Env)) {
		set(old.Env[name], launch.Env[name], c.envKey, name)
	}
	return d.edited(text)
}

// without returns the document with no entry for gemdeck.
func (d document) without() (document, error) {
	return d.edited(d.client.format.Remove(d.text, []string{d.client.servers, serverName}))
}

// stringsOf returns a string, or the strings in a list, as a list.
func stringsOf(value any) []string {
	switch value := value.(type) {
	case string:
		return []string{value}
	case []string:
		return value
	case []any:
		var list []string
		for _, item := range value {
			list = append(list, stringsOf(item)...)
		}
		return list
	}
	return nil
}

package clients

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/gemdeck/gemdeck/providers"
)

// Environment returns the variables with which the client starts a
// registration: those of the user's that it lets through, then the entry's own.
func (h Host) Environment(r Registration) []string {
	environ := []string{} // to os/exec, nil would mean everything
	for _, variable := range h.Environ {
		name, _, _ := strings.Cut(variable, "=")
		if r.Client.passes(strings.ToUpper(name)) || slices.Contains(r.forwarded, name) {
			environ = append(environ, variable)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(r.Env)) {
		environ = append(environ, name+"="+h.fill(r.Client, r.Env[name]))
	}
	return environ
}

// fill replaces references to variables, as the client spells them, with their values.
func (h Host) fill(c Client, text string) string {
	if c.placeholder == "" {
		return text
	}
	placeholder := regexp.MustCompile(c.placeholder)
	return placeholder.ReplaceAllStringFunc(text, func(reference string) string {
		name, fallback := placeholder.ReplaceAllString(reference, "$1"), placeholder.ReplaceAllString(reference, "$2")
		return cmp.Or(h.getenv(name), fallback)
	})
}

// worthForwarding names the variables that a client with an allow-list is asked
// to pass on: those that cap spending, unlock the key or lead to the API.
func worthForwarding() []string {
	names := []string{"DAILY_BUDGET_USD", "GEMDECK_PASSPHRASE", "DBUS_SESSION_BUS_ADDRESS"}
	for _, backend := range providers.Descriptors() {
		names = append(names, backend.URLVariable)
	}
	return append(names, "HTTPS_PROXY", "https_proxy", "NO_PROXY", "no_proxy", "SSL_CERT_FILE")
}

func everything(string) bool { return true }

// essential is the allow-list of the clients that have one, Unix and Windows together.
func essential(name string) bool {
	switch name {
	case "HOME", "LANG", "LC_ALL", "LOGNAME", "PATH", "SHELL", "TERM", "TMPDIR", "TZ", "USER",
		"APPDATA", "COMSPEC", "HOMEDRIVE", "HOMEPATH", "LOCALAPPDATA", "PATHEXT", "PROGRAMFILES",
		"SYSTEMDRIVE", "SYSTEMROOT", "TEMP", "TMP", "USERDOMAIN", "USERNAME", "USERPROFILE":
		return true
	}
	return false
}

// desktopSession is what an editor is sure to have when it is started from an
// icon, and so has not inherited a shell's exports.
func desktopSession(name string) bool {
	return essential(name) || name == "DBUS_SESSION_BUS_ADDRESS" || strings.HasPrefix(name, "XDG_")
}

// notSensitive follows Gemini CLI, which withholds what looks like a credential.
func notSensitive(name string) bool {
	words := []string{"AUTH", "CERT", "CREDENTIAL", "CREDS", "KEY", "PASSWD", "PASSWORD", "PRIVATE", "SECRET", "TOKEN"}
	return name != "GOOGLE_CLOUD_PROJECT" &&
		!slices.ContainsFunc(words, func(word string) bool { return strings.Contains(name, word) })
}

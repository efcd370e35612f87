package config

import (
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"strconv"
	"strings"
	"unicode"

	"github.com/gemdeck/gemdeck/usage"
)

// The parsers' errors continue a sentence that starts with the setting's name.
// They never quote the value, which may be a key pasted in the wrong place.

const lowerAndDigits = "abcdefghijklmnopqrstuvwxyz0123456789"

func anyText(text string) (string, error) { return text, nil }

func only(text, allowed string) bool { return strings.Trim(text, allowed) == "" }

func parseDollars(text string) (usage.Money, error) {
	amount, err := usage.ParseMoney(text)
	if err != nil {
		return 0, errors.New("must be an amount in US dollars with no comma, such as 5 or 0.50")
	}
	return amount, nil
}

// parseBudget returns dollars, or [Off]. A variable can only lower a limit, so it cannot say off.
func parseBudget(text string, from Source) (any, error) {
	if strings.EqualFold(text, Off) && (from == FromFile || from == typed) {
		return Off, nil
	}
	return parseDollars(text)
}

func parseSeconds(text string) (float64, error) {
	seconds, err := strconv.ParseFloat(strings.TrimSuffix(text, "s"), 64)
	if err == nil && seconds >= 0 && seconds <= 1e6 {
		return seconds, nil
	}
	return 0, errors.New("must be a number of seconds, such as 50")
}

func upTo(most int) func(string) (int, error) {
	return func(text string) (int, error) {
		n, err := strconv.Atoi(text)
		if err != nil || n < 0 || n > most {
			return 0, fmt.Errorf("must be a whole number from 0 to %d", most)
		}
		return n, nil
	}
}

func parseBool(text string) (bool, error) {
	switch strings.ToLower(text) {
	case "1", "true", "yes", "on":
		return true, nil
	case "0", "false", "no", "off":
		return false, nil
	}
	return false, errors.New("must be true or false")
}

// parseZone returns the name under which the zone loads.
func parseZone(text string) (string, error) {
	zone, err := usage.ParseZone(text)
	if err != nil {
		return "", err
	}
	return zone.String(), nil
}

// parseModel keeps an id from reaching beyond its place in a request's path.
func parseModel(text string) (string, error) {
	if !only(strings.ToLower(text), lowerAndDigits+"-._/:@") || strings.Contains(text, "..") {
		return "", errors.New("must be a model id: `gemdeck models` lists them")
	}
	return text, nil
}

func parseProject(text string) (string, error) {
	text = strings.ToLower(text)
	if !only(text, lowerAndDigits+"-.:") || strings.Contains(text, "..") {
		return "", errors.New("must be a Google Cloud project id, such as my-project-123")
	}
	return text, nil
}

// parseLocation is strict because a location becomes part of a host name.
func parseLocation(text string) (string, error) {
	text = strings.ToLower(text)
	if !only(text, lowerAndDigits+"-") {
		return "", errors.New("must be a Vertex AI location, such as global or us-central1")
	}
	return text, nil
}

func parseURL(text string) (string, error) {
	u, err := url.Parse(text)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return "", errors.New("must be an address that starts with https:// or http://")
	}
	if password, _ := u.User.Password(); password != "" && u.String() == u.Redacted() {
		return "", errors.New("has the stand-in that is shown for its password: type the real one")
	}
	return text, nil
}

// parsePath returns an absolute path. One in config.toml must be so already,
// since every process that reads it has a working directory of its own.
func (s *Store) parsePath(text string, from Source) (string, error) {
	path, err := expandTilde(text, s.getenv)
	switch {
	case err != nil:
		return "", err
	case filepath.IsAbs(path):
		return filepath.Clean(path), nil
	case from == FromFile:
		return "", errors.New("must be a full path, or start with ~/")
	}
	return filepath.Abs(filepath.Join(s.projectDir(), path))
}

func (s *Store) parsePaths(text string, from Source) (any, error) {
	paths := filepath.SplitList(text)
	for i, path := range paths {
		var err error
		if path = strings.TrimSpace(path); path == "" {
			return nil, errors.New("must not hold an empty path")
		}
		if paths[i], err = s.parsePath(path, from); err != nil {
			return nil, err
		}
	}
	return paths, nil
}

// variable cleans a variable's value. It returns "" for a placeholder that the
// MCP client did not expand, in any client's spelling.
func variable(value string) string {
	value = strings.TrimSpace(value)
	name, dollar := strings.CutPrefix(value, "$")
	bare := dollar && strings.IndexFunc(name, unicode.IsLetter) == 0 && only(strings.ToLower(name), lowerAndDigits+"_")
	if bare || strings.Contains(value, "${") || strings.HasPrefix(value, "{env:") {
		return ""
	}
	return value
}

// format spells a parsed value so that it parses back to the same.
func format(value any) string {
	switch v := value.(type) {
	case usage.Money:
		return v.Decimal()
	case float64:
		return strconv.FormatFloat(v, 'f', -1, 64)
	case []string:
		return strings.Join(v, string(filepath.ListSeparator))
	case []any:
		items := make([]string, len(v))
		for i, item := range v {
			items[i] = format(item)
		}
		return format(items)
	}
	return fmt.Sprint(value)
}

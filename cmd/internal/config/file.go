package config

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/gemdeck/gemdeck/cmd/internal/textedit"
	"github.com/gemdeck/gemdeck/server/files"
)

// parseFile returns the text of each value in config.toml, by canonical name.
func (s *Store) parseFile(content string) (map[string]string, error) {
	tree, err := s.decodeFile(content)
	if err != nil {
		return nil, err
	}
	values := map[string]string{}
	if err := flatten(values, "", tree); err != nil {
		return nil, fmt.Errorf("%s: %w", s.Path(), err)
	}
	return values, nil
}

func (s *Store) decodeFile(content string) (tree map[string]any, err error) {
	text := decodeText(content)
	if err := toml.Unmarshal([]byte(text), &tree); err != nil {
		where, fix := s.Path(), "correct the file"
		if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, _ := syntax.Position()
			where = fmt.Sprintf("%s, line %d", where, line)
			if lines := strings.Split(text, "\n"); line <= len(lines) {
				fix = cmp.Or(likelyFix(lines[line-1]), fix)
			}
		}
		return nil, fmt.Errorf("%s: %s; %s", where, strings.TrimPrefix(err.Error(), "toml: "), fix)
	}
	return tree, nil
}

// likelyFix names the mistakes that are hard to see in a line that does not
// parse. The line is not quoted, since it may hold a key.
func likelyFix(line string) string {
	switch {
	case strings.ContainsAny(line, "\u00a0\u202f\u3000"):
		return "the line has a no-break or wide space: retype its spaces"
	case strings.ContainsAny(line, "“”„‘’"):
		return "the line has curly quotes: use straight ones"
	case strings.Contains(line, `\`):
		return `put a path with backslashes in single quotes, as in 'C:\art'`
	}
	return ""
}

func flatten(into map[string]string, prefix string, table map[string]any) error {
	for name, value := range table {
		name = prefix + name
		if inner, ok := value.(map[string]any); ok {
			if err := flatten(into, name+".", inner); err != nil {
				return err
			}
			continue
		}
		name = canonical(name)
		if _, twice := into[name]; twice {
			return fmt.Errorf("%q is set twice: keep one", name)
		}
		if words, isList := value.([]any); isList && name == KeyOnAlert {
			value = commandOf(words)
		}
		into[name] = strings.TrimSpace(format(value))
	}
	return nil
}

// Stores reports whether config.toml holds a setting, even one that a variable overrides.
func (s *Store) Stores(name string) bool {
	content, _ := s.readFile()
	values, _ := s.parseFile(content)
	return values[canonical(name)] != ""
}

// Check returns value as Set would store it, or the reason that Set would refuse it.
func (s *Store) Check(name, value string) (string, error) {
	parsed, err := s.parse(canonical(name), value)
	if err != nil {
		return "", err
	}
	return format(parsed), nil
}

func (s *Store) parse(name, value string) (any, error) {
	k, err := s.lookup(name)
	if err != nil {
		return nil, err
	}
	if value = strings.TrimSpace(value); value == "" {
		return nil, fmt.Errorf("%s needs a value: `gemdeck config unset %s` removes it", name, name)
	}
	parsed, err := k.parse(value, typed)
	if err != nil {
		return nil, fmt.Errorf("%s %w", name, err)
	}
	return parsed, nil
}

// Set validates value and stores it in config.toml, keeping the file's
// comments and order. A list's items are separated as in PATH.
func (s *Store) Set(name, value string) error {
	return s.SetAll(map[string]*string{name: &value})
}

// Unset removes a setting from config.toml. It also removes a misspelt one.
func (s *Store) Unset(name string) error {
	return s.SetAll(map[string]*string{name: nil})
}

// SetAll makes several changes at once, or none. A nil value is an Unset.
func (s *Store) SetAll(changes map[string]*string) error {
	unlock, err := files.Lock(filepath.Join(s.home, "config.lock"))
	if err != nil {
		return fmt.Errorf("cannot change the settings: %w", err)
	}
	defer unlock()

	before, err := s.readFile()
	if err != nil {
		return err
	}
	inForce, err := s.parseFile(before)
	if err != nil {
		return err
	}
	if s.allSettings(inForce) {
		inForce, _ = s.inForce(s.Path(), FromFile, inForce, s.readMemo(s.Path()))
	}
	text, names := decodeText(before), []string{}
	for _, name := range slices.Sorted(maps.Keys(changes)) {
		names = append(names, canonical(name))
		if text, err = s.change(text, canonical(name), changes[name]); err != nil {
			return err
		}
	}
	if text != before {
		err = files.WriteAtomic(s.Path(), 0o600, func(w io.Writer) error {
			_, err := io.WriteString(w, text)
			return err
		})
		if err != nil {
			return fmt.Errorf("cannot change the settings: %w", err)
		}
	}
	stored, err := s.parseFile(text)
	s.acceptChanges(names, inForce, stored)
	return err
}

// change edits one setting in text, and proves by reading the result back that
// it changed nothing else.
func (s *Store) change(text, name string, value *string) (string, error) {
	want, err := s.parseFile(text)
	if err != nil {
		return "", err
	}
	tree, _ := s.decodeFile(text) // parseFile has done so
	editor, path := textedit.TOML{Dotted: true}, pathOf(name, tree)
	if value == nil {
		if _, present := want[name]; !present {
			_, err := s.lookup(name)
			return text, err
		}
		delete(want, name)
		text = editor.Remove(text, path)
	} else {
		parsed, err := s.parse(name, *value)
		if err != nil {
			return "", err
		}
		want[name] = format(parsed)
		text = editor.Set(text, path, parsed)
	}
	if got, err := s.parseFile(text); err != nil || !maps.Equal(got, want) {
		return "", fmt.Errorf("cannot change %s without disturbing the rest of %s: edit the file yourself", name, s.Path())
	}
	return text, nil
}

// pathOf returns the TOML key of a setting, spelt as far as possible as the file spells it.
func pathOf(name string, tree map[string]any) []string {
	if path := findPath(name, nil, tree); path != nil {
		return path
	}
	path := splitName(name)
	for i := len(path) - 1; i > 0; i-- {
		if table := findPath(strings.Join(path[:i], ".")+".", nil, tree); table != nil {
			return append(table, path[i:]...)
		}
	}
	return path
}

// findPath returns the key of the value with a canonical name, or nil. A table's name ends in a dot.
func findPath(name string, parent []string, table map[string]any) []string {
	for _, part := range slices.Sorted(maps.Keys(table)) {
		path := append(slices.Clip(parent), part)
		if joined := strings.Join(path, "."); canonical(joined) == name || canonical(joined+".") == name {
			return path
		}
		inner, _ := table[part].(map[string]any)
		if path := findPath(name, path, inner); path != nil {
			return path
		}
	}
	return nil
}

// splitName returns the parts of a setting's key.
func splitName(name string) []string {
	if prefix, owner, setting := splitOwned(name); owner != "" {
		return []string{strings.TrimSuffix(prefix, "."), owner, setting}
	}
	return strings.Split(name, ".")
}

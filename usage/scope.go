package usage

import (
	"crypto/sha256"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"unicode"
)

// A Scope is whose spending is meant: one project's, one agent's or, when it is zero, everyone's.
type Scope struct {
	Project string `json:"project,omitempty"` // an absolute path
	Agent   string `json:"agent,omitempty"`   // a client's name, in lower case
}

// AgentScope returns the scope of the client with that name, in any letter case.
func AgentScope(client string) Scope { return Scope{Agent: strings.ToLower(strings.TrimSpace(client))} }

// Covers reports whether a call by this client in this project counts in s.
func (s Scope) Covers(project, client string) bool {
	return s == Scope{} || s == Scope{Project: project} || s == AgentScope(client)
}

// String names the scope in a sentence.
func (s Scope) String() string {
	if kind, name := s.key(); name != "" {
		return kind + " " + name
	}
	return "all projects and agents"
}

// Kind is "project" or "agent", and empty for everyone.
func (s Scope) Kind() string {
	if kind, name := s.key(); name != "" {
		return kind
	}
	return ""
}

// Flag selects the scope in a budget command, after a space. The name is quoted for a shell.
func (s Scope) Flag() string {
	kind, name := s.key()
	if name == "" {
		return ""
	}
	if strings.ContainsFunc(name, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("/._-:@", r)
	}) {
		name = "'" + strings.ReplaceAll(name, "'", `'\''`) + "'"
	}
	return " --" + kind + " " + name
}

// key returns the type and name of s's row of scopes.
func (s Scope) key() (kind, name string) {
	if s.Project != "" {
		return "project", s.Project
	}
	return "agent", s.Agent
}

// digest stands for a scope's name when usage is not logged, so that its limits still hold.
func digest(name string) string { return fmt.Sprintf("%.12x", sha256.Sum256([]byte(name))) }

// scopeIDs returns the ids under which s has spent, logged and unlogged.
func scopeIDs(q querier, s Scope) ([]int64, error) {
	kind, name := s.key()
	if name == "" {
		return []int64{0}, nil
	}
	return all(q, column[int64], `SELECT id FROM scopes WHERE type = ? AND name IN (?, ?)`, kind, name, digest(name))
}

// scopeID finds or makes the row of a project or an agent. It is 0 for a call that has none.
func (t *tx) scopeID(s Scope, unlogged bool) (int64, error) {
	kind, name := s.key()
	if name == "" {
		return 0, nil
	}
	if unlogged {
		name = digest(name)
	}
	id, err := one(t, column[int64], `SELECT id FROM scopes WHERE type = ? AND name = ?`, kind, name)
	if !errors.Is(err, sql.ErrNoRows) {
		return id, err
	}
	return t.insert(`INSERT INTO scopes (type, name, unlogged) VALUES (?, ?, ?)`, kind, name, unlogged)
}

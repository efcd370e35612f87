package lists

import (
	"context"
	"encoding/json"
	"path/filepath"

	"github.com/gemdeck/gemdeck/server/call"
)

// Files asks the same about each of many files.
type Files struct {
	// Sources are paths or addresses.
	Sources []string
	// Question is the request without its sources, its destination and its model.
	Question any
	// Schema is the one that the answers follow, if any.
	Schema     json.RawMessage
	OutputPath string
	Overwrite  *bool
}

// OfFiles opens a list of analyses. The caller closes it.
func OfFiles(ctx context.Context, env Env, of Files) (*List, error) {
	if len(of.Sources) > MaxRows {
		return nil, call.Invalid("each takes up to %d files, not %d; narrow the glob", MaxRows, len(of.Sources))
	}
	answers, err := planAnswers(env.Out, of)
	if err != nil {
		return nil, err
	}
	l, err := open(ctx, env, answers.path)
	if err != nil {
		return nil, err
	}
	question := []any{env.Call.Tool, setFields(of.Question)}
	l.answers, l.states = answers, make([]state, len(of.Sources))
	l.describe = func(row *Row) string { return row.name }
	l.rows = func(yield func(*Row, error) bool) {
		for i, source := range of.Sources {
			row := &Row{File: source, index: i, number: i + 1, name: source, slot: l.journal.digest(source), question: question, inputs: of.Sources[i : i+1]}
			if within, err := filepath.Rel(env.In.Scope.Base, source); err == nil && filepath.IsLocal(within) {
				row.name = filepath.ToSlash(within)
			}
			if !yield(row, nil) {
				return
			}
		}
	}
	return l, nil
}

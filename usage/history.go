package usage

import (
	"cmp"
	"context"
	"encoding/json"
	"path/filepath"
	"strings"
	"time"
)

// Entry is one operation in the history.
type Entry struct {
	ID int64
	// Group is that of its calls and outputs.
	Group    string
	At       time.Time
	KeepDays int
	// Folder is where its relative paths start.
	Project, Folder, Client string
	// Operation names the row of the tool table that reads Arguments, a JSON object.
	Tool, Operation, Model           string
	Prompt, Arguments, Answer, Error string
	// Cost is nil for an unpriced model.
	Cost   *Money
	Inputs []Input
	// Outputs are only read.
	Outputs []Output
}

// Content is a file as it once was. Its digest is empty if it was saved before those were kept.
type Content struct {
	Path, Digest string
	Bytes        int64
}

// Input is something that an operation read. Only a local file has a path.
type Input struct {
	// Source is how the arguments name it.
	Source string
	Content
	// MadeInto is, in a batch, the one output that it led to.
	MadeInto string
}

const selectEntries = `
	SELECT id, group_id, at, keep_days, project, folder, client, tool, operation, model, cost, prompt, arguments, answer, error FROM history`

func (e *Entry) fields() []any {
	return []any{
		&e.ID, &e.Group, instant{&e.At}, &e.KeepDays, &e.Project, &e.Folder, &e.Client, &e.Tool, &e.Operation, &e.Model, &e.Cost,
		&e.Prompt, &e.Arguments, &e.Answer, &e.Error,
	}
}

func (in *Input) fields() []any {
	return []any{&in.Source, &in.Path, &in.Digest, &in.Bytes, &in.MadeInto}
}

// SaveEntries records operations, after their outputs. It chooses their ids, and a zero At means now.
// Saving a group again gives its entry the new ending, so another process can finish what one began.
func (l *Ledger) SaveEntries(ctx context.Context, entries ...Entry) error {
	return l.recordFact(ctx, fact{Entries: entries})
}

func (t *tx) saveEntries(entries []Entry, at time.Time) error {
	for _, e := range entries {
		e.At = cmp.Or(e.At, at)
		if err := t.saveEntry(e); err != nil {
			return err
		}
	}
	return nil
}

func (t *tx) saveEntry(e Entry) error {
	saved, err := one(t, func(e *Entry) []any { return []any{&e.ID, &e.Prompt, &e.Project} }, `
		INSERT INTO history (group_id, at, keep_days, project, folder, client, tool, operation, model, cost, prompt, arguments, answer, error)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
		ON CONFLICT (group_id) DO UPDATE SET model = excluded.model, cost = excluded.cost, answer = excluded.answer, error = excluded.error
		RETURNING id, prompt, project`,
		e.Group, e.At.UnixMilli(), e.KeepDays, e.Project, e.Folder, e.Client, e.Tool, e.Operation, e.Model, e.Cost, e.Prompt, e.Arguments, e.Answer, e.Error)
	if err != nil {
		return err
	}
	names := []string{e.Tool, e.Model}
	for i, in := range e.Inputs {
		err := t.exec(`INSERT OR REPLACE INTO history_inputs VALUES (?, ?, ?, ?, ?, ?, ?)`, saved.ID, i, in.Source, in.Path, in.Digest, in.Bytes, in.MadeInto)
		if err != nil {
			return err
		}
		names = append(names, filepath.Base(in.Source))
	}
	paths, err := all(t, column[string], `UPDATE outputs SET entry = ? WHERE group_id = ? RETURNING path`, saved.ID, e.Group)
	if err != nil {
		return err
	}
	facts := projectWord(saved.Project)
	if len(paths) > 0 {
		facts += " " + savedWord
	}
	for _, path := range paths {
		names = append(names, filepath.Base(path))
	}
	return t.exec(`INSERT OR REPLACE INTO history_words (rowid, prompt, names, facts) VALUES (?, ?, ?, ?)`,
		saved.ID, indexable(saved.Prompt), indexable(strings.Join(names, " ")), facts)
}

// Entry returns one entry, or [ErrNotFound].
func (l *Ledger) Entry(ctx context.Context, id int64) (Entry, error) {
	return read(ctx, l, func(s snapshot) (Entry, error) {
		found, err := s.entries([]int64{id})
		if err == nil && len(found) == 0 {
			err = ErrNotFound
		}
		if err != nil {
			return Entry{}, err
		}
		return found[0], nil
	})
}

// EntryQuery picks entries.
type EntryQuery struct {
	// Words must each begin a word of the prompt, the tool, the model or a file's name.
	Words string
	// Project, if set, leaves out the entries of every other. "" is that of calls with none.
	Project *string
	Limit   int
}

// FindEntries returns entries, newest first.
func (l *Ledger) FindEntries(ctx context.Context, q EntryQuery) ([]Entry, error) {
	var terms []string
	for word := range strings.FieldsSeq(q.Words) {
		if term := searchTerm(word); term != "" {
			terms = append(terms, "{prompt names}: "+term)
		}
	}
	text, args := `SELECT id FROM history ORDER BY id DESC LIMIT ?`, []any{}
	switch {
	case len(terms) > 0:
		text = `SELECT rowid FROM history_words(?) ORDER BY rowid DESC LIMIT ?`
		if q.Project != nil {
			terms = append(terms, "facts: "+projectWord(*q.Project))
		}
		args = append(args, strings.Join(terms, " AND "))
	case strings.TrimSpace(q.Words) != "":
		return nil, nil
	case q.Project != nil:
		text, args = `SELECT id FROM history WHERE project = ? ORDER BY id DESC LIMIT ?`, append(args, *q.Project)
	}
	return read(ctx, l, func(s snapshot) ([]Entry, error) {
		ids, err := all(s, column[int64], text, append(args, q.Limit)...)
		if err != nil {
			return nil, err
		}
		return s.entries(ids)
	})
}

// entries returns those that exist, whole and newest first.
func (s snapshot) entries(ids []int64) ([]Entry, error) {
	const among = ` IN (SELECT value FROM json_each(?))`
	list := idList(ids)
	entries, err := all(s, (*Entry).fields, selectEntries+` WHERE id`+among+` ORDER BY id DESC`, list)
	if err != nil {
		return nil, err
	}
	byID := map[int64]*Entry{}
	for i := range entries {
		byID[entries[i].ID] = &entries[i]
	}
	type entryInput struct {
		entry int64
		Input
	}
	inputs, err := all(s, func(in *entryInput) []any { return append(in.fields(), &in.entry) },
		`SELECT source, path, digest, bytes, made_into, entry FROM history_inputs WHERE entry`+among+` ORDER BY entry, position`, list)
	if err != nil {
		return nil, err
	}
	for _, in := range inputs {
		byID[in.entry].Inputs = append(byID[in.entry].Inputs, in.Input)
	}
	outputs, err := all(s, (*Output).fields,
		selectOutputs+` WHERE o.group_id IN (SELECT group_id FROM history WHERE id`+among+`) ORDER BY length(o.path), o.path`, list)
	for _, o := range outputs {
		if e := byID[o.Entry]; e != nil {
			e.Outputs = append(e.Outputs, o)
		}
	}
	return entries, err
}

// idList is ids as an argument for json_each.
func idList(ids []int64) string {
	text, _ := json.Marshal(append([]int64{}, ids...)) // numbers always encode
	return string(text)
}

package usage

import (
	"cmp"
	"context"
	"encoding/json"
	"math"
	"strings"
	"time"
)

// Output is a file that a tool saved.
type Output struct {
	ID                 int64
	Call               CallID // 0 for a local tool
	Group, Tool, Model string
	Path, Format       string
	Replaced           string // where the file that was at Path is kept, if there was one
	Width, Height      int
	Bytes              int64
	At                 time.Time
	Project            string
	// Digest tells its content, and ReplacedDigest that of Replaced. Early outputs have neither.
	Digest, ReplacedDigest string

	// The rest is only read.

	// Entry is its entry in the history, or 0. Prompt is the start of that entry's.
	Entry  int64
	Prompt string
	Trash  Trashing
	// keptAt is where it went when the next output at its path replaced it.
	keptAt string

	// Cost is that of the whole call. It is nil for a local tool, an unpriced
	// model, or a call that a reset has forgotten.
	Cost *Money
	// Unpriced is set for the second of those alone.
	Unpriced bool
}

// Trashing says whether an output is in the trash, and from and to where that moved its file, if it did.
type Trashing struct {
	Trashed  bool
	From, To string
}

// Content returns the file as it was saved.
func (o Output) Content() Content { return Content{o.Path, o.Digest, o.Bytes} }

// KeptAt returns where the output was kept when it was replaced or trashed, or "".
func (o Output) KeptAt() string { return cmp.Or(o.Trash.To, o.keptAt) }

// Amount is the cost for people: "$0.04", "free", "unpriced", or "" once a reset has forgotten it.
func (o Output) Amount() string {
	switch {
	case o.Cost != nil:
		return o.Cost.String()
	case o.Call == 0 && o.Model == "":
		return "free"
	case o.Unpriced:
		return "unpriced"
	}
	return ""
}

const selectOutputs = `
	SELECT o.id, o.call_id, o.group_id, o.tool, o.model, o.path, o.format, o.replaced,
		o.width, o.height, o.bytes, o.saved_at, iif(k.unpriced, NULL, c.cost), coalesce(k.unpriced, 0),
		o.project, o.digest, o.replaced_digest, coalesce(h.id, 0), coalesce(substr(h.prompt, 1, 1000), ''), o.trashed, o.trashed_from, o.trashed_to,
		coalesce((SELECT iif(replaced_digest IN (o.digest, '') OR o.digest = '', replaced, '') FROM outputs WHERE path = o.path AND id > o.id ORDER BY id LIMIT 1), '')
	FROM outputs o LEFT JOIN calls c ON c.id = o.call_id LEFT JOIN kinds k ON k.id = c.kind LEFT JOIN history h ON h.id = o.entry`

func (o *Output) fields() []any {
	return []any{
		&o.ID, &o.Call, &o.Group, &o.Tool, &o.Model, &o.Path, &o.Format, &o.Replaced,
		&o.Width, &o.Height, &o.Bytes, instant{&o.At}, &o.Cost, &o.Unpriced,
		&o.Project, &o.Digest, &o.ReplacedDigest, &o.Entry, &o.Prompt, &o.Trash.Trashed, &o.Trash.From, &o.Trash.To, &o.keptAt,
	}
}

// AddOutputs records saved files. It chooses their ids, and a zero At means now.
func (l *Ledger) AddOutputs(ctx context.Context, outputs []Output) error {
	return l.recordFact(ctx, fact{Saved: outputs})
}

func (t *tx) addOutputs(outputs []Output, at time.Time) error {
	for _, o := range outputs {
		err := t.exec(`
				INSERT INTO outputs (call_id, group_id, tool, model, path, format, replaced, width, height, bytes, saved_at,
					project, digest, replaced_digest, first)
				VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?,
					coalesce((SELECT min(id) FROM outputs WHERE group_id = nullif(?2, '')), (SELECT max(id) + 1 FROM outputs), 1))`,
			o.Call, o.Group, o.Tool, o.Model, o.Path, o.Format, o.Replaced, o.Width, o.Height, o.Bytes, cmp.Or(o.At, at).UnixMilli(),
			o.Project, o.Digest, o.ReplacedDigest)
		if err != nil {
			return err
		}
	}
	return nil
}

// Outputs returns up to limit outputs, newest first, that are older than the one with the id
// before. With 0 it starts from the newest.
func (l *Ledger) Outputs(ctx context.Context, before int64, limit int) ([]Output, error) {
	return read(ctx, l, func(s snapshot) ([]Output, error) {
		return all(s, (*Output).fields, selectOutputs+` WHERE o.id < ? AND NOT o.trashed ORDER BY o.id DESC LIMIT ?`, cmp.Or(before, math.MaxInt64), limit)
	})
}

// OutputQuery picks a page of outputs.
type OutputQuery struct {
	// Words must each be part of the path, tool, model or format, or begin a word of the prompt.
	Words         string
	Trashed       bool
	Offset, Limit int
}

// FindOutputs returns a page of outputs and how many there are in all. The newest
// call comes first, with its outputs together and in the order of their names.
func (l *Ledger) FindOutputs(ctx context.Context, q OutputQuery) (page []Output, total int, err error) {
	from, args := ` FROM outputs INDEXED BY outputs_in_order WHERE trashed = ?`, []any{q.Trashed}
	for word := range strings.FieldsSeq(q.Words) {
		from += ` AND (concat_ws(' ', path, tool, model, format) LIKE ? ESCAPE '!'`
		args = append(args, "%"+strings.NewReplacer("!", "!!", "%", "!%", "_", "!_").Replace(word)+"%")
		if term := searchTerm(word); term != "" {
			from += ` OR entry IN (SELECT rowid FROM history_words(?))`
			args = append(args, "prompt: "+term+" AND "+savedWord)
		}
		from += `)`
	}
	page, err = read(ctx, l, func(s snapshot) ([]Output, error) {
		// One pass gives both the page and the count.
		matches, err := one(s, column[string], `SELECT json_group_array(id) FROM (SELECT id`+from+` ORDER BY first DESC, length(path), path)`, args...)
		if err != nil {
			return nil, err
		}
		var ids []int64
		if err := json.Unmarshal([]byte(matches), &ids); err != nil {
			return nil, err
		}
		total = len(ids)
		return all(s, (*Output).fields, selectOutputs+` WHERE o.id IN (SELECT value FROM json_each(?)) ORDER BY o.first DESC, length(o.path), o.path`,
			idList(ids[min(q.Offset, total):min(q.Offset+q.Limit, total)]))
	})
	return page, total, err
}

// SetTrashed puts an output in the trash, or takes it out.
func (l *Ledger) SetTrashed(ctx context.Context, id int64, to Trashing) error {
	return l.record(ctx, func(t *tx) error {
		return t.update(ErrNotFound, `UPDATE outputs SET trashed = ?, trashed_from = ?, trashed_to = ? WHERE id = ?`, to.Trashed, to.From, to.To, id)
	})
}

// Output returns one output, or [ErrNotFound].
func (l *Ledger) Output(ctx context.Context, id int64) (Output, error) {
	return read(ctx, l, func(s snapshot) (Output, error) {
		return one(s, (*Output).fields, selectOutputs+` WHERE o.id = ?`, id)
	})
}

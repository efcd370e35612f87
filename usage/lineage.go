package usage

import (
	"context"
	"math"
	"slices"
)

// maxLineage bounds a chain of entries, and each direction of a file's versions.
const maxLineage = 200

// Chain returns the entries that led to a content, newest first. With a project, it looks at no other's.
func (l *Ledger) Chain(ctx context.Context, digest string, project *string) ([]Entry, error) {
	return read(ctx, l, func(s snapshot) ([]Entry, error) {
		type link struct {
			entry        int64
			digest, path string
		}
		var ids []int64
		wanted := []link{{entry: math.MaxInt64, digest: digest}}
		for i := 0; i < len(wanted) && len(ids) < maxLineage; i++ {
			// The first to make a content is its origin. Later ones only copied or restored it.
			makers, err := all(s, func(k *link) []any { return []any{&k.entry, &k.path} }, `
				SELECT h.id, o.path FROM outputs o JOIN history h ON h.id = o.entry
				WHERE o.digest = ? AND o.digest != '' AND h.id < ? AND h.project = coalesce(?, h.project) ORDER BY h.id LIMIT 1`,
				wanted[i].digest, wanted[i].entry, project)
			if err != nil {
				return nil, err
			}
			if len(makers) == 0 || slices.Contains(ids, makers[0].entry) {
				continue
			}
			ids = append(ids, makers[0].entry)
			inputs, err := all(s, func(k *link) []any { return []any{&k.entry, &k.digest} },
				`SELECT entry, digest FROM history_inputs WHERE entry = ? AND made_into IN ('', ?) ORDER BY position`, makers[0].entry, makers[0].path)
			if err != nil {
				return nil, err
			}
			wanted = append(wanted, inputs...)
		}
		return s.entries(ids)
	})
}

// An output is a version of the one that it replaced, and of the one that it was made from.
// Each query lists the neighbours of the output ?1.
const (
	earlierVersions = `
		SELECT o.id FROM outputs me JOIN outputs o ON o.path = me.path
		WHERE me.id = ?1 AND me.replaced != '' AND o.id = (SELECT max(id) FROM outputs WHERE path = me.path AND id < me.id)
		UNION
		SELECT o.id FROM outputs me JOIN outputs o ON o.digest = me.replaced_digest AND o.digest != '' WHERE me.id = ?1 AND o.id < me.id
		UNION
		SELECT o.id FROM outputs me
			JOIN history_inputs i ON i.entry = me.entry AND (i.made_into = me.path OR i.made_into = '' AND i.position = 0)
			JOIN outputs o ON o.digest = i.digest AND o.digest != ''
		WHERE me.id = ?1 AND o.id < me.id`
	laterVersions = `
		SELECT o.id FROM outputs me JOIN outputs o ON o.id = (SELECT min(id) FROM outputs WHERE path = me.path AND id > me.id)
		WHERE me.id = ?1 AND o.replaced != ''
		UNION
		SELECT o.id FROM outputs me JOIN outputs o ON o.replaced_digest = me.digest AND o.replaced_digest != '' WHERE me.id = ?1 AND o.id > me.id
		UNION
		SELECT o.id FROM outputs me
			JOIN history_inputs i ON i.digest = me.digest JOIN history h ON h.id = i.entry
			JOIN outputs o ON o.group_id = h.group_id AND (i.made_into = o.path OR i.made_into = '' AND i.position = 0)
		WHERE me.id = ?1 AND o.id > me.id`
)

// Versions returns an output among those that led to it and came of it, oldest first.
func (l *Ledger) Versions(ctx context.Context, id int64) ([]Output, error) {
	return read(ctx, l, func(s snapshot) ([]Output, error) {
		var ids []int64
		for _, neighbours := range []string{earlierVersions, laterVersions} {
			line := []int64{id}
			for i := 0; i < len(line) && len(line) < maxLineage; i++ {
				next, err := all(s, column[int64], neighbours+` LIMIT ?2`, line[i], maxLineage)
				if err != nil {
					return nil, err
				}
				line = append(line, slices.DeleteFunc(next, func(id int64) bool { return slices.Contains(line, id) })...)
			}
			ids = append(ids, line...)
		}
		return all(s, (*Output).fields, selectOutputs+` WHERE o.id IN (SELECT value FROM json_each(?)) ORDER BY o.id`, idList(ids))
	})
}

// A Place is where a content has been, and may still be.
type Place struct {
	Path string
	// Kept is set for gemdeck's own copy of a replaced or trashed file.
	Kept bool
}

// Places lists where a content has been, kept copies first. With a project, it tells of no other's files.
func (l *Ledger) Places(ctx context.Context, c Content, project *string) ([]Place, error) {
	return read(ctx, l, func(s snapshot) ([]Place, error) {
		return all(s, func(p *Place) []any { return []any{&p.Path, &p.Kept} }, `
			SELECT replaced, 1 FROM outputs WHERE replaced_digest = ?1 AND replaced_digest != ''
			UNION SELECT trashed_to, 1 FROM outputs WHERE digest = ?1 AND digest != '' AND trashed_to != ''
			UNION SELECT path, 0 FROM outputs WHERE digest = ?1 AND digest != '' AND project = coalesce(?2, project)
			UNION SELECT path, 0 FROM history_places WHERE digest = ?1 AND project = coalesce(?2, project)
			UNION SELECT path, 0 FROM history_inputs JOIN history ON id = entry WHERE digest = ?1 AND path != '' AND project = coalesce(?2, project)
			ORDER BY 2 DESC LIMIT 100`, c.Digest, project)
	})
}

// AddPlace notes that a project has an entry's output at a path.
func (l *Ledger) AddPlace(ctx context.Context, entry int64, project string, c Content) error {
	return l.write(ctx, func(t *tx) error {
		return t.exec(`INSERT OR IGNORE INTO history_places SELECT ?, ?, ?, id FROM history WHERE id = ?`, c.Digest, project, c.Path, entry)
	})
}

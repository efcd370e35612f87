package usage

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math"
	"time"
)

// forgetBatch keeps each transaction short, so that other processes can go on spending.
const forgetBatch = 500

// ErrTraces is the error for entries that are deleted, but may still be in the write-ahead log.
var ErrTraces = errors.New("another process is reading the ledger, so its write-ahead log will be wiped later")

// ForgetEntry deletes an entry and every trace of it, or returns [ErrNotFound]. Its outputs stay listed.
func (l *Ledger) ForgetEntry(ctx context.Context, id int64) error {
	n, err := l.forget(ctx, `id = ?`, id)
	if err == nil && n == 0 {
		return ErrNotFound
	}
	return err
}

// ForgetEntries is [Ledger.ForgetEntry] for them all, and returns how many there were.
func (l *Ledger) ForgetEntries(ctx context.Context) (int, error) {
	return l.forget(ctx, `at <= ?`, math.MaxInt64)
}

// ExpireEntries forgets the entries that are keepDays old. With 0, the newest entry's setting
// holds: turning history off, or losing sight of the settings for a moment, destroys nothing early.
// It writes only when there is something to do.
func (l *Ledger) ExpireEntries(ctx context.Context, keepDays int) error {
	var oldest time.Time
	err := l.db.QueryRowContext(ctx, `
		SELECT (SELECT min(at) FROM history), coalesce(nullif(?, 0), (SELECT keep_days FROM history ORDER BY id DESC LIMIT 1), 0)`,
		keepDays).Scan(instant{&oldest}, &keepDays)
	cutoff := l.now().AddDate(0, 0, -keepDays)
	if err != nil || oldest.IsZero() || oldest.After(cutoff) {
		return l.explain(err)
	}
	// Wiping rewrites the history, so the entries in their last hundredth go too.
	_, err = l.forget(ctx, `at <= ?`, cutoff.Add(l.now().Sub(cutoff)/100).UnixMilli())
	return err
}

func (l *Ledger) forget(ctx context.Context, condition string, value int64) (forgotten int, err error) {
	for n := forgetBatch; n == forgetBatch; forgotten += n {
		err := l.writeAndYield(ctx, func(t *tx) error {
			ids, err := all(t, column[int64], `SELECT id FROM history WHERE `+condition+` LIMIT ?`, value, forgetBatch)
			if n = len(ids); n == 0 || err != nil {
				return err
			}
			const among = ` IN (SELECT value FROM json_each(?))`
			for _, statement := range []string{
				// A job's result holds the answer too.
				`DELETE FROM jobs WHERE ended_at IS NOT NULL AND id IN (SELECT group_id FROM history WHERE id` + among + `)`,
				`DELETE FROM history_words WHERE rowid` + among,
				`DELETE FROM history_inputs WHERE entry` + among,
				`DELETE FROM history_places WHERE entry` + among,
				`DELETE FROM history WHERE id` + among,
			} {
				if err := t.exec(statement, idList(ids)); err != nil {
					return err
				}
			}
			return t.exec(`INSERT INTO history_deletions DEFAULT VALUES`)
		})
		if err != nil {
			return forgotten, err
		}
	}
	return forgotten, l.WipeTraces(ctx)
}

// writeAndYield is write for one step of many. Other processes poll for the lock, and would never find it free.
func (l *Ledger) writeAndYield(ctx context.Context, change func(*tx) error) error {
	began := time.Now()
	err := l.write(ctx, change)
	time.Sleep(time.Since(began) / 4)
	return err
}

// WipeTraces finishes the deletions so far, of which a crash may have left some.
// The index only marks what is deleted until its
// segments are merged, and the log holds old pages until it is emptied.
func (l *Ledger) WipeTraces(ctx context.Context) error {
	var last int64
	if err := l.db.QueryRowContext(ctx, `SELECT coalesce(max(id), 0) FROM history_deletions`).Scan(&last); err != nil || last == 0 {
		return l.explain(err)
	}
	for merging := true; merging; {
		err := l.writeAndYield(ctx, func(t *tx) error {
			before, err := one(t, column[int64], `SELECT total_changes()`)
			if err != nil {
				return err
			}
			// A negative count of pages asks for every segment to be merged into one.
			if err := t.exec(`INSERT INTO history_words (history_words, rank) VALUES ('merge', -2000)`); err != nil {
				return err
			}
			merging, err = one(t, column[bool], `SELECT total_changes() - ? > 1`, before)
			return err
		})
		if err != nil {
			return err
		}
	}
	for _, table := range []string{"history", "history_inputs", "history_places", "history_words_data", "history_words_idx", "jobs"} {
		if err := l.writeAndYield(ctx, func(t *tx) error { return t.rewrite(table) }); err != nil {
			return err
		}
	}
	if err := l.emptyLog(ctx); err != nil {
		return l.explain(err)
	}
	return l.write(ctx, func(t *tx) error { return t.exec(`DELETE FROM history_deletions WHERE id <= ?`, last) })
}

// rewrite puts a table on fresh pages. secure_delete zeroes a deleted row, but not the copies
// that SQLite left in the unused part of a page when it moved that row earlier.
func (t *tx) rewrite(table string) error {
	for _, statement := range []string{
		`CREATE TABLE rewriting AS SELECT * FROM ` + table,
		`DELETE FROM ` + table,
		`INSERT INTO ` + table + ` SELECT * FROM rewriting`,
		`DROP TABLE rewriting`,
	} {
		if err := t.exec(statement); err != nil {
			return err
		}
	}
	return nil
}

// emptyLog waits for readers in short turns, since every writer waits with it.
func (l *Ledger) emptyLog(ctx context.Context) error {
	conn, err := l.db.Conn(ctx)
	if err != nil {
		return err
	}
	t := &tx{conn: conn, prepared: map[string]*sql.Stmt{}}
	defer t.close()
	if err := t.exec(fmt.Sprint(`PRAGMA busy_timeout = `, busySlice.Milliseconds())); err != nil {
		return err
	}
	defer t.exec(fmt.Sprint(`PRAGMA busy_timeout = `, busyTimeout.Milliseconds())) //nolint:errcheck // it only sets a number
	for deadline := time.Now().Add(busyTimeout); time.Now().Before(deadline); time.Sleep(busySlice) {
		var busy bool
		var pages, copied int
		if err := conn.QueryRowContext(ctx, `PRAGMA wal_checkpoint(TRUNCATE)`).Scan(&busy, &pages, &copied); err != nil || !busy {
			return err
		}
	}
	return ErrTraces
}

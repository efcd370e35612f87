package usage

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"fmt"
	"time"
)

// A querier runs the queries that readers and the writer have in common.
type querier interface {
	query(text string, args ...any) (*sql.Rows, error)
}

// A tx is the writer's connection during a transaction. It prepares each statement once, and takes
// no context: interrupting one statement would roll back every caller's write.
type tx struct {
	conn     *sql.Conn
	prepared map[string]*sql.Stmt
	now      time.Time
}

func (t *tx) prepare(text string) (*sql.Stmt, error) {
	if stmt, ok := t.prepared[text]; ok {
		return stmt, nil
	}
	stmt, err := t.conn.PrepareContext(context.Background(), text)
	if err == nil {
		t.prepared[text] = stmt
	}
	return stmt, err
}

func (t *tx) query(text string, args ...any) (*sql.Rows, error) {
	stmt, err := t.prepare(text)
	if err != nil {
		return nil, err
	}
	return stmt.Query(args...)
}

func (t *tx) result(text string, args ...any) (sql.Result, error) {
	stmt, err := t.prepare(text)
	if err != nil {
		return nil, err
	}
	return stmt.Exec(args...)
}

func (t *tx) exec(text string, args ...any) error {
	_, err := t.result(text, args...)
	return err
}

// insert returns the id of the new row.
func (t *tx) insert(text string, args ...any) (int64, error) {
	result, err := t.result(text, args...)
	if err != nil {
		return 0, err
	}
	return result.LastInsertId()
}

// update returns ifNone when the statement changes no row.
func (t *tx) update(ifNone error, text string, args ...any) error {
	result, err := t.result(text, args...)
	if err != nil {
		return err
	}
	if n, err := result.RowsAffected(); err != nil || n > 0 {
		return err
	}
	return ifNone
}

func (t *tx) close() {
	for _, stmt := range t.prepared {
		stmt.Close()
	}
	t.conn.Close()
}

// A snapshot is the ledger at one moment, for the length of one read.
type snapshot struct {
	ctx context.Context
	tx  *sql.Tx
	now time.Time
}

func (s snapshot) query(text string, args ...any) (*sql.Rows, error) {
	return s.tx.QueryContext(s.ctx, text, args...)
}

// read calls view on a snapshot in which no lease has lapsed.
func read[T any](ctx context.Context, l *Ledger, view func(snapshot) (T, error)) (T, error) {
	var none T
	now := l.now()
	if err := l.catchUp(ctx, now); err != nil {
		return none, err
	}
	reading, err := l.db.BeginTx(ctx, &sql.TxOptions{ReadOnly: true})
	if err != nil {
		return none, l.explain(err)
	}
	defer reading.Rollback() //nolint:errcheck // a read has nothing to undo
	value, err := view(snapshot{ctx, reading, now})
	return value, l.explain(err)
}

// all returns a T for each row. fields lists where in a T the columns go.
func all[T any](q querier, fields func(*T) []any, text string, args ...any) ([]T, error) {
	rows, err := q.query(text, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var list []T
	for rows.Next() {
		var item T
		if err := rows.Scan(fields(&item)...); err != nil {
			return nil, err
		}
		list = append(list, item)
	}
	return list, rows.Err()
}

// one is all for a query with one row. It returns sql.ErrNoRows when there is none.
func one[T any](q querier, fields func(*T) []any, text string, args ...any) (T, error) {
	list, err := all(q, fields, text, args...)
	if len(list) == 0 {
		var none T
		if err == nil {
			err = sql.ErrNoRows
		}
		return none, err
	}
	return list[0], nil
}

// column is the fields function of a query with one column.
func column[T any](value *T) []any { return []any{value} }

// instant scans Unix milliseconds into a time, and leaves it zero for NULL.
type instant struct{ into *time.Time }

func (i instant) Scan(src any) error {
	if ms, ok := src.(int64); ok {
		*i.into = time.UnixMilli(ms)
	}
	return nil
}

// document stores a value as JSON, or scans JSON through a pointer, which NULL leaves alone.
type document struct{ value any }

func (d document) Value() (driver.Value, error) {
	text, err := json.Marshal(d.value)
	return string(text), err
}

func (d document) Scan(src any) error {
	switch text := src.(type) {
	case nil:
		return nil
	case string:
		return json.Unmarshal([]byte(text), d.value)
	}
	return fmt.Errorf("%T where JSON was expected", src)
}

package usage

import (
	"context"
	"errors"
	"time"
)

// An Alert is something that the owner was told.
type Alert struct {
	ID int64     `json:"-"`
	At time.Time `json:"at"`
	// Event is "limit_80", "limit_reached" or "approval".
	Event   string `json:"event"`
	Title   string `json:"title"`
	Message string `json:"message"`
}

func (a *Alert) fields() []any { return []any{&a.ID, instant{&a.At}, &a.Event, &a.Title, &a.Message} }

var errRaised = errors.New("already raised")

// RaiseAlert records an alert, and reports whether it is the first with its key. The key is remembered until expiry.
func (l *Ledger) RaiseAlert(ctx context.Context, key string, expiry time.Time, a Alert) (first bool, err error) {
	key = digest(key) // it may name a project
	known, err := read(ctx, l, func(s snapshot) (bool, error) {
		return one(s, column[bool], `SELECT EXISTS (SELECT 1 FROM alerts WHERE key = ?)`, key)
	})
	if known || err != nil {
		return false, err
	}
	err = l.record(ctx, func(t *tx) error {
		if err := t.exec(`DELETE FROM alerts WHERE expires_at < ?`, t.now.UnixMilli()); err != nil {
			return err
		}
		return t.update(errRaised, `INSERT OR IGNORE INTO alerts (key, event, title, message, raised_at, expires_at) VALUES (?, ?, ?, ?, ?, ?)`,
			key, a.Event, a.Title, a.Message, t.now.UnixMilli(), expiry.UnixMilli())
	})
	if errors.Is(err, errRaised) {
		return false, nil
	}
	return err == nil, err
}

// Alerts returns the alerts of every process that came after the one with the given id, oldest first.
func (l *Ledger) Alerts(ctx context.Context, afterID int64) ([]Alert, error) {
	return read(ctx, l, func(s snapshot) ([]Alert, error) {
		return all(s, (*Alert).fields, `SELECT id, raised_at, event, title, message FROM alerts WHERE id > ? ORDER BY id`, afterID)
	})
}

package usage

import (
	"context"
	"time"
)

// Upload is a file that a backend is keeping for us.
type Upload struct {
	Name, URI, MIME string
	Expires         time.Time
}

// RememberUpload stores u under key until it expires. The key should reveal neither a path nor a credential.
// It hardly waits for the lock, since an upload that is forgotten is only made again.
func (l *Ledger) RememberUpload(ctx context.Context, key string, u Upload) error {
	return l.writeWithin(context.WithoutCancel(ctx), l.unlessStuck(catchUpPatience), func(t *tx) error {
		if err := t.exec(`DELETE FROM uploads WHERE expires_at <= ?`, t.now.UnixMilli()); err != nil {
			return err
		}
		return t.exec(`REPLACE INTO uploads (key, name, uri, mime, expires_at) VALUES (?, ?, ?, ?, ?)`,
			key, u.Name, u.URI, u.MIME, u.Expires.UnixMilli())
	})
}

// FindUpload returns the upload stored under key, or [ErrNotFound] if there is none or it has expired.
func (l *Ledger) FindUpload(ctx context.Context, key string) (Upload, error) {
	return read(ctx, l, func(s snapshot) (Upload, error) {
		return one(s, func(u *Upload) []any { return []any{&u.Name, &u.URI, &u.MIME, instant{&u.Expires}} },
			`SELECT name, uri, mime, expires_at FROM uploads WHERE key = ? AND expires_at > ?`, key, s.now.UnixMilli())
	})
}

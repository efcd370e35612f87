package usage

import (
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// The failures that callers tell apart, with errors.Is.
var (
	ErrCorrupt  = errors.New("the ledger is damaged")
	ErrNewer    = errors.New("the ledger was written by a newer gemdeck")
	ErrClosed   = errors.New("the ledger is closed")
	ErrLocked   = errors.New("another program keeps the ledger locked")
	ErrNotFound = errors.New("not in the ledger")
	ErrHoldLost = errors.New("the budget hold lapsed before the request was sent")
	ErrEnded    = errors.New("it has already ended")
	ErrUnpriced = errors.New("a call with no known price cannot be held against a budget")
	ErrBadDate  = errors.New("invalid date")
)

// explain gives a failure of the file its cause and the next step. Other errors pass through.
func (l *Ledger) explain(err error) error {
	if errors.Is(err, sql.ErrNoRows) {
		return ErrNotFound
	}
	if errors.Is(err, errForeign) {
		return l.damaged(err.Error())
	}
	if errors.Is(err, ErrNewer) {
		return fmt.Errorf("%w: upgrade gemdeck to use %s", err, l.path)
	}
	if resultCode(err) == sqlite3.SQLITE_BUSY {
		return l.locked(busyTimeout)
	}
	const checkAccess = "cannot write the ledger %s (%w): check the disk's free space and the permissions of the file and its folder, or set GEMDECK_HOME to another folder"
	if _, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf(checkAccess, l.path, err)
	}
	switch resultCode(err) {
	case sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB:
		return l.damaged(err.Error())
	case sqlite3.SQLITE_FULL:
		return fmt.Errorf("cannot write the ledger %s (%w): free some disk space", l.path, err)
	case sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_PERM, sqlite3.SQLITE_IOERR:
		return fmt.Errorf(checkAccess, l.path, err)
	}
	return err
}

// explainWait is explain for what has waited for the lock since began.
func (l *Ledger) explainWait(err error, began time.Time) error {
	if errors.Is(err, ErrLocked) || resultCode(err) == sqlite3.SQLITE_BUSY {
		return l.locked(time.Since(began))
	}
	return l.explain(err)
}

func (l *Ledger) locked(waited time.Duration) error {
	return fmt.Errorf("%w (%s, for %v): resume or close that program, and try again", ErrLocked, l.path, waited.Round(time.Second))
}

func (l *Ledger) damaged(detail string) error {
	return fmt.Errorf("%w (%s): restore %s from a backup, or move it aside to start an empty one", ErrCorrupt, detail, l.path)
}

// resultCode is SQLite's primary result code for err, or 0.
func resultCode(err error) int {
	if failure, ok := errors.AsType[*sqlite.Error](err); ok {
		return failure.Code() & 0xff
	}
	return 0
}

// Package usage is the ledger: one SQLite file, shared by every gemdeck process, that records
// what each call cost and decides whether the next one fits under the owner's limits.
//
// A paid call starts with [Ledger.Hold], is announced by [Ledger.MarkSent], and ends with
// [Ledger.Settle], [Ledger.Release] or [Ledger.MarkUnknown]. If its process dies first, its lease
// lapses and whichever process looks next ends it. Outputs, jobs, connected agents and uploads
// live in the same file.
//
// No write returns before it is on disk. A write that returns its context's error did not happen,
// and the writes that record what has already taken place ignore cancellation. Those do not wait
// for a stuck process either, and then cannot report [ErrEnded].
package usage

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"modernc.org/sqlite"

	"github.com/gemdeck/gemdeck/migrations"
)

const (
	// busyTimeout is how long a write waits for other processes, from when it is asked for.
	// Two of them are shorter than a lease.
	busyTimeout = 10 * time.Second
	// busySlice is how long the writer waits in SQLite before it looks at its deadline.
	busySlice = 50 * time.Millisecond
)

// maxConnections keeps a crowd of readers from taking a descriptor and a page cache each.
// The writer has one connection to itself, and so has each [Watcher].
const maxConnections = 8

// Ledger is one process's handle on the ledger file. It is safe for concurrent use.
type Ledger struct {
	path    string
	file    fs.FileInfo // what was at path when it was opened
	db      *sql.DB
	version int // of the schema
	now     func() time.Time
	leases  leases

	lockedOut atomic.Bool // the writer's last try for the lock failed

	writes  chan *write
	idle    chan func()
	stop    func()
	closing <-chan struct{}
	closed  chan struct{}

	mu      sync.Mutex
	changed chan struct{}
}

// Options are the optional parts of opening a ledger.
type Options struct {
	// Now is the clock that dates calls and decides days, months and leases. Each transaction
	// reads it once. It is the real one by default.
	Now func() time.Time
	// Progress receives lines for the user while a large ledger is upgraded.
	Progress func(line string)
}

// Open opens the ledger at path, creating it and its folder, private to the user, if need be.
// A file that is damaged ([ErrCorrupt]) or from a later version ([ErrNewer]) is left as it is.
func Open(ctx context.Context, path string) (*Ledger, error) { return OpenWith(ctx, path, Options{}) }

// OpenWith is [Open] with options.
func OpenWith(ctx context.Context, path string, opts Options) (*Ledger, error) {
	if opts.Now == nil {
		opts.Now = time.Now
	}
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, fmt.Errorf("finding the ledger: %w", err)
	}
	l := &Ledger{
		path:    path,
		version: len(migrations.Scripts()),
		now:     opts.Now,
		idle:    make(chan func()),
		writes:  make(chan *write),
		closed:  make(chan struct{}),
		changed: make(chan struct{}),
	}
	if err := createPrivate(path); err != nil {
		return nil, l.explain(err)
	}
	if l.file, err = os.Stat(path); err != nil {
		return nil, l.explain(err)
	}
	// As durable as fsync and often twice as quick. Where it is unavailable, SQLite keeps its default.
	_, _ = sqlite.Fdatasync(true)
	if l.db, err = sql.Open("sqlite", dataSource(path)); err != nil {
		return nil, l.explain(err)
	}
	l.db.SetMaxOpenConns(maxConnections)
	began := time.Now()
	conn, err := connect(ctx, l.db, opts.Progress)
	if err != nil {
		l.db.Close()
		return nil, l.explainWait(err, began)
	}
	life, stop := context.WithCancel(context.Background())
	l.stop, l.closing = stop, life.Done()
	go l.serveWrites(&tx{conn: conn, prepared: map[string]*sql.Stmt{}})
	return l, nil
}

// Now reads the ledger's clock.
func (l *Ledger) Now() time.Time { return l.now() }

// Close waits for the commit in progress and closes the file. Open holds and jobs are left to lapse.
func (l *Ledger) Close() error {
	l.stop()
	<-l.closed
	return l.explain(l.db.Close())
}

// CheckCurrent fails once the file has been moved, or upgraded by a later version. Reads go on
// working then, and what they return is no longer what other processes see.
func (l *Ledger) CheckCurrent(ctx context.Context) error {
	if err := l.stillInPlace(); err != nil { // before a read opens whatever is there now
		return err
	}
	_, err := read(ctx, l, func(s snapshot) (struct{}, error) { return struct{}{}, l.stillOurs(s) })
	return err
}

func (l *Ledger) stillInPlace() error {
	if now, err := os.Stat(l.path); err != nil || !os.SameFile(now, l.file) {
		return fmt.Errorf("the ledger %s was moved or deleted while in use: restart this gemdeck, or the agent that runs it", l.path)
	}
	return nil
}

// stillOurs keeps a process from having a budget to itself, or from writing a schema that it does not know.
func (l *Ledger) stillOurs(q querier) error {
	if err := l.stillInPlace(); err != nil {
		return err
	}
	version, err := one(q, column[int], `PRAGMA user_version`)
	if err == nil && version > l.version {
		return fmt.Errorf("%w since this one started", ErrNewer)
	}
	return err
}

// createPrivate makes the file before SQLite does, which would let others read it.
// SQLite gives its side files the same mode.
func createPrivate(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	f, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return f.Close()
}

func dataSource(path string) string {
	options := url.Values{"_pragma": {
		fmt.Sprintf("busy_timeout(%d)", busyTimeout.Milliseconds()),
		"synchronous(FULL)",
		"fullfsync(ON)",     // on macOS, a plain fsync stops at the drive's cache
		"secure_delete(ON)", // an expired job result must not linger in a free page
		"temp_store(MEMORY)",
		"cache_size(-1024)",
		"journal_size_limit(8388608)",
	}}
	rooted := "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")
	return (&url.URL{Scheme: "file", Path: rooted, RawQuery: options.Encode()}).String()
}

// Check reads the whole file and returns [ErrCorrupt] if any of it is damaged.
func (l *Ledger) Check(ctx context.Context) error {
	var verdict string
	if err := l.db.QueryRowContext(ctx, `PRAGMA integrity_check(1)`).Scan(&verdict); err != nil {
		return l.explain(err)
	}
	if verdict != "ok" {
		return l.damaged(strings.Join(strings.Fields(verdict), " "))
	}
	return nil
}

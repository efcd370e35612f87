package usage

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"time"

	"github.com/dustin/go-humanize"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/gemdeck/gemdeck/migrations"
)

// applicationID marks a SQLite file as a ledger. It spells "gemd".
const applicationID = 0x67656d64

var errForeign = errors.New("it is some other program's database")

const (
	// upgradeTimeout is how long to wait for another process's upgrade of a large ledger.
	upgradeTimeout = 2 * time.Minute
	// largeLedger is the number of calls from which an upgrade is worth a word.
	largeLedger = 50_000
)

// connect returns the writer's connection to a file whose schema is current. It retries when the
// file is busy, because SQLite does not wait for the lock that a switch to WAL needs.
func connect(ctx context.Context, db *sql.DB, progress func(string)) (*sql.Conn, error) {
	patience, began := busyTimeout, time.Now()
	if calls := callsToUpgrade(ctx, db); calls >= largeLedger {
		patience = upgradeTimeout
		if progress != nil {
			defer reportUpgrade(calls, progress)()
		}
	}
	for {
		conn, err := db.Conn(ctx)
		if err == nil {
			if err = migrate(ctx, conn); err == nil {
				return conn, nil
			}
			conn.Close()
		}
		if resultCode(err) != sqlite3.SQLITE_BUSY || time.Since(began) > patience {
			return nil, err
		}
		time.Sleep(time.Millisecond + rand.N(10*time.Millisecond))
	}
}

// callsToUpgrade is about how many calls a ledger with an older schema has. Any failure gives 0, and is met again.
func callsToUpgrade(ctx context.Context, db *sql.DB) (calls int64) {
	_ = db.QueryRowContext(ctx, `SELECT (SELECT max(id) FROM calls) - (SELECT min(id) FROM calls) + 1 FROM pragma_user_version WHERE user_version < ?`,
		len(migrations.Scripts())).Scan(&calls)
	return calls
}

// reportUpgrade tells of an upgrade now, and every two seconds until stop is called.
func reportUpgrade(calls int64, progress func(string)) (stop func()) {
	progress(fmt.Sprintf("Upgrading the ledger's %s calls. This happens once, and is safe to interrupt.", humanize.Comma(calls)))
	var reporter sync.WaitGroup
	began, done := time.Now(), make(chan struct{})
	reporter.Go(func() {
		for {
			select {
			case <-time.After(2 * time.Second):
				progress(fmt.Sprintf("Still upgrading the ledger (%v)", time.Since(began).Round(time.Second)))
			case <-done:
				return
			}
		}
	})
	return func() {
		close(done)
		reporter.Wait()
	}
}

// migrate runs the pending scripts in one transaction, so that a kill leaves the file as it was.
func migrate(ctx context.Context, conn *sql.Conn) (err error) {
	if _, err := conn.ExecContext(ctx, fmt.Sprintf(`PRAGMA busy_timeout = %d`, busySlice.Milliseconds())); err != nil {
		return err
	}
	// Look before writing anything, so that a file we refuse stays as it was.
	scripts, err := pendingScripts(ctx, conn)
	if err != nil {
		return err
	}
	if _, err := conn.ExecContext(ctx, `PRAGMA journal_mode = WAL`); err != nil || len(scripts) == 0 {
		return err
	}
	if _, err := conn.ExecContext(ctx, `BEGIN IMMEDIATE`); err != nil {
		return err
	}
	defer func() {
		if err != nil {
			_, _ = conn.ExecContext(context.WithoutCancel(ctx), `ROLLBACK`) // SQLite may have done so already
		}
	}()
	// Another process may have migrated while we waited for the lock.
	if scripts, err = pendingScripts(ctx, conn); err != nil {
		return err
	}
	_, err = conn.ExecContext(ctx, fmt.Sprintf("%s\nPRAGMA application_id = %d; PRAGMA user_version = %d; COMMIT",
		strings.Join(scripts, "\n"), applicationID, len(migrations.Scripts())))
	return err
}

func pendingScripts(ctx context.Context, conn *sql.Conn) ([]string, error) {
	var application, version, objects int
	err := conn.QueryRowContext(ctx, `
		SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
		FROM pragma_application_id, pragma_user_version`).Scan(&application, &version, &objects)
	scripts := migrations.Scripts()
	switch {
	case err != nil:
		return nil, err
	case version > len(scripts):
		return nil, fmt.Errorf("%w (schema %d; this one reads up to %d)", ErrNewer, version, len(scripts))
	case version < 0, application != applicationID && objects+version > 0:
		return nil, errForeign
	}
	return scripts[version:], nil
}

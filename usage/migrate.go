package usage

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	sqlite3 "modernc.org/sqlite/lib"

	"github.com/gemdeck/gemdeck/migrations"
)

// applicationID marks a SQLite file as a ledger. It spells "gemd".
const applicationID = 0x67656d64

var errForeign = errors.New("it is some other program's database")

// connect returns a connection to a file whose schema is current. It retries when the file is
// busy, because SQLite does not wait for the lock that a switch to WAL needs.
func connect(ctx context.Context, db *sql.DB) (*sql.Conn, error) {
	deadline := time.Now().Add(busyTimeout)
	for {
		conn, err := db.Conn(ctx)
		if err == nil {
			if err = migrate(ctx, conn); err == nil {
				return conn, nil
			}
			conn.Close()
		}
		if resultCode(err) != sqlite3.SQLITE_BUSY || time.Now().After(deadline) {
			return nil, err
		}
		time.Sleep(time.Millisecond + rand.N(10*time.Millisecond))
	}
}

func migrate(ctx context.Context, conn *sql.Conn) (err error) {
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

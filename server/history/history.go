// Package history remembers how results were made, if the owner has chosen that,
// and finds each file again by its content.
package history

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/files"
	"github.com/gemdeck/gemdeck/usage"
)

// Library is a process's view of the history and of the files that were made.
type Library struct {
	config call.Config
	ledger call.OpenLedger
	files  *files.Store

	mu      sync.Mutex
	digests map[fileState]string
}

// New returns a library. It touches nothing until it is used.
func New(config call.Config, ledger call.OpenLedger, store *files.Store) *Library {
	return &Library{config: config, ledger: ledger, files: store, digests: map[fileState]string{}}
}

// Ledger returns the ledger with no expired entry in it.
func (l *Library) Ledger(ctx context.Context) (*usage.Ledger, error) {
	ledger, err := l.ledger(ctx)
	if err != nil {
		return nil, err
	}
	if err := l.expire(ctx, ledger); err != nil && !errors.Is(err, usage.ErrTraces) {
		return nil, call.LedgerError(err)
	}
	return ledger, nil
}

func (l *Library) expire(ctx context.Context, ledger *usage.Ledger) error {
	settings, err := l.config.Settings()
	if err != nil {
		settings.HistoryDays = 0
	}
	return ledger.ExpireEntries(ctx, settings.HistoryDays)
}

// KeepExpiring forgets entries as they come of age, until ctx ends.
func (l *Library) KeepExpiring(ctx context.Context, ledger *usage.Ledger) {
	for {
		// A short command would otherwise never finish it. A failure is tried again.
		if finishing := context.WithoutCancel(ctx); l.expire(finishing, ledger) == nil {
			_ = ledger.WipeTraces(finishing)
		}
		if call.Sleep(ctx, 10*time.Minute) != nil {
			return
		}
	}
}

// Entry returns one entry.
func (l *Library) Entry(ctx context.Context, id int64) (usage.Entry, error) {
	ledger, err := l.Ledger(ctx)
	if err != nil {
		return usage.Entry{}, err
	}
	entry, err := ledger.Entry(ctx, id)
	return entry, entryError(id, err)
}

// Forget deletes an entry from the disk. Its files stay.
func (l *Library) Forget(ctx context.Context, id int64) error {
	ledger, err := l.ledger(ctx)
	if err != nil {
		return err
	}
	return entryError(id, ledger.ForgetEntry(ctx, id))
}

// ForgetAll is [Library.Forget] for every entry, and returns how many there were.
func (l *Library) ForgetAll(ctx context.Context) (int, error) {
	ledger, err := l.ledger(ctx)
	if err != nil {
		return 0, err
	}
	n, err := ledger.ForgetEntries(ctx)
	return n, entryError(0, err)
}

func entryError(id int64, err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, usage.ErrNotFound):
		return call.Invalid("the history has no entry %d; `gemdeck history` lists them", id)
	case errors.Is(err, usage.ErrTraces):
		return call.Errorf(call.FileWriteError, "forgotten, but %v", err)
	}
	return call.LedgerError(err)
}

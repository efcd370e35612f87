package usage

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

// A process that is stopped inside a transaction keeps the lock, and nothing can take it away.
// What has already happened must neither wait for that process nor be lost. So it is written to a
// file beside the ledger, and whichever process next gets the lock applies it before anything else.

// factPatience is how long a fact waits for the lock before it is set aside.
const factPatience = 500 * time.Millisecond

// A fact is a change that needs no answer from the ledger. One field besides At is set.
type fact struct {
	At       time.Time
	Ended    *ending   `json:",omitempty"`
	Refused  *Call     `json:",omitempty"`
	Saved    []Output  `json:",omitempty"`
	Entries  []Entry   `json:",omitempty"`
	Finished *finished `json:",omitempty"`
	Handed   *handover `json:",omitempty"`
}

func (f fact) apply(t *tx) error {
	switch {
	case f.Ended != nil:
		return t.endCall(*f.Ended, f.At)
	case f.Refused != nil:
		_, err := t.addCall(*f.Refused)
		return err
	case f.Entries != nil:
		return t.saveEntries(f.Entries, f.At)
	case f.Finished != nil:
		return t.finishJob(*f.Finished, f.At)
	case f.Handed != nil:
		return t.handOver(*f.Handed, f.At)
	}
	return t.addOutputs(f.Saved, f.At)
}

// replay applies a fact that was set aside, and that another process may have applied without yet
// removing its file. Only those that add rows would do anything a second time.
func (f fact) replay(t *tx) (err error) {
	var known bool
	if f.Refused != nil {
		known, err = one(t, column[bool], `
			SELECT EXISTS (SELECT 1 FROM calls CROSS JOIN kinds k ON k.id = kind WHERE held_at = ? AND group_id = ? AND state = 'refused')`,
			f.Refused.At.UnixMilli(), f.Refused.Group)
	} else if len(f.Saved) > 0 {
		known, err = one(t, column[bool], `SELECT EXISTS (SELECT 1 FROM outputs WHERE path = ? AND group_id = ? AND saved_at = ?)`,
			f.Saved[0].Path, f.Saved[0].Group, cmp.Or(f.Saved[0].At, f.At).UnixMilli())
	}
	if known || err != nil {
		return err
	}
	return f.apply(t)
}

// recordFact returns once f is on disk: in the ledger or, if that stays locked, beside it.
func (l *Ledger) recordFact(ctx context.Context, f fact) error {
	f.At = l.now()
	err := l.writeWithin(context.WithoutCancel(ctx), l.unlessStuck(factPatience), f.apply)
	if !errors.Is(err, ErrLocked) {
		return err
	}
	if l.setAside(f) != nil {
		return l.record(ctx, f.apply)
	}
	return nil
}

// unlessStuck shortens a wait for the lock to one try, when some process has already waited in vain.
func (l *Ledger) unlessStuck(patience time.Duration) time.Duration {
	if len(l.pending()) > 0 {
		return busySlice
	}
	return patience
}

func (l *Ledger) pendingDir() string { return l.path + "-pending" }

// pending returns the paths of the facts that were set aside, oldest first.
func (l *Ledger) pending() (paths []string) {
	entries, _ := os.ReadDir(l.pendingDir()) // there is usually no such folder
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) == ".json" {
			paths = append(paths, filepath.Join(l.pendingDir(), entry.Name()))
		}
	}
	return paths
}

func (l *Ledger) setAside(f fact) error {
	if err := os.MkdirAll(l.pendingDir(), 0o700); err != nil {
		return err
	}
	file, err := os.CreateTemp(l.pendingDir(), "")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	if err := errors.Join(json.NewEncoder(file).Encode(f), file.Sync(), file.Close()); err != nil {
		return err
	}
	name := fmt.Sprintf("%020d-%s.json", time.Now().UnixNano(), rand.Text()[:8])
	if err := os.Rename(file.Name(), filepath.Join(l.pendingDir(), name)); err != nil {
		return err
	}
	for _, path := range []string{l.pendingDir(), filepath.Dir(l.path)} {
		if dir, err := os.Open(path); err == nil {
			_ = dir.Sync() // Windows cannot, and need not
			dir.Close()
		}
	}
	return nil
}

// applyPending returns the files that may be removed after the commit. A fact that no longer
// fits, such as the end of a call that has ended, is among them.
func (l *Ledger) applyPending(t *tx) (applied []string, err error) {
	for _, path := range l.pending() {
		data, err := os.ReadFile(path)
		if err != nil {
			continue // the process that applied it has just removed it
		}
		var f fact
		if json.Unmarshal(data, &f) == nil {
			w := write{ctx: context.Background(), change: f.replay}
			if err := w.apply(t); err != nil {
				return nil, err
			}
			if resultCode(w.err) != 0 { // the disk is full, perhaps
				continue
			}
		}
		applied = append(applied, path)
	}
	return applied, nil
}

package files

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// A lock's holder touches its file while it runs. One that has not for a while
// was stopped, as by Ctrl-Z, and nobody waits for it.
const (
	heartbeat    = 250 * time.Millisecond
	stoppedAfter = 2 * time.Second
	lockPoll     = 10 * time.Millisecond
	// briefWait is for a lock that is held for one write, and turnWait for one held across a model's work.
	briefWait = 30 * time.Second
	turnWait  = 15 * time.Minute
)

var errHolderStopped = errors.New("its holder is suspended")

// Lock waits for an exclusive lock, shared by all processes, on the file at path. It creates
// the file and its folder, private to the user. It fails if the holder takes too long.
func Lock(path string) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Dir(path), privateDir); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	lock := flock.New(path)
	if _, err := lock.TryLockContext(ctx, lockPoll); errors.Is(err, context.DeadlineExceeded) {
		return nil, fmt.Errorf("another gemdeck holds %s; if it is suspended, resume or end it", path)
	} else if err != nil {
		return nil, err
	}
	return func() { _ = lock.Close() }, nil
}

// TakeTurn waits until no other call, in any process, is editing the file at path.
// It does not wait for a stopped process, so the edit is saved with [Overwrite.Original].
func (s *Store) TakeTurn(ctx context.Context, path string) (end func(), err error) {
	return s.lockPath(ctx, "edit", path, turnWait), ctx.Err()
}

// lockPath locks one path for one purpose, or gives up and lets the caller go on:
// a stopped process or a read-only home must not leave a result unsaved.
func (s *Store) lockPath(ctx context.Context, purpose, path string, patience time.Duration) (unlock func()) {
	return holdLock(ctx, filepath.Join(s.folder(locksFolder), fmt.Sprintf("%s-%.12x", purpose, sha256.Sum256([]byte(Identity(path))))), patience)
}

func holdLock(ctx context.Context, name string, patience time.Duration) (unlock func()) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	lock, err := awaitLock(ctx, name)
	if err != nil {
		return func() {}
	}
	done, ended := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(ended)
		for ticks := time.Tick(heartbeat); ; {
			_ = os.Chtimes(name, time.Time{}, time.Now())
			select {
			case <-ticks:
			case <-done:
				return
			}
		}
	}()
	return func() {
		close(done)
		<-ended
		// The file goes while it is locked, or a waiter could lock it just before. Windows
		// refuses that, but also refuses to remove a file that a waiter has open.
		if os.Remove(name) != nil {
			defer os.Remove(name)
		}
		_ = lock.Close()
	}
}

func awaitLock(ctx context.Context, name string) (*flock.Flock, error) {
	if err := os.MkdirAll(filepath.Dir(name), privateDir); err != nil {
		return nil, err
	}
	for stale := 0; ; {
		lock := flock.New(name)
		locked, err := lock.TryLock()
		if err != nil {
			return nil, err
		}
		current, err := os.Stat(name)
		if locked {
			if held, _ := lock.Stat(); err == nil && os.SameFile(held, current) {
				return lock, nil
			}
			_ = lock.Close() // its last holder removed it meanwhile
		} else if err == nil && time.Since(current.ModTime()) > stoppedAfter {
			// One look is not enough: a file that a killed process left is old for a moment after it is locked again.
			if stale++; stale > 3 {
				return nil, errHolderStopped
			}
		}
		select {
		case <-time.After(lockPoll):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

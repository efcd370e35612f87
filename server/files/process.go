package files

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/gofrs/flock"
)

const (
	processPrefix = "process-"
	// unwatchedPrefix starts the name of a process that could take no lock, and whose end nobody can see.
	unwatchedPrefix = "unwatched-"
)

// process is the lock that a store holds for as long as its process lives.
// The system frees it at once when that is killed, and keeps it while that is only suspended.
type process struct {
	once sync.Once
	name string
	lock *flock.Flock
}

// Process returns the name by which other processes can ask [Store.HasEnded] about this one.
func (s *Store) Process() string {
	p := &s.process
	p.once.Do(func() {
		id := strings.ToLower(rand.Text()[:12])
		ctx, cancel := context.WithTimeout(context.Background(), stoppedAfter)
		defer cancel()
		var err error
		p.name = processPrefix + id
		if p.lock, err = awaitLock(ctx, filepath.Join(s.folder(locksFolder), p.name)); err != nil {
			p.name = unwatchedPrefix + id
		}
	})
	return p.name
}

// HasEnded reports whether the process of that name is known to be gone.
func (s *Store) HasEnded(name string) bool {
	if !strings.HasPrefix(name, processPrefix) {
		return false
	}
	lock := flock.New(filepath.Join(s.folder(locksFolder), filepath.Base(name)), flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	free, err := lock.TryRLock()
	return free || errors.Is(err, fs.ErrNotExist)
}

// Close tells other processes that this one has ended.
func (s *Store) Close() {
	p := &s.process
	p.once.Do(func() { p.name = unwatchedPrefix })
	if p.lock != nil {
		_ = p.lock.Close()
		_ = os.Remove(p.lock.Path())
	}
}

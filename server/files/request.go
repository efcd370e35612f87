package files

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

const requestKeyBytes = 32

// RequestKey returns the secret under which this home's processes digest requests, making it if need be.
// It is not in the ledger, so a copy of that cannot confirm a guess at a prompt.
func (s *Store) RequestKey() ([]byte, error) {
	path := s.folder("request.key")
	key, err := os.ReadFile(path)
	if len(key) == requestKeyBytes || err != nil && !errors.Is(err, fs.ErrNotExist) {
		return key, err
	}
	unlock, err := Lock(filepath.Join(s.folder(locksFolder), "request-key"))
	if err != nil {
		return nil, err
	}
	defer unlock()
	if key, err = os.ReadFile(path); len(key) == requestKeyBytes {
		return key, err
	}
	if err := WriteAtomic(path, privateFile, copyFrom(io.LimitReader(rand.Reader, requestKeyBytes))); err != nil {
		return nil, err
	}
	return os.ReadFile(path)
}

// LockRequest keeps other calls from looking a request up, while the ledger has yet to hear what they would need to know.
func (s *Store) LockRequest(ctx context.Context, digest string) (unlock func()) {
	return holdLock(ctx, s.requestLock(digest), briefWait)
}

// AwaitRequest waits for the holder of [Store.LockRequest], if there is one.
func (s *Store) AwaitRequest(ctx context.Context, digest string) {
	if _, err := os.Stat(s.requestLock(digest)); err == nil {
		s.LockRequest(ctx, digest)()
	}
}

func (s *Store) requestLock(digest string) string {
	return filepath.Join(s.folder(locksFolder), "request-"+digest)
}

// Package secrets keeps API keys in the OS keyring or, where there is none, in
// age-encrypted files.
//
// Each stored key has one record, <home>/credentials/<backend>, which holds
// either the encrypted key or the name of its keyring entry. So the keyring is
// never asked about a key that this home did not store, two homes never share
// an entry, and a changed record tells every process that its copy is stale.
package secrets

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/gemdeck/gemdeck/server/files"
)

// Where a key is kept, in words for people.
const (
	InKeyring = "keyring"
	InFile    = "encrypted file"
)

const (
	keyringService = "gemdeck"
	keyringRecord  = "keyring entry "
	keyringWait    = 5 * time.Second
)

// A Vault stores one key for each backend. It is safe for concurrent use, also
// by several processes.
type Vault struct {
	home   string
	getenv func(string) string
	wait   time.Duration

	mu       sync.Mutex
	unlocked map[string]unlockedKey // by backend
}

type unlockedKey struct{ record, key, where string }

// New returns the vault under home, without touching it.
func New(home string, getenv func(string) string) *Vault {
	return &Vault{home: home, getenv: getenv, wait: keyringWait, unlocked: map[string]unlockedKey{}}
}

// Has reports whether a key is stored for backend, without unlocking it.
func (v *Vault) Has(backend string) bool {
	_, err := os.Stat(v.recordPath(backend))
	return err == nil
}

// Get returns the key stored for backend, or "" when there is none. It unlocks
// a key once, and again after any process has changed it.
func (v *Vault) Get(ctx context.Context, backend string) (key, where string, err error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	for {
		record, err := v.record(backend)
		if record == "" {
			delete(v.unlocked, backend)
			return "", "", err
		}
		if known := v.unlocked[backend]; known.record == record {
			return known.key, known.where, nil
		}
		key, where, err := v.unlock(ctx, record)
		if err == nil {
			v.unlocked[backend] = unlockedKey{record, key, where}
			return key, where, nil
		}
		// A login in another process may have just replaced the keyring entry.
		if now, _ := v.record(backend); now == record {
			return "", "", fmt.Errorf("cannot read the stored %s key: %w; `gemdeck login` stores it anew", backend, err)
		}
	}
}

// Set stores key for backend in place of any earlier one, and says where.
func (v *Vault) Set(ctx context.Context, backend, key string) (where string, err error) {
	unlock, err := v.lock()
	if err != nil {
		return "", fmt.Errorf("cannot store the key: %w", err)
	}
	defer unlock()

	old, _ := v.record(backend) // an unreadable record is replaced all the same
	record, where, err := v.protect(ctx, backend, key)
	if err == nil {
		err = writePrivate(v.recordPath(backend), record)
	}
	if err != nil {
		return "", errors.Join(fmt.Errorf("cannot store the key: %w", err), v.dropEntry(ctx, record))
	}
	_ = v.dropEntry(ctx, old) // the new key is in force whether or not the keyring answers
	return where, nil
}

// Delete removes the key stored for backend, if any. When the keyring does not
// answer, the key goes out of use and the error names the entry left behind.
func (v *Vault) Delete(ctx context.Context, backend string) error {
	if !v.Has(backend) {
		return nil
	}
	unlock, err := v.lock()
	if err != nil {
		return fmt.Errorf("cannot remove the key: %w", err)
	}
	defer unlock()

	record, _ := v.record(backend)
	if err := os.Remove(v.recordPath(backend)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("cannot remove the key: %w", err)
	}
	return v.dropEntry(ctx, record)
}

// protect puts key in the best place at hand, and returns the record for it.
func (v *Vault) protect(ctx context.Context, backend, key string) (record, where string, err error) {
	if v.variable("GEMDECK_KEYRING") != "off" {
		bounded, cancel := context.WithTimeout(ctx, v.wait)
		defer cancel()
		account := backend + "-" + strings.ToLower(rand.Text()[:12])
		if v.keyringSet(bounded, account, key) == nil {
			return keyringRecord + account + "\n", InKeyring, nil
		}
	}
	if err := ctx.Err(); err != nil {
		return "", "", err
	}
	record, err = v.encrypt(key)
	return record, InFile, err
}

func (v *Vault) unlock(ctx context.Context, record string) (key, where string, err error) {
	account, ok := keyringAccount(record)
	if !ok {
		key, err = v.decrypt(record)
		return key, InFile, err
	}
	ctx, cancel := context.WithTimeout(ctx, v.wait)
	defer cancel()
	key, err = v.keyringGet(ctx, account)
	return key, InKeyring, explain(ctx, err)
}

// dropEntry removes the keyring entry that record names, if it names one.
func (v *Vault) dropEntry(ctx context.Context, record string) error {
	account, ok := keyringAccount(record)
	if !ok {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, v.wait)
	defer cancel()
	if err := v.keyringDelete(ctx, account); err != nil && !errors.Is(err, errNoEntry) {
		return fmt.Errorf("the key is out of use, but %w; delete the entry %q of %q in your keyring manager",
			explain(ctx, err), account, keyringService)
	}
	return nil
}

var errNoEntry = errors.New("the keyring no longer holds it")

func explain(ctx context.Context, err error) error {
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return errors.New("the keyring did not answer in time")
	}
	return err
}

func keyringAccount(record string) (string, bool) {
	return strings.CutPrefix(strings.TrimSpace(record), keyringRecord)
}

func (v *Vault) recordPath(backend string) string {
	return filepath.Join(v.home, "credentials", filepath.Base(backend))
}

func (v *Vault) record(backend string) (string, error) {
	data, err := os.ReadFile(v.recordPath(backend))
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return string(data), err
}

func (v *Vault) lock() (unlock func(), err error) {
	return files.Lock(v.recordPath(".lock"))
}

// variable reads the environment, where a placeholder that the MCP client did
// not expand counts as unset.
func (v *Vault) variable(name string) string {
	value := v.getenv(name)
	if strings.HasPrefix(value, "${") && strings.HasSuffix(value, "}") {
		return ""
	}
	return value
}

func writePrivate(path, text string) error {
	return files.WriteAtomic(path, 0o600, func(w io.Writer) error {
		_, err := io.WriteString(w, text)
		return err
	})
}

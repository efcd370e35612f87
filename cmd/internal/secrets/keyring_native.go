//go:build darwin || windows

package secrets

import (
	"context"
	"errors"

	"github.com/zalando/go-keyring"
)

func (*Vault) keyringGet(ctx context.Context, account string) (string, error) {
	return within(ctx, func() (string, error) { return keyring.Get(keyringService, account) })
}

func (*Vault) keyringSet(ctx context.Context, account, key string) error {
	_, err := within(ctx, func() (string, error) { return "", keyring.Set(keyringService, account, key) })
	return err
}

func (*Vault) keyringDelete(ctx context.Context, account string) error {
	_, err := within(ctx, func() (string, error) { return "", keyring.Delete(keyringService, account) })
	return err
}

// within stops waiting for call when ctx ends. The system's keyring calls
// cannot be cancelled, so a late one finishes unobserved.
func within(ctx context.Context, call func() (string, error)) (string, error) {
	type answer struct {
		key string
		err error
	}
	done := make(chan answer, 1)
	go func() {
		key, err := call()
		if errors.Is(err, keyring.ErrNotFound) {
			err = errNoEntry
		}
		done <- answer{key, err}
	}()
	select {
	case a := <-done:
		return a.key, a.err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

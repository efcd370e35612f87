package secrets

import (
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
)

type env map[string]string

func (e env) get(name string) string { return e[name] }

func fileVault(home, passphrase string) *Vault {
	return New(home, env{"GEMDECK_KEYRING": "off", passphraseVariable: passphrase}.get)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func set(t *testing.T, v *Vault, key, wantWhere string) {
	t.Helper()
	if where, err := v.Set(t.Context(), "gemini", key); err != nil || where != wantWhere {
		t.Fatalf("stored in %q, %v; want %q", where, err, wantWhere)
	}
}

func wantKey(t *testing.T, v *Vault, want string) {
	t.Helper()
	if key, _, err := v.Get(t.Context(), "gemini"); err != nil || key != want {
		t.Errorf("got %q, %v; want %q", key, err, want)
	}
}

func wantFailure(t *testing.T, v *Vault, text string) {
	t.Helper()
	if key, _, err := v.Get(t.Context(), "gemini"); key != "" || err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got %q, %v; want an error with %q", key, err, text)
	}
}

// wantPrivate checks that nothing under home shows key or is open to others.
func wantPrivate(t *testing.T, home, key string) {
	t.Helper()
	must(t, filepath.Walk(home, func(path string, info fs.FileInfo, err error) error {
		if data, _ := os.ReadFile(path); strings.Contains(string(data), key) {
			t.Errorf("%s holds the key", path)
		}
		if err == nil && info.Mode().Perm()&0o077 != 0 && runtime.GOOS != "windows" {
			t.Errorf("%s has mode %v", path, info.Mode())
		}
		return err
	}))
}

func TestARunningServerFollowsLoginAndLogout(t *testing.T) {
	home := filepath.Join(t.TempDir(), "new")
	server, shell := fileVault(home, ""), fileVault(home, "")
	wantKey(t, server, "")
	for _, key := range []string{"first-key", "other-key"} {
		set(t, shell, key, InFile)
		wantKey(t, server, key)
		wantPrivate(t, home, key)
	}
	must(t, shell.Delete(t.Context(), "gemini"))
	wantKey(t, server, "")
	must(t, shell.Delete(t.Context(), "gemini"))
}

func TestKeyFile(t *testing.T) {
	home := t.TempDir()
	v := fileVault(home, "${GEMDECK_PASSPHRASE}")
	set(t, v, "key", InFile)
	wantKey(t, v, "key")

	must(t, os.Remove(v.keyFilePath()))
	wantKey(t, v, "key") // unlocked once
	wantFailure(t, fileVault(home, ""), "credentials.key")

	must(t, os.WriteFile(v.recordPath("gemini"), []byte("damaged"), 0o600))
	wantFailure(t, v, "gemdeck login")
	set(t, v, "new", InFile)
	wantKey(t, v, "new")
}

func TestPassphrase(t *testing.T) {
	home := t.TempDir()
	v := fileVault(home, "correct horse")
	set(t, v, "key", InFile)
	wantKey(t, v, "key")
	wantFailure(t, fileVault(home, ""), "set GEMDECK_PASSPHRASE")
	wantFailure(t, fileVault(home, "wrong"), "GEMDECK_PASSPHRASE does not open it")
	if _, err := os.Stat(v.keyFilePath()); err == nil {
		t.Error("a key file was made beside the passphrase")
	}
}

func TestRacingFirstLoginsShareOneKeyFile(t *testing.T) {
	home, backends := t.TempDir(), []string{"a", "b", "c", "d"}
	var logins sync.WaitGroup
	for _, backend := range backends {
		logins.Go(func() { _, _ = fileVault(home, "").Set(t.Context(), backend, "key-"+backend) })
	}
	logins.Wait()
	for _, backend := range backends {
		if key, _, err := fileVault(home, "").Get(t.Context(), backend); key != "key-"+backend {
			t.Errorf("%s: got %q, %v", backend, key, err)
		}
	}
}

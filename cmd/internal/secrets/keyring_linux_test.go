package secrets

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/godbus/dbus/v5"
)

// A desktop is a private session bus with a real GNOME Keyring on it.
type desktop struct {
	env     env
	keyring *os.Process
	service *secretService
}

func startDesktop(t *testing.T) desktop {
	t.Helper()
	for _, program := range []string{"dbus-daemon", "gnome-keyring-daemon"} {
		if _, err := exec.LookPath(program); err != nil && os.Getenv("CI") == "true" {
			t.Fatal(err)
		} else if err != nil {
			t.Skip(err)
		}
	}
	dir, err := os.MkdirTemp("", "bus") //nolint:usetesting // t.TempDir can be too long for a socket
	must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	address := "unix:path=" + filepath.Join(dir, "bus")
	start := func(cmd *exec.Cmd) {
		cmd.Env = []string{"HOME=" + dir, "XDG_RUNTIME_DIR=" + dir, "DBUS_SESSION_BUS_ADDRESS=" + address}
		must(t, cmd.Start())
		t.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	}

	// With no service folder, the bus can start none of this machine's programs.
	config := filepath.Join(dir, "bus.conf")
	must(t, os.WriteFile(config, []byte(`<busconfig><listen>`+address+`</listen><policy context="default">
<allow own="*"/><allow send_destination="*"/><allow receive_sender="*"/></policy></busconfig>`), 0o600))
	bus := exec.Command("dbus-daemon", "--nofork", "--print-address", "--config-file="+config)
	ready, err := bus.StdoutPipe()
	must(t, err)
	start(bus)
	_, err = bufio.NewReader(ready).ReadString('\n')
	must(t, err)

	keyring := exec.Command("gnome-keyring-daemon", "--foreground", "--unlock", "--components=secrets")
	keyring.Stdin = strings.NewReader("password")
	start(keyring)

	d := desktop{env: env{"DBUS_SESSION_BUS_ADDRESS": address, "XDG_RUNTIME_DIR": dir}, keyring: keyring.Process}
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(10 * time.Millisecond) {
		if d.service, err = dialSecrets(t.Context(), address); err == nil {
			return d
		} else if time.Now().After(deadline) {
			t.Fatal(err)
		}
	}
}

func (d desktop) vault(home string) *Vault {
	v := New(home, d.env.get)
	v.wait = time.Minute
	return v
}

func (d desktop) wantEntries(t *testing.T, want int) {
	t.Helper()
	var unlocked, locked []dbus.ObjectPath
	must(t, d.service.call(servicePath, "Service.SearchItems", map[string]string{"service": keyringService}).Store(&unlocked, &locked))
	if len(unlocked) != want {
		t.Errorf("the keyring has %d entries, want %d", len(unlocked), want)
	}
}

func TestKeyring(t *testing.T) {
	d := startDesktop(t)
	home := filepath.Join(t.TempDir(), "new")
	server, shell, otherHome := d.vault(home), d.vault(home), d.vault(t.TempDir())

	set(t, shell, "first-key", InKeyring)
	wantKey(t, server, "first-key")
	wantKey(t, otherHome, "")
	set(t, otherHome, "their-key", InKeyring)
	set(t, shell, "second-key", InKeyring)
	wantKey(t, server, "second-key")
	wantKey(t, otherHome, "their-key")
	wantPrivate(t, home, "second-key")
	d.wantEntries(t, 2)

	stripped := New(home, env{"XDG_RUNTIME_DIR": d.env["XDG_RUNTIME_DIR"]}.get)
	stripped.wait = time.Minute
	wantKey(t, stripped, "second-key")

	must(t, shell.Delete(t.Context(), "gemini"))
	wantKey(t, server, "")
	d.wantEntries(t, 1)
}

func TestLockedKeyringRaisesNoDialog(t *testing.T) {
	d := startDesktop(t)
	home := t.TempDir()
	set(t, d.vault(home), "key", InKeyring)

	var dialogs atomic.Int32
	prompter, err := dbus.Connect(d.env["DBUS_SESSION_BUS_ADDRESS"], dbus.WithContext(t.Context()),
		dbus.WithIncomingInterceptor(func(m *dbus.Message) {
			if m.Type == dbus.TypeMethodCall {
				dialogs.Add(1)
			}
		}))
	must(t, err)
	_, err = prompter.RequestName("org.gnome.keyring.SystemPrompter", 0)
	must(t, err)
	must(t, d.service.call(servicePath, "Service.Lock", []dbus.ObjectPath{servicePath + "/collection/login"}).Err)

	v := d.vault(home)
	wantFailure(t, v, "the keyring is locked")
	if err := v.Delete(t.Context(), "gemini"); err == nil || !strings.Contains(err.Error(), "keyring manager") {
		t.Errorf("got %v, want the entry left behind named", err)
	}
	wantKey(t, v, "")
	set(t, v, "new", InFile)
	wantKey(t, v, "new")
	if dialogs.Load() > 0 {
		t.Error("the keyring asked for a dialog")
	}
}

func TestFrozenKeyring(t *testing.T) {
	d := startDesktop(t)
	home := t.TempDir()
	warm := d.vault(home)
	set(t, warm, "key", InKeyring)
	wantKey(t, warm, "key")
	must(t, d.keyring.Signal(syscall.SIGSTOP))

	wantKey(t, warm, "key")
	unused := d.vault(t.TempDir())
	wantKey(t, unused, "")
	must(t, unused.Delete(t.Context(), "gemini"))

	cold := d.vault(home)
	cold.wait = 50 * time.Millisecond
	wantFailure(t, cold, "did not answer in time")
	set(t, cold, "new", InFile)
	wantKey(t, warm, "new")
}

func TestNoBusIsLaunched(t *testing.T) {
	dir := t.TempDir()
	launched := filepath.Join(dir, "launched")
	must(t, os.WriteFile(filepath.Join(dir, "dbus-launch"), []byte("#!/bin/sh\n: >"+launched), 0o700))
	t.Setenv("PATH", dir)
	for _, address := range []string{"", "autolaunch:"} {
		set(t, New(t.TempDir(), env{"DBUS_SESSION_BUS_ADDRESS": address}.get), "key", InFile)
	}
	if _, err := os.Stat(launched); err == nil {
		t.Error("dbus-launch ran")
	}
}

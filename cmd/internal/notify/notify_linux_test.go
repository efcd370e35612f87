package notify

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/godbus/dbus/v5"

	"github.com/gemdeck/gemdeck/server/alert"
	"github.com/gemdeck/gemdeck/server/call"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// privateBus starts a bus that can start none of this machine's programs, and returns its address.
func privateBus(t *testing.T) string {
	t.Helper()
	if _, err := exec.LookPath("dbus-daemon"); err != nil && os.Getenv("CI") != "true" {
		t.Skip(err)
	}
	dir, err := os.MkdirTemp("", "bus") //nolint:usetesting // t.TempDir can be too long for a socket
	must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	address, config := "unix:path="+filepath.Join(dir, "bus"), filepath.Join(dir, "bus.conf")
	must(t, os.WriteFile(config, []byte(`<busconfig><listen>`+address+`</listen><policy context="default">
<allow own="*"/><allow send_destination="*"/><allow receive_sender="*"/></policy></busconfig>`), 0o600))
	bus := exec.Command("dbus-daemon", "--nofork", "--print-address", "--config-file="+config)
	bus.Env = []string{"HOME=" + dir}
	ready, err := bus.StdoutPipe()
	must(t, err)
	must(t, bus.Start())
	t.Cleanup(func() { _, _ = bus.Process.Kill(), bus.Wait() })
	_, err = bufio.NewReader(ready).ReadString('\n')
	must(t, err)
	return address
}

func TestTheDesktopShowsAnAlertAsTextUnlessTurnedOff(t *testing.T) {
	address, shown := privateBus(t), make(chan string, 100)
	desktop, err := dbus.Connect(address)
	must(t, err)
	defer desktop.Close()
	must(t, desktop.ExportMethodTable(map[string]any{
		"Notify": func(_ string, _ uint32, _, title, body string, _ []string, _ map[string]dbus.Variant, _ int32) (uint32, *dbus.Error) {
			shown <- title + "|" + body
			return 1, nil
		},
	}, "/org/freedesktop/Notifications", "org.freedesktop.Notifications"))
	_, err = desktop.RequestName("org.freedesktop.Notifications", 0)
	must(t, err)

	n := Notifier{Getenv: func(name string) string { return map[string]string{"DBUS_SESSION_BUS_ADDRESS": address}[name] }}
	var event alert.Event
	event.Title = "Off"
	n.Deliver(t.Context(), event, call.Settings{})
	event.Title, event.Message = "On", "<b>codex</b>"
	for try := 0; len(shown) == 0; try++ { // a slow machine may miss the deadline
		if n.Deliver(t.Context(), event, call.Settings{Notifications: true}); try == 60 {
			t.Fatal("nothing was shown")
		}
	}
	if got := <-shown; got != "gemdeck: On|&lt;b&gt;codex&lt;/b&gt;" {
		t.Errorf("shown: %s", got)
	}
}

func TestACommandThatCannotStartIsNamed(t *testing.T) {
	var told string
	n := Notifier{Dir: t.TempDir(), Notice: func(line string) { told = line }}
	if n.Deliver(t.Context(), alert.Event{}, call.Settings{OnAlert: []string{"./nonesuch"}}); !strings.Contains(told, "nonesuch") {
		t.Errorf("told %q", told)
	}
}

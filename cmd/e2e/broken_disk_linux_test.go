package e2e

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/gemdeck/gemdeck/cmd/internal/exit"
	"github.com/gemdeck/gemdeck/server/call"
)

// A disk is a small file system, seen only by one test and its commands, that holds gemdeck's home.
type disk struct{ *world }

// onOwnDisk runs the test again in a mount namespace, and there calls body.
func onOwnDisk(t *testing.T, body func(disk)) {
	const inside = "GEMDECK_TEST_OWN_MOUNTS"
	if os.Getenv(inside) != "" {
		d := disk{newWorld(t)}
		d.check(os.Mkdir(d.home(), 0o700))
		d.check(syscall.Mount("tmpfs", d.home(), "tmpfs", 0, "size=2m,mode=700"))
		t.Cleanup(func() { d.check(syscall.Unmount(d.home(), syscall.MNT_DETACH)) })
		d.env = append(d.env, "TMPDIR="+t.TempDir())
		d.run("budget", "set", "5")
		d.run("generate", "a fox", "-o", "old.png")
		body(d)
		return
	}
	t.Parallel()
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), inside+"=1")
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags: syscall.CLONE_NEWUSER, Unshareflags: syscall.CLONE_NEWNS,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil && os.Getenv("CI") != "true" {
		t.Skipf("this system gives users no mount namespace: %v", err)
	} else if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
}

func (d disk) fill() (free func()) {
	filler := filepath.Join(d.home(), "filler")
	if err := os.WriteFile(filler, make([]byte, 4<<20), 0o600); !errors.Is(err, syscall.ENOSPC) {
		d.t.Fatalf("filling the disk: %v", err)
	}
	return func() { d.check(os.Remove(filler)) }
}

func (d disk) remount(flags uintptr) {
	d.check(syscall.Mount("", d.home(), "", syscall.MS_REMOUNT|flags, ""))
}

// wantStopUntilRepaired checks that a broken disk stops spending and harms nothing, and that a
// server which met it carries on afterwards.
func (d disk) wantStopUntilRepaired(cause string, repair func()) {
	unharmed := d.keepsFiles(d.ledgerPath(), filepath.Join(d.home(), "config.toml"), filepath.Join(d.project, "old.png"))
	server := d.serve("agent")
	d.wantNoSpending(server, "cannot write the ledger")
	d.wantFailure(exit.Failure, cause, "budget", "set", "9")
	unharmed()

	repair()
	if got := server.call("generate_image", args{"prompt": "a fox", "output_path": "old.png"}); !got.Success {
		d.t.Errorf("on the mended disk, generate_image gave %s", got.JSON)
	}
	d.wantBillCounted()
}

func TestFullDiskStopsSpending(t *testing.T) {
	onOwnDisk(t, func(d disk) { d.wantStopUntilRepaired("no space left", d.fill()) })
}

func TestReadOnlyHomeStopsSpending(t *testing.T) {
	onOwnDisk(t, func(d disk) {
		d.remount(syscall.MS_RDONLY)
		d.wantStopUntilRepaired("read-only file system", func() { d.remount(0) })
	})
}

func TestReadOnlyHomeWithoutALimitStillDelivers(t *testing.T) {
	onOwnDisk(t, func(d disk) {
		d.run("budget", "off")
		d.remount(syscall.MS_RDONLY)
		defer d.keepsFiles(filepath.Join(d.project, "old.png"))()
		d.wantFailure(exit.FileWrite, "cannot be backed up", "generate", "a fox", "-o", "old.png")
		d.wantFailure(exit.FileWrite, "read-only file system", "generate", "a fox")
		if out := d.run("generate", "a fox", "-o", "new.png", "--json"); !strings.Contains(out, "missing from the ledger") {
			t.Errorf("no warning in %s", out)
		}
		if sent := len(d.api.Calls()); sent != 2 {
			t.Errorf("%d requests, want one for old.png and one for new.png", sent)
		}
	})
}

func TestDiskFillingDuringACallLosesNothing(t *testing.T) {
	onOwnDisk(t, func(d disk) {
		defer d.keepsFiles(filepath.Join(d.project, "old.png"))()
		server, release := d.serve("agent"), d.stall()
		pending := server.start("generate_image", args{"prompt": "a heron", "output_path": "old.png"})
		d.awaitRequests(2)
		free := d.fill()
		release()

		// The old picture cannot be backed up, so the new one goes elsewhere.
		got := pending.result()
		rescued := regexp.MustCompile(`saved at (\S+);`).FindStringSubmatch(got.Error.Message)
		if got.Error.Code != string(call.FileWriteError) || rescued == nil {
			t.Fatalf("generate_image gave %s", got.JSON)
		}
		if check := server.call("validate_image", args{"path": rescued[1]}); !strings.Contains(check.JSON, `"valid":true`) {
			t.Errorf("the rescued picture: %s", check.JSON)
		}
		d.wantNoSpending(server, "free some disk space")
		free()
		d.wantBillCounted()
		d.check(d.ledger().Check(t.Context()))
	})
}

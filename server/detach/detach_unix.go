//go:build unix

package detach

import (
	"os"
	"os/exec"
	"syscall"
)

func waysToDetach() []*syscall.SysProcAttr { return []*syscall.SysProcAttr{{Setsid: true}} }

// launch prefers the shell, which starts in a tenth of this program's time. Its
// script is fixed, and the arguments pass through it unread.
func launch(args []string, stdin, stdout, stderr *os.File) error {
	const script = `test -x "$0" && { "$0" "$@" <&3 3<&- & }`
	program, err := os.Executable()
	if err != nil {
		return err
	}
	shell := exec.Command("/bin/sh", append([]string{"-c", script, program, CopyArg}, args...)...)
	shell.ExtraFiles, shell.Stdout, shell.Stderr, shell.SysProcAttr = []*os.File{stdin}, stdout, stderr, waysToDetach()[0]
	if shell.Start() != nil { // a bare container has none
		return launchBySelf(args, stdin, stdout, stderr)
	}
	return shell.Wait()
}

// WatchParent returns a cheap test of whether the process that started this one has ended.
func WatchParent() (hasEnded func() bool) {
	parent := os.Getppid()
	return func() bool { return os.Getppid() != parent }
}

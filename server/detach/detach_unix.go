//go:build unix

package detach

import (
	"os"
	"syscall"
)

func waysToDetach() []*syscall.SysProcAttr { return []*syscall.SysProcAttr{{Setsid: true}} }

// WatchParent returns a cheap test of whether the process that started this one has ended.
func WatchParent() (hasEnded func() bool) {
	parent := os.Getppid()
	return func() bool { return os.Getppid() != parent }
}

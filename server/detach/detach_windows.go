package detach

import (
	"os"
	"syscall"

	"golang.org/x/sys/windows"
)

// waysToDetach first tries to leave the client's job object, which not every job allows.
// The hidden console is the copy's own, so that the client's Ctrl-C and closing miss it.
func waysToDetach() []*syscall.SysProcAttr {
	const apart = windows.CREATE_NEW_PROCESS_GROUP | windows.CREATE_NO_WINDOW
	return []*syscall.SysProcAttr{{CreationFlags: apart | windows.CREATE_BREAKAWAY_FROM_JOB}, {CreationFlags: apart}}
}

func launch(args []string, stdin, stdout, stderr *os.File) error {
	return launchBySelf(args, stdin, stdout, stderr)
}

// WatchParent returns a cheap test of whether the process that started this one has ended.
func WatchParent() (hasEnded func() bool) {
	parent, err := windows.OpenProcess(windows.SYNCHRONIZE, false, uint32(os.Getppid()))
	return func() bool {
		if err != nil {
			return false
		}
		event, _ := windows.WaitForSingleObject(parent, 0)
		return event == windows.WAIT_OBJECT_0
	}
}

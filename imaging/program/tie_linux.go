package program

import (
	"os/exec"
	"runtime"
	"syscall"
)

// runTied runs a program that ends with this process, even if that is killed.
func runTied(cmd *exec.Cmd) error {
	runtime.LockOSThread() // the signal comes when the starting thread ends
	defer runtime.UnlockOSThread()
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	return cmd.Run()
}

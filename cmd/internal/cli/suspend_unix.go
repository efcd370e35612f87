//go:build unix

package cli

import (
	"os"
	"os/signal"
	"syscall"
)

// notifySuspend has Ctrl-Z ask the process to stop, which would otherwise stop wherever it is.
func notifySuspend(requests chan<- os.Signal) { signal.Notify(requests, syscall.SIGTSTP) }

// suspend stops the process, and returns once it is resumed.
func suspend() {
	resumed := make(chan os.Signal, 1)
	signal.Notify(resumed, syscall.SIGCONT)
	defer signal.Stop(resumed)
	if syscall.Kill(os.Getpid(), syscall.SIGSTOP) == nil {
		<-resumed // the signal takes a moment to stop every thread
	}
}

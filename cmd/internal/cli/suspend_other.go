//go:build !unix

package cli

import "os"

func notifySuspend(chan<- os.Signal) {}

func suspend() {}

//go:build !linux

package program

import "os/exec"

// runTied runs a program. If only this process is killed here, the program finishes its one file.
func runTied(cmd *exec.Cmd) error { return cmd.Run() }

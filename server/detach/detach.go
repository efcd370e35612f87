// Package detach runs a copy of this program that outlives it. Clients end a server
// by killing it, its process group or its tree of children, seconds into a paid request.
//
// [Start] runs a launcher, which starts the copy and exits. So the copy is in
// another session, and is nobody's child.
package detach

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"syscall"
)

// The first argument of a launcher, and of a copy. The rest are those given to [Start].
const (
	LauncherArg = "--detach"
	CopyArg     = "--detached"
)

// Copy is this end of a copy's standard streams. Closing In tells it that nobody
// is waiting, as the death of this process does. Err ends when the copy does.
type Copy struct {
	In       io.WriteCloser
	Out, Err io.ReadCloser
}

// Start runs a copy with this process's environment and working directory.
func Start(args []string) (Copy, error) { return start(args, launch) }

func start(args []string, launch func(args []string, stdin, stdout, stderr *os.File) error) (Copy, error) {
	theirIn, in, inErr := os.Pipe()
	out, theirOut, outErr := os.Pipe()
	notes, theirNotes, notesErr := os.Pipe()
	defer closeAll(theirIn, theirOut, theirNotes)
	err := errors.Join(inErr, outErr, notesErr)
	if err == nil {
		err = launch(args, theirIn, theirOut, theirNotes)
	}
	if err != nil {
		closeAll(in, out, notes)
		return Copy{}, err
	}
	return Copy{in, out, notes}, nil
}

// launchBySelf has this program be the launcher.
func launchBySelf(args []string, stdin, stdout, stderr *os.File) error {
	launcher, err := startSelf(LauncherArg, args, stdin, stdout, stderr)
	if err != nil {
		return err
	}
	return launcher.Wait()
}

// Launch is all that this program does as a launcher: it starts the copy on its own streams.
func Launch(args []string) error {
	_, err := startSelf(CopyArg, args, os.Stdin, os.Stdout, os.Stderr)
	return err
}

func startSelf(role string, args []string, stdin, stdout, stderr *os.File) (cmd *exec.Cmd, err error) {
	program, err := os.Executable()
	if err != nil {
		return nil, err
	}
	for _, apart := range waysToDetach() {
		cmd = &exec.Cmd{
			Path: program, Args: append([]string{os.Args[0], role}, args...),
			Stdin: stdin, Stdout: stdout, Stderr: stderr, SysProcAttr: apart,
		}
		if err = cmd.Start(); err == nil {
			break
		}
	}
	return cmd, err
}

func closeAll(files ...*os.File) {
	for _, f := range files {
		_ = f.Close() // nothing was written through it
	}
}

// Apart returns the attributes that keep another program clear of this one's terminal and process group.
func Apart() *syscall.SysProcAttr {
	ways := waysToDetach()
	return ways[len(ways)-1]
}

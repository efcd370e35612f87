// Package notify takes an alert out of gemdeck: to the desktop, and to the owner's on_alert command.
package notify

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"time"

	"github.com/gemdeck/gemdeck/server/alert"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/detach"
)

const (
	// handOverTime is the longest that an alert can keep a command from exiting.
	handOverTime = time.Second
	// commandTime is how long a process that lives on lets an alert's command run.
	commandTime = time.Minute
)

// A Notifier delivers the alerts of one home.
type Notifier struct {
	// Dir is where commands run, so that a relative path never leads into a repository.
	Dir    string
	Getenv func(string) string
	// Notice, if set, is told why the owner's command could not start.
	Notice func(line string)
}

// Deliver is an [alert.Deliver].
func (n Notifier) Deliver(ctx context.Context, event alert.Event, settings call.Settings) {
	if len(settings.OnAlert) > 0 {
		input, _ := json.Marshal(event) // it holds only what JSON can express
		if err := n.start(exec.Command(settings.OnAlert[0], settings.OnAlert[1:]...), append(input, '\n')); err != nil && n.Notice != nil {
			n.Notice(fmt.Sprintf("warning: on_alert did not run: %v", err))
		}
	}
	if settings.Notifications {
		ctx, cancel := context.WithTimeout(ctx, handOverTime)
		defer cancel()
		_ = n.show(ctx, "gemdeck: "+event.Title, event.Message) // many computers have no desktop
	}
}

// start runs a command that may outlive this process. Its input is in the pipe by the time that start returns.
func (n Notifier) start(cmd *exec.Cmd, input []byte) error {
	theirs, ours, err := os.Pipe()
	if err != nil {
		return err
	}
	defer ours.Close()
	cmd.Dir, cmd.Stdin, cmd.SysProcAttr = n.Dir, theirs, detach.Apart()
	if err := errors.Join(cmd.Start(), theirs.Close()); err != nil {
		return err
	}
	go func() { // it ends with the command, or with this process
		defer time.AfterFunc(commandTime, func() { _ = cmd.Process.Kill() }).Stop()
		_ = cmd.Wait() // what the command makes of an alert is its own affair
	}()
	_ = ours.SetWriteDeadline(time.Now().Add(handOverTime))
	_, _ = ours.Write(input) // a command need not read it
	return nil
}

package notify

import (
	"context"
	"os/exec"
)

// show passes the words as arguments, so that none is read as script.
func (n Notifier) show(_ context.Context, title, message string) error {
	const script = "on run argv\ndisplay notification (item 2 of argv) with title (item 1 of argv)\nend run"
	return n.start(exec.Command("osascript", "-e", script, title, message), nil)
}

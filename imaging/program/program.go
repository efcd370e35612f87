// Package program is the one place where gemdeck runs an outside program on media.
//
// Every program is optional. It is run without a shell and with a deadline, on
// local content that the caller has already recognised.
package program

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os/exec"
	"runtime"
	"strings"
	"time"
)

// Name is a program's name on PATH.
type Name string

// The programs.
const (
	FFmpeg      Name = "ffmpeg"
	HeifEnc     Name = "heif-enc"
	Sips        Name = "sips"
	RSVGConvert Name = "rsvg-convert"
)

// Facts is a program's row in the table.
type Facts struct {
	Name Name
	// Use says what gemdeck needs it for.
	Use string
	// OnlyOn is the one system that has it, or empty.
	OnlyOn string

	deadline          time.Duration
	apt, brew, winget string // the package that holds it
}

// All returns the table.
func All() []Facts {
	return []Facts{
		{Name: FFmpeg, Use: "converting sound and video", deadline: time.Hour, apt: "ffmpeg", brew: "ffmpeg", winget: "Gyan.FFmpeg"},
		{Name: HeifEnc, Use: "writing HEIC", deadline: 5 * time.Minute, apt: "libheif-examples", brew: "libheif"},
		{Name: Sips, Use: "writing HEIC", OnlyOn: "darwin", deadline: 5 * time.Minute},
		{Name: RSVGConvert, Use: "drawing SVGs with text, filters or patterns", deadline: time.Minute, apt: "librsvg2-bin", brew: "librsvg"},
	}
}

func (n Name) facts() Facts {
	for _, facts := range All() {
		if facts.Name == n {
			return facts
		}
	}
	return Facts{Name: n}
}

// MissingError is the error for a program that is not installed.
type MissingError struct{ Name Name }

func (e *MissingError) Error() string {
	facts := e.Name.facts()
	advice := "install it"
	switch {
	case runtime.GOOS == "linux" && facts.apt != "":
		advice += " (on Debian: apt install " + facts.apt + ")"
	case runtime.GOOS == "darwin" && facts.brew != "":
		advice += " (brew install " + facts.brew + ")"
	case runtime.GOOS == "windows" && facts.winget != "":
		advice += " (winget install " + facts.winget + ")"
	}
	return fmt.Sprintf("%s is not on PATH; %s", e.Name, advice)
}

// Find returns the program's path, or a [*MissingError].
func (n Name) Find() (string, error) {
	path, err := exec.LookPath(string(n))
	if only := n.facts().OnlyOn; err != nil || only != "" && only != runtime.GOOS {
		return "", &MissingError{n}
	}
	return path, nil
}

// Installed reports whether the program can be run.
func (n Name) Installed() bool {
	_, err := n.Find()
	return err == nil
}

// run returns the context's own error if that is what stopped the program.
func (n Name) run(ctx context.Context, stdin io.Reader, stdout io.Writer, args ...string) error {
	path, err := n.Find()
	if err != nil {
		return err
	}
	deadline := n.facts().deadline
	running, cancel := context.WithTimeout(ctx, deadline)
	defer cancel()
	var said tail
	cmd := exec.CommandContext(running, path, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, stdout, &said
	cmd.WaitDelay = time.Second // a child of its own may hold the pipes open
	switch err := runTied(cmd); {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case running.Err() != nil:
		return fmt.Errorf("%s did not finish in %v", n, deadline)
	default:
		return fmt.Errorf("%s failed (%w): %s", n, err, said.String())
	}
}

// tail keeps the end of what a program says, which is where it names the cause.
type tail struct{ kept []byte }

func (t *tail) Write(p []byte) (int, error) {
	const most = 400
	t.kept = append(t.kept, p...)
	t.kept = t.kept[max(0, len(t.kept)-most):]
	return len(p), nil
}

func (t *tail) String() string {
	return strings.Join(strings.Fields(string(bytes.ToValidUTF8(t.kept, nil))), " ")
}

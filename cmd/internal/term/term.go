// Package term is a command's streams, and what it can do when they are a terminal.
//
// Results go to standard output, and everything said about them to standard error, so that a
// pipe gets the result alone. Nothing reaches a terminal with control characters in it.
package term

import (
	"fmt"
	"io"
	"os"
	"strings"
	"unicode"

	"golang.org/x/term"
)

// Streams are a command's standard input, output and error.
type Streams struct {
	In       io.Reader
	Out, Err io.Writer
}

// InIsTerminal reports whether there is a person to ask.
func (s *Streams) InIsTerminal() bool { return isTerminal(s.In) }

// OutIsTerminal reports whether a person reads the result.
func (s *Streams) OutIsTerminal() bool { return isTerminal(s.Out) }

// ErrIsTerminal reports whether a person reads the notes.
func (s *Streams) ErrIsTerminal() bool { return isTerminal(s.Err) }

func isTerminal(stream any) bool {
	f, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}

// Printable drops what could drive a terminal, keeping line ends and tabs.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, text)
}

// Printf writes a line of the result. A pipe gets it unaltered.
func (s *Streams) Printf(format string, args ...any) {
	line := fmt.Sprintf(format, args...)
	if s.OutIsTerminal() {
		line = Printable(line)
	}
	_, _ = io.WriteString(s.Out, strings.TrimSuffix(line, "\n")+"\n")
}

// Notef writes a line for the person, not for the pipe.
func (s *Streams) Notef(format string, args ...any) {
	fmt.Fprintln(s.Err, Printable(fmt.Sprintf(format, args...)))
}

// Warn notes each warning.
func (s *Streams) Warn(warnings []string) {
	for _, warning := range warnings {
		s.Notef("warning: %s", warning)
	}
}

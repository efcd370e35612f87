package term

import (
	"context"
	"io"
	"os"

	"charm.land/huh/v2"

	"github.com/gemdeck/gemdeck/cmd/internal/exit"
)

// Confirm asks a yes-or-no question, unless --yes has answered it.
func (s *Streams) Confirm(ctx context.Context, question string, yes bool) (bool, error) {
	if yes {
		return true, nil
	}
	if !s.InIsTerminal() {
		return false, ErrNoTerminal()
	}
	err := s.Ask(ctx, huh.NewConfirm().Title(question).Value(&yes))
	return yes && err == nil, err
}

// Ask puts questions on the terminal. Leaving them unanswered cancels the command.
func (s *Streams) Ask(ctx context.Context, fields ...huh.Field) error {
	if huh.NewForm(huh.NewGroup(fields...)).WithInput(s.In).WithOutput(s.Err).RunWithContext(ctx) != nil {
		return exit.Declined()
	}
	return nil
}

// ErrNoTerminal returns the error for a question that cannot be put.
func ErrNoTerminal() error {
	return exit.Usagef("there is no terminal to ask on; pass --yes to go ahead")
}

// ReadInput reads standard input to its end, or up to limit bytes.
func (s *Streams) ReadInput(ctx context.Context, limit int64) (string, error) {
	// Closing a blocked stdin does not wake its reader, so Ctrl-C leaves this one behind.
	var input []byte
	read := make(chan error, 1)
	go func() {
		var err error
		input, err = io.ReadAll(io.LimitReader(s.In, limit))
		read <- err
	}()
	select {
	case err := <-read:
		return string(input), err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

// InIsRedirected reports whether a shell's | or < feeds standard input. Node gives each child a socket that may never close.
func (s *Streams) InIsRedirected() bool {
	f, ok := s.In.(*os.File)
	if !ok {
		return false
	}
	info, err := f.Stat()
	return err == nil && info.Mode().Type()&^os.ModeNamedPipe == 0
}

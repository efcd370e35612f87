package codec

import (
	"context"
	"errors"
	"fmt"
	"io"
)

var errTruncated = errors.New("the file is cut short; save or download it again")

// ErrTooLarge is the error for a picture past a limit of size or memory.
var ErrTooLarge = errors.New("the picture is too large")

// A sizeError is [ErrTooLarge] in its own words.
type sizeError string

func (e sizeError) Error() string { return string(e) }
func (sizeError) Unwrap() error   { return ErrTooLarge }

// UnsupportedError is the error for a sound file of a kind that is not read.
type UnsupportedError struct {
	Kind    string // as "a planar TIFF"
	Command string // converts it
}

func (e *UnsupportedError) Error() string {
	return fmt.Sprintf("it is %s, which gemdeck does not read; convert it first: %s", e.Kind, e.Command)
}

func unsupported(kind string) error {
	return &UnsupportedError{Kind: kind, Command: "magick INPUT out.png"}
}

// explained is an error that is already in words for the user.
type explained struct{ error }

func (e explained) Unwrap() error { return e.error }

// decodeError puts a decoder's complaint in words for the user.
func decodeError(f Format, err error) error {
	if _, ok := errors.AsType[explained](err); ok {
		return err
	}
	if _, named := errors.AsType[*UnsupportedError](err); named || errors.Is(err, ErrTooLarge) || errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, errTruncated) {
		return errTruncated
	}
	return fmt.Errorf("the %s data is cut short or damaged (%w); save or download it again", f, err)
}

// recoverToError, when deferred, makes an error of a panic: no file may end the process.
func recoverToError(err *error) {
	if cause := recover(); cause != nil {
		*err = decodeError("picture", fmt.Errorf("%v", cause))
	}
}

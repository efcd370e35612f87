package message

import (
	"bytes"
	"encoding/json"
	"io"
	"sync"
)

// Writer writes whole messages, one a line, from any goroutine.
type Writer struct {
	mu  sync.Mutex
	out io.Writer
}

// NewWriter returns a Writer on out.
func NewWriter(out io.Writer) *Writer { return &Writer{out: out} }

// Send writes a value as a message.
func (w *Writer) Send(value any) error {
	line, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return w.Forward(line)
}

// Forward writes a message as it was read.
func (w *Writer) Forward(line []byte) error {
	if !bytes.HasSuffix(line, []byte("\n")) {
		line = append(line, '\n')
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	_, err := w.out.Write(line)
	return err
}

// Package message reads JSON-RPC messages within bounds, and says whose a message
// is without decoding it, so that even one too large to keep can be answered.
package message

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"runtime/debug"
	"time"

	"golang.org/x/sync/semaphore"
)

const (
	// MaxBytes has room for the longest prompt, or a data URI of 24 MB.
	MaxBytes = 32 << 20
	// MaxValues bounds what decoding builds: a two-byte number takes fifty bytes and more.
	MaxValues = 50_000
	// largeBytes is the size from which a message takes a share of the [Allowance].
	largeBytes = 1 << 20
)

// Message is one JSON-RPC message. One that is not valid JSON has neither ID nor Method.
type Message struct {
	ID     json.RawMessage `json:"id"`
	Method string          `json:"method"`
	// Body is the message as it was sent. It is nil when TooLarge says why it was dropped.
	Body     []byte `json:"-"`
	TooLarge error  `json:"-"`
	// Release gives back the message's share of the allowance. Call it once.
	Release func() `json:"-"`
}

// Of returns a line from a trusted writer as a message.
func Of(line []byte) Message {
	m := Message{Body: line, Release: func() {}}
	var o outline
	o.scan(line)
	o.name(&m)
	return m
}

// Allowance bounds the bytes of the large messages that a process works on at once.
// One more is left unread until there is room.
type Allowance struct {
	bytes *semaphore.Weighted
	// tidy gives memory back after the last of them. An idle process would keep it for minutes.
	tidy *time.Timer
}

// NewAllowance returns one with room for two of the largest messages.
func NewAllowance() Allowance {
	tidy := time.AfterFunc(time.Hour, debug.FreeOSMemory)
	tidy.Stop()
	return Allowance{semaphore.NewWeighted(2 * MaxBytes), tidy}
}

// ReadLine returns the next line that is not blank, or io.EOF.
func (a Allowance) ReadLine(ctx context.Context, lines *bufio.Reader) (Message, error) {
	c := collector{ctx: ctx, allowance: a}
	for {
		piece, err := lines.ReadSlice('\n')
		if c.size > 0 || len(bytes.TrimSpace(piece)) > 0 {
			if _, err := c.Write(piece); err != nil {
				return Message{}, err
			}
		}
		switch {
		case errors.Is(err, bufio.ErrBufferFull):
		case c.size > 0: // a last line needs no line end
			return c.message(), nil
		case err != nil:
			return Message{}, err
		}
	}
}

// ReadAll returns all of body as one message.
func (a Allowance) ReadAll(ctx context.Context, body io.Reader) (Message, error) {
	c := collector{ctx: ctx, allowance: a}
	if _, err := io.Copy(&c, body); err != nil {
		c.keepShare(0)
		return Message{}, err
	}
	return c.message(), nil
}

// collector keeps what is written to it, for as long as that is within bounds.
type collector struct {
	ctx       context.Context
	allowance Allowance
	share     int64
	size      int64
	pieces    [][]byte // not one buffer, whose growing would leave as much again behind
	outline   outline
}

func (c *collector) Write(piece []byte) (int, error) {
	c.size += int64(len(piece))
	c.outline.scan(piece)
	if c.size > MaxBytes || c.outline.values > MaxValues {
		c.pieces = nil
		c.keepShare(0)
		return len(piece), nil
	}
	// The whole limit is taken at once, or two readers could each wait for the other's part.
	if c.size > largeBytes && c.share == 0 {
		if err := c.allowance.bytes.Acquire(c.ctx, MaxBytes); err != nil {
			return 0, err
		}
		c.share = MaxBytes
	}
	c.pieces = append(c.pieces, bytes.Clone(piece))
	return len(piece), nil
}

func (c *collector) keepShare(most int64) {
	if surplus := c.share - most; surplus > 0 {
		c.allowance.bytes.Release(surplus)
		c.allowance.tidy.Reset(time.Second)
		c.share = most
	}
}

func (c *collector) tooLarge() error {
	switch {
	case c.size > MaxBytes:
		return errTooManyBytes
	case c.outline.values > MaxValues:
		return errTooManyValues
	}
	return nil
}

var (
	errTooManyBytes  = fmt.Errorf("the message is over %d MiB; save large media to a file, and give its path", MaxBytes>>20)
	errTooManyValues = fmt.Errorf("the message holds over %d JSON values; for many files, give their folder or a glob", MaxValues)
)

func (c *collector) message() Message {
	c.keepShare(c.size)
	m := Message{TooLarge: c.tooLarge(), Release: func() { c.keepShare(0) }}
	if m.TooLarge == nil {
		m.Body, c.pieces = bytes.Join(c.pieces, nil), nil
	}
	if m.TooLarge != nil || json.Valid(m.Body) {
		c.outline.name(&m)
	}
	return m
}

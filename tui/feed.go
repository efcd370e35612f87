package tui

import (
	"context"
	"time"

	tea "charm.land/bubbletea/v2"
)

// feed is a value that a background query keeps up to date.
type feed[T any] struct {
	value T
	progress
	// arrived, when set, runs after each new value, and is given the one before.
	onValue func(previous T) effect

	id      int // of the query whose answer is wanted
	cancel  context.CancelFunc
	waiting query[T]
}

// progress is how far a feed has got.
type progress struct {
	loaded bool
	err    error
}

type query[T any] func(context.Context) (T, error)

// maxRest bounds the pause that keeps a slow query from running back to back.
const maxRest = 2 * time.Second

// refresh reads the value again. Requests made while one runs become a single further one.
func (f *feed[T]) refresh(b *background, q query[T]) tea.Cmd {
	if f.cancel != nil {
		f.waiting = q
		return nil
	}
	return f.run(b, q, 0)
}

// replace asks a new question, and abandons any old one.
func (f *feed[T]) replace(b *background, q query[T]) tea.Cmd {
	if f.cancel != nil {
		f.cancel()
	}
	return f.run(b, q, 0)
}

func (f *feed[T]) run(b *background, q query[T], rest time.Duration) tea.Cmd {
	ctx, cancel := context.WithCancel(b.ctx)
	f.id++
	f.cancel, f.waiting = cancel, nil
	id := f.id
	return b.start(func(context.Context) tea.Msg {
		defer cancel()
		if !sleep(ctx, rest) {
			return nil
		}
		began := time.Now()
		value, err := q(ctx)
		took := time.Since(began)
		return reply(func() effect {
			if id != f.id {
				return effect{}
			}
			var next tea.Cmd
			if f.cancel = nil; f.waiting != nil {
				next = f.run(b, f.waiting, min(3*took, maxRest))
			}
			result := f.accept(value, err)
			result.cmd = tea.Batch(next, result.cmd)
			return result
		})
	})
}

// accept keeps the last good value on screen when a query fails.
func (f *feed[T]) accept(value T, err error) effect {
	if f.err = err; err != nil {
		return effect{}
	}
	previous := f.value
	f.value, f.loaded = value, true
	if f.onValue == nil {
		return effect{}
	}
	return f.onValue(previous)
}

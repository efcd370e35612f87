package tui

import (
	"context"
	"sync"
	"time"

	tea "charm.land/bubbletea/v2"
)

// reply is the message that background work sends. It runs on the UI goroutine,
// and so may change the model.
type reply func() effect

// outcome is the message that tells the user how an action ended.
type outcome struct {
	words string
	err   error
}

// background runs everything that the UI goroutine must not wait for.
type background struct {
	ctx    context.Context
	cancel context.CancelFunc
	// running is read-locked by each task. Bubble Tea may drop a command without
	// running it, which would leave a WaitGroup waiting for ever.
	running sync.RWMutex
}

func newBackground(ctx context.Context) *background {
	b := &background{}
	b.ctx, b.cancel = context.WithCancel(ctx)
	return b
}

func (b *background) start(task func(context.Context) tea.Msg) tea.Cmd {
	return func() tea.Msg {
		if !b.running.TryRLock() {
			return nil
		}
		defer b.running.RUnlock()
		return task(b.ctx)
	}
}

// work is an action's slow part. It returns the words that report its success.
type work func(context.Context) (string, error)

func (b *background) do(w work) effect {
	return effect{cmd: b.start(func(ctx context.Context) tea.Msg {
		words, err := w(ctx)
		return outcome{words, err}
	})}
}

// after sends msg once the delay has passed.
func (b *background) after(delay time.Duration, msg tea.Msg) tea.Cmd {
	return b.start(func(ctx context.Context) tea.Msg {
		if !sleep(ctx, delay) {
			return nil
		}
		return msg
	})
}

// stop cancels every task, waits for them, and lets no more begin.
func (b *background) stop() {
	b.cancel()
	b.running.Lock()
}

func sleep(ctx context.Context, d time.Duration) (slept bool) {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}

// feed is a value that a background query keeps up to date.
type feed[T any] struct {
	value T
	progress
	// arrived, when set, runs after each new value, and is given the one before.
	arrived func(previous T) effect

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
	if f.arrived == nil {
		return effect{}
	}
	return f.arrived(previous)
}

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
	message string
	err     error
	// isAlert is set for news of a limit, which no action led to.
	isAlert bool
}

// background runs everything that the UI goroutine must not wait for.
type background struct {
	ctx    context.Context
	cancel context.CancelFunc
	// running is read-locked by each task. Bubble Tea may drop a command without
	// running it, which would leave a WaitGroup waiting for ever.
	running sync.RWMutex
	// actions are what the user has asked for. Each runs once, however often it is called.
	actions []func()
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
	return b.act(w, func(result outcome) tea.Msg { return result })
}

// act runs w even if the next key quits, and sends the message that then makes of its outcome.
func (b *background) act(w work, then func(outcome) tea.Msg) effect {
	var result outcome
	once := sync.OnceFunc(func() { result.message, result.err = w(b.ctx) })
	b.actions = append(b.actions, once)
	return effect{cmd: b.start(func(context.Context) tea.Msg {
		once()
		return then(result)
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

// quitGrace is how long quitting waits for an action before it cancels it.
const quitGrace = 3 * time.Second

// stop finishes the user's actions, cancels every other task, waits for them, and lets no more begin.
func (b *background) stop() {
	defer time.AfterFunc(quitGrace, b.cancel).Stop()
	for _, finish := range b.actions {
		finish()
	}
	b.cancel()
	b.running.Lock()
}

func sleep(ctx context.Context, d time.Duration) (slept bool) {
	if d <= 0 { // a timer that is already due can crash the race detector under synctest
		return ctx.Err() == nil
	}
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}

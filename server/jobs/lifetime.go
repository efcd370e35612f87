package jobs

import (
	"context"
	"sync"
)

// Lifetime ties a process's work to its closing.
type Lifetime struct {
	ctx  context.Context // ends when Close begins
	end  context.CancelFunc
	mu   sync.Mutex
	work sync.WaitGroup
}

// NewLifetime returns one that lasts until it is closed.
func NewLifetime() *Lifetime {
	l := &Lifetime{}
	l.ctx, l.end = context.WithCancel(context.Background())
	return l
}

// Go runs a chore that ends with the lifetime, unless that is over.
func (l *Lifetime) Go(chore func(ctx context.Context)) {
	if l.enter() {
		go func() {
			defer l.leave()
			chore(l.ctx)
		}()
	}
}

// Close cancels all work and waits for it.
func (l *Lifetime) Close() {
	l.mu.Lock()
	l.end()
	l.mu.Unlock()
	l.work.Wait()
}

// enter adds to the work that Close waits for, unless Close has begun.
func (l *Lifetime) enter() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.ctx.Err() != nil {
		return false
	}
	l.work.Add(1)
	return true
}

func (l *Lifetime) leave() { l.work.Done() }

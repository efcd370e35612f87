package spend

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/server/call"
)

const (
	// headStart is how long the first request is alone, which is enough to hear of a bad key.
	headStart = 200 * time.Millisecond
	// maxBackoff is the longest wait for a service that names none.
	maxBackoff = time.Minute
	// busyPatience is how long a service may take nothing before its refusals count as failures.
	busyPatience = 10 * time.Minute
)

// A Pace keeps many requests to what a service takes, which it learns from the refusals.
// They cost nothing, so it starts at the most. A nil Pace lets everything go.
type Pace struct {
	most    int
	onPause func(time.Duration)

	mu sync.Mutex
	// Up to limit requests may be under way, and none may leave before resume.
	limit, underWay int
	resume          time.Time
	// served counts the answers since the last refusal, and backoffs the waits since the last answer.
	served, backoffs int
	// busySince is the first refusal since the last answer.
	busySince time.Time
	begun     bool
	changed   chan struct{} // closed and replaced when a request ends
}

// NewPace returns a pace of at most so many requests at once. onPause hears of each wait that holds them all.
func NewPace(most int, onPause func(time.Duration)) *Pace {
	return &Pace{most: most, limit: most, onPause: onPause, changed: make(chan struct{})}
}

// enter waits for a request's turn. Unless it fails, the caller goes on to leave.
func (p *Pace) enter(ctx context.Context) error {
	for p != nil {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		p.mu.Lock()
		changed, wait := p.changed, time.Until(p.resume)
		if wait <= 0 && p.underWay < p.limit {
			if p.underWay++; !p.begun {
				p.begun, p.resume = true, time.Now().Add(headStart)
			}
			p.mu.Unlock()
			break
		}
		p.mu.Unlock()
		var resumed <-chan time.Time
		if wait > 0 {
			resumed = time.After(wait)
		}
		select {
		case <-changed:
		case <-resumed:
		case <-ctx.Done():
		}
	}
	return nil
}

// during makes the request of a turn, which then ends even if that panics.
func (p *Pace) during(request func() error) (again bool, err error) {
	err = context.Canceled
	defer func() { again = p.leave(err) }()
	return false, request()
}

// leave learns from how a request ended, and reports whether the service was only busy, so that it should enter again.
func (p *Pace) leave(err error) (again bool) {
	if p == nil {
		return false
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	close(p.changed)
	p.underWay, p.changed = p.underWay-1, make(chan struct{})
	refusal, _ := errors.AsType[*providers.Error](err)
	switch {
	case err == nil:
		p.speedUp()
	case refusal != nil && refusal.Busy && !refusal.MaybeBilled:
		return p.slowDown(refusal.RetryAfter)
	}
	return false
}

// speedUp doubles the limit in each round after the first that had no refusal.
func (p *Pace) speedUp() {
	if p.served == 0 && p.busySince.IsZero() {
		p.resume = time.Time{} // the head start is over
	}
	if p.served++; p.served >= p.limit {
		p.limit = min(p.limit+1, p.most)
	}
	p.backoffs, p.busySince = 0, time.Time{}
}

func (p *Pace) slowDown(wait time.Duration) (worthWaiting bool) {
	now := time.Now()
	if p.served = 0; p.busySince.IsZero() {
		p.busySince = now
	}
	if now.Add(wait).Sub(p.busySince) > busyPatience {
		return false
	}
	switch {
	case wait > 0 && now.After(p.resume): // a quota of so many a minute says little about how many at once
		p.limit = max(p.underWay, p.limit/2, 1)
	case wait > 0:
	case p.underWay > 0:
		p.limit = min(p.limit, p.underWay)
	default: // no answer is to come that would make room
		p.limit, wait = 1, min(call.RetryDelay(min(p.backoffs, 10)), maxBackoff)
		p.backoffs++
	}
	if until := now.Add(wait); wait > 0 && until.After(p.resume) {
		p.resume = until
		p.onPause(wait)
	}
	return true
}

package server

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/jobs"
)

// lateCancel is how long after an answer a cancellation still means that the two crossed.
const lateCancel = 2 * time.Second

// delivery follows one request's answer to its client, so that paid work that
// never gets there can be collected by a retry.
type delivery struct {
	answers *recentAnswers
	key     string
	// ready is set once the call has its outcome, and cancelled if its context had ended by then.
	ready, cancelled atomic.Bool
}

type deliveryKey struct{}

// follow returns the context in which to handle a request.
func (r *recentAnswers) follow(ctx context.Context, key string) (context.Context, *delivery) {
	r.take(key) // a client that uses an id again has had its answer
	d := &delivery{answers: r, key: key}
	ctx = jobs.WithReceipt(ctx, func(lost func()) { r.add(key, lost) })
	return context.WithValue(ctx, deliveryKey{}, d), d
}

// expectDelivery hands the transport a call's outcome.
func expectDelivery(ctx context.Context, outcome call.Outcome) {
	if d, ok := ctx.Value(deliveryKey{}).(*delivery); ok {
		d.answers.add(d.key, outcome.Lost)
		if ctx.Err() != nil { // its retry may be here already
			d.cancelled.Store(true)
			d.answers.lose(d.key)
		}
		d.ready.Store(true)
	}
}

// recentAnswers holds the answers whose delivery may yet turn out to have failed.
type recentAnswers struct {
	mu   sync.Mutex
	sent map[string]*sentAnswer // by the key of their request
}

type sentAnswer struct {
	lost      func()
	confirmed bool
}

// add notes an answer that is about to be written.
func (r *recentAnswers) add(key string, lost func()) {
	if lost == nil {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.sent == nil {
		r.sent = map[string]*sentAnswer{}
	}
	r.sent[key] = &sentAnswer{lost: lost}
}

// confirm notes that an answer was written to the client, and soon forgets it.
func (r *recentAnswers) confirm(key string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if answer := r.sent[key]; answer != nil {
		answer.confirmed = true
		time.AfterFunc(lateCancel, func() {
			r.mu.Lock()
			defer r.mu.Unlock()
			if r.sent[key] == answer {
				delete(r.sent, key)
			}
		})
	}
}

func (r *recentAnswers) take(key string) *sentAnswer {
	r.mu.Lock()
	defer r.mu.Unlock()
	defer delete(r.sent, key)
	return r.sent[key]
}

// lose reports an answer as undelivered, once.
func (r *recentAnswers) lose(key string) {
	if answer := r.take(key); answer != nil {
		answer.lost()
	}
}

func (r *recentAnswers) loseUnconfirmed() {
	r.mu.Lock()
	sent := r.sent
	r.sent = nil
	r.mu.Unlock()
	for _, answer := range sent {
		if !answer.confirmed {
			answer.lost()
		}
	}
}

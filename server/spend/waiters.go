package spend

import (
	"context"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/usage"
)

// budgetPoll is about how often the calls that others' holds block ask the ledger again.
const budgetPoll = 25 * time.Millisecond

// waiters lets blocked calls learn from each other's attempts, so that hundreds of them cost the
// ledger little more than one. There is no queue: whatever fits goes.
type waiters struct {
	mu     sync.Mutex
	latest map[payer]finding
}

// A payer is a pair of scopes. Its calls are all under the same limits.
type payer struct{ project, client string }

// A finding is a payer's tightest limit, as a blocked call last saw it.
type finding struct {
	usage.Gauge
	at time.Time
}

// await shares what blocked a call, and returns when it is worth asking again.
func (w *waiters) await(ctx context.Context, by call.Caller, blocked *usage.OverBudgetError) error {
	who := payer{by.Project, by.Client}
	w.share(who, finding{blocked.Gauge, time.Now()})
	for {
		if err := call.Sleep(ctx, budgetPoll/2+rand.N(budgetPoll)); err != nil {
			return err
		}
		if !w.stillBlocks(who, blocked.Need) {
			return nil
		}
	}
}

func (w *waiters) share(who payer, found finding) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.latest == nil {
		w.latest = map[payer]finding{}
	}
	w.latest[who] = found
}

// stillBlocks reports whether a fresh finding shows that need can neither be held nor be refused yet.
func (w *waiters) stillBlocks(who payer, need usage.Money) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	found := w.latest[who]
	if time.Since(found.at) > budgetPoll {
		delete(w.latest, who)
		return false
	}
	return need > found.Free && found.Spent+need <= found.Amount
}

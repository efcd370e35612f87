// Package spend is the only way to a billed request.
//
// A call opens a [Tab] for its model, and asks it for a [Hold] for each request.
// Only a hold can send, since no adapter's billed methods leave this package.
// Closing the tab ends every hold and gives the bill.
package spend

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/server/call"
)

// Spender is a process's access to the paid services.
type Spender struct {
	// OnLimit, if set before the first call, hears of each call that ends under a nearly spent limit
	// or is refused by one. It hears of the same limit many times, and must return at once.
	OnLimit func(context.Context, LimitNotice)

	config call.Config
	ledger call.OpenLedger

	inFlight atomic.Int32
	waiters  waiters

	mu       sync.Mutex
	adapters map[connection]providers.Provider
}

// New returns a spender that holds every request to the limits that config gives at that moment.
func New(config call.Config, ledger call.OpenLedger) *Spender {
	return &Spender{config: config, ledger: ledger, adapters: map[connection]providers.Provider{}}
}

// InFlight returns the number of this process's requests that hold money.
func (s *Spender) InFlight() int { return int(s.inFlight.Load()) }

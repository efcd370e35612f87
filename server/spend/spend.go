// Package spend is the only way to a billed request.
//
// A call opens a [Tab] for its model, and asks it for a [Hold] for each request.
// Only a hold can send, since no adapter's billed methods leave this package.
// Closing the tab ends every hold and gives the bill.
package spend

import (
	"sync"
	"sync/atomic"

	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/server/call"
)

// Spender is a process's access to the paid services.
type Spender struct {
	config call.Config
	ledger call.OpenLedger

	inFlight atomic.Int32
	// budgetTurn lets one blocked call at a time ask the ledger again.
	budgetTurn chan struct{}

	mu       sync.Mutex
	adapters map[connection]providers.Provider
}

// New returns a spender that holds every request to the limits that config gives at that moment.
func New(config call.Config, ledger call.OpenLedger) *Spender {
	return &Spender{config: config, ledger: ledger, budgetTurn: make(chan struct{}, 1), adapters: map[connection]providers.Provider{}}
}

// InFlight returns the number of this process's requests that hold money.
func (s *Spender) InFlight() int { return int(s.inFlight.Load()) }

package files

import (
	"os"
	"sync"
)

// Scratch holds what one call has prepared for sending, which would otherwise wait
// in memory for as long as the model takes. The zero value is ready to use.
type Scratch struct {
	mu     sync.Mutex
	spools []*Spool
}

// NewSpool returns an empty spool that lasts until [Scratch.Discard].
func (s *Scratch) NewSpool() *Spool {
	spool := &Spool{}
	if file, err := os.CreateTemp("", "gemdeck-scratch-"); err == nil {
		spool.file = file
		_ = os.Remove(file.Name()) // where an open file can be, not even a crash leaves it behind
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.spools = append(s.spools, spool)
	return spool
}

// Discard frees every spool.
func (s *Scratch) Discard() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, spool := range s.spools {
		spool.Discard()
	}
	s.spools = nil
}

package cli

import (
	"slices"
	"sync"
)

// notices are lines that belong to no command's result, and may come at any time from any goroutine.
type notices struct {
	mu      sync.Mutex
	holding bool
	held    []string
}

// notice prints a line, as soon as that would not smudge the screen.
func (p *printer) notice(line string) {
	n := &p.notices
	n.mu.Lock()
	defer n.mu.Unlock()
	if !n.holding {
		p.Notef("%s", line)
	} else if !slices.Contains(n.held, line) {
		n.held = append(n.held, line)
	}
}

// holdNotices keeps them back until release, while something else draws on the terminal.
func (p *printer) holdNotices() (release func()) {
	n := &p.notices
	n.mu.Lock()
	defer n.mu.Unlock()
	n.holding = true
	return func() {
		n.mu.Lock()
		defer n.mu.Unlock()
		for _, line := range n.held {
			p.Notef("%s", line)
		}
		n.holding, n.held = false, nil
	}
}

package imaging

import (
	"runtime"
	"runtime/debug"
	"sync"
)

const (
	// longCallBytes is the memory of a WebAssembly call that runs for about a second.
	longCallBytes = 160 << 20
	// mostLongCalls is how many of them the gate lets in at once.
	mostLongCalls = (mainLaneBytes + expressLaneBytes) / longCallBytes
)

// wasmCalls keeps the rest of the process running beside a codec. The runtime cannot
// preempt WebAssembly, so a collection would stop every goroutine until the call returns,
// and as many calls as cores would leave none a turn. While a long call runs, garbage
// is therefore collected only at the gate's memory limit, and there are threads to spare.
type wasmCalls struct {
	mu        sync.Mutex
	running   int
	gcPercent int // to go back to
}

// enter comes before a call that takes so many bytes.
func (c *wasmCalls) enter(bytes int64) (leave func()) {
	if bytes < longCallBytes {
		return func() {}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.running++; c.running == 1 {
		c.gcPercent = debug.SetGCPercent(-1) // which waits for a collection under way
		runtime.GOMAXPROCS(runtime.GOMAXPROCS(0) + mostLongCalls)
	}
	return c.leave
}

func (c *wasmCalls) leave() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.running--; c.running == 0 {
		runtime.GOMAXPROCS(runtime.GOMAXPROCS(0) - mostLongCalls)
		if c.gcPercent >= 0 {
			debug.SetGCPercent(c.gcPercent)
		}
	}
}

package imaging

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"github.com/gemdeck/gemdeck/imaging/codec"
)

// How the gate divides a process's memory. With the rest of the program, the two
// lanes stay under 1 GB, or under 3 GB while the largest work has the main one to itself.
const (
	mainLaneBytes    = 560 << 20
	expressLaneBytes = 224 << 20
	otherBytes       = 96 << 20
	maxWorkBytes     = 2600 << 20

	// quickWorkBytes is the most that unpaid work may need and still pass a queue.
	quickWorkBytes = 64 << 20
	// bulkyBytes of garbage are collected at once: the collector would notice them too late.
	bulkyBytes = 256 << 20
	// quietTime after the last work, memory goes back to the system.
	quietTime = 3 * time.Second
)

// ErrTooLarge is the error for a picture past a limit of size, or work that needs
// more memory than a process may take.
var ErrTooLarge = codec.ErrTooLarge

// A Gate bounds the memory that pictures take, however many calls run. A process
// has one, since it also sets the garbage collector's limit. The zero value is ready to use.
//
// Work waits its turn for the main lane, paid work first. Paid and quick work
// may take the express lane instead, so neither waits behind large conversions.
type Gate struct {
	mu            sync.Mutex
	waiting       []*claim
	main, express int64 // bytes in use
	paid          int   // claims admitted
	heapLimit     int64
	quiet         *time.Timer

	wasm wasmCalls
}

type claim struct {
	bytes    int64
	paid     bool
	lane     *int64 // nil until admitted
	admitted chan struct{}
}

// A Room is memory reserved for one piece of work, and the only way to decode or
// encode a picture. Several goroutines may share it.
type Room struct {
	gate *Gate
	ctx  context.Context // of the work, which ends any further wait

	mu    sync.Mutex
	claim *claim // nil once released
}

// Reserve waits until there is memory for all of the work. The caller releases the
// room, and never waits for a second one while it holds the first.
func (g *Gate) Reserve(ctx context.Context, work Work) (*Room, error) {
	c, err := g.acquire(ctx, work.bytes(), work.Paid)
	if err != nil {
		return nil, err
	}
	return &Room{gate: g, ctx: ctx, claim: c}, nil
}

// Release gives the memory back. It is harmless when repeated.
func (r *Room) Release() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.claim == nil {
		return
	}
	if r.claim.bytes > bulkyBytes {
		debug.FreeOSMemory()
	}
	r.gate.release(r.claim)
	r.claim = nil
}

// ensure enlarges the room for a step that was not declared, or a file that has
// changed since. It queues afresh, because to wait while holding memory could deadlock.
func (r *Room) ensure(bytes int64) (err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.claim == nil {
		return cmp.Or(r.ctx.Err(), errors.New("the room was released"))
	}
	if bytes <= r.claim.bytes {
		return nil
	}
	if err := checkBytes(bytes); err != nil {
		return err
	}
	r.gate.release(r.claim)
	r.claim, err = r.gate.acquire(r.ctx, bytes, r.claim.paid)
	return err
}

func checkBytes(bytes int64) error {
	if bytes <= maxWorkBytes {
		return nil
	}
	return fmt.Errorf("%w: the work needs %.1f GB of memory, and a process takes at most 3; shrink it first: magick INPUT -resize 50%% out.jpg",
		ErrTooLarge, float64(bytes+expressLaneBytes+otherBytes)/1e9)
}

func (g *Gate) acquire(ctx context.Context, bytes int64, paid bool) (*claim, error) {
	if err := cmp.Or(checkBytes(bytes), ctx.Err()); err != nil {
		return nil, err
	}
	c := &claim{bytes: bytes, paid: paid, admitted: make(chan struct{})}
	g.mu.Lock()
	place := slices.IndexFunc(g.waiting, func(other *claim) bool { return paid && !other.paid })
	if place < 0 {
		place = len(g.waiting)
	}
	g.waiting = slices.Insert(g.waiting, place, c)
	g.admit()
	g.mu.Unlock()

	select {
	case <-c.admitted:
		return c, nil
	case <-ctx.Done():
		g.release(c)
		return nil, ctx.Err()
	}
}

func (g *Gate) release(c *claim) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if c.lane == nil {
		g.waiting = slices.DeleteFunc(g.waiting, func(other *claim) bool { return other == c })
	} else {
		*c.lane -= c.bytes
		if c.paid {
			g.paid--
		}
	}
	g.admit()
	// An idle process collects no garbage by itself for minutes.
	if g.quiet == nil {
		g.quiet = time.AfterFunc(quietTime, g.returnMemory)
	}
	g.quiet.Reset(quietTime)
}

func (g *Gate) returnMemory() {
	g.mu.Lock()
	busy := g.main > 0
	g.mu.Unlock()
	if busy { // a collection would stop the process until a WebAssembly codec returns
		return
	}
	runtime.GC() // what a sync.Pool holds outlives one collection
	debug.FreeOSMemory()
}

// paidAtOnce keeps every processor busy. Replies come in bursts, and to finish more at once would only take memory.
func paidAtOnce() int { return max(2, runtime.GOMAXPROCS(0)) }

// admit lets in all the waiting work that fits.
func (g *Gate) admit() {
	queued := false
	g.waiting = slices.DeleteFunc(g.waiting, func(c *claim) bool {
		switch {
		case c.paid && g.paid >= paidAtOnce():
			queued = true
			return false
		case !queued && (g.main == 0 || g.main+c.bytes <= mainLaneBytes):
			c.lane = &g.main
		case c.paid && g.express+c.bytes <= expressLaneBytes, g.express+c.bytes <= quickWorkBytes:
			c.lane = &g.express
		default:
			queued = true
			return false
		}
		if *c.lane += c.bytes; c.paid {
			g.paid++
		}
		close(c.admitted)
		return true
	})
	// Left alone, the collector lets garbage grow as large as what is in use.
	if limit := max(g.main, mainLaneBytes) + expressLaneBytes + otherBytes; limit != g.heapLimit {
		g.heapLimit = limit
		debug.SetMemoryLimit(limit)
	}
}

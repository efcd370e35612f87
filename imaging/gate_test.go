package imaging

import (
	"context"
	"errors"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/gemdeck/gemdeck/imaging/internal/imagetest"
)

// needing is work of about this many megabytes.
func needing(megabytes int64) Work { return Work{Inputs: []Info{{Memory: megabytes << 20}}} }

func paid(w Work) Work {
	w.Paid = true
	return w
}

// A queue reserves rooms in the background, and tells which have been given.
type queue struct {
	t     *testing.T
	gate  Gate
	mu    sync.Mutex
	rooms map[string]*Room
}

func (q *queue) join(ctx context.Context, name string, work Work) {
	go func() {
		if room, err := q.gate.Reserve(ctx, work); err == nil {
			q.mu.Lock()
			defer q.mu.Unlock()
			q.rooms[name] = room
		}
	}()
	synctest.Wait()
}

func (q *queue) leave(name string) {
	q.mu.Lock()
	room := q.rooms[name]
	delete(q.rooms, name)
	q.mu.Unlock()
	room.Release()
	synctest.Wait()
}

func (q *queue) want(inside string) {
	q.t.Helper()
	q.mu.Lock()
	defer q.mu.Unlock()
	if got := strings.Join(slices.Sorted(maps.Keys(q.rooms)), " "); got != inside {
		q.t.Fatalf("inside are %q, want %q", got, inside)
	}
}

func inQueue(t *testing.T, test func(context.Context, *queue)) {
	synctest.Test(t, func(t *testing.T) { test(t.Context(), &queue{t: t, rooms: map[string]*Room{}}) })
}

func TestLargeWorkTakesTurnsWhilePaidAndQuickWorkPasses(t *testing.T) {
	inQueue(t, func(ctx context.Context, q *queue) {
		for _, name := range []string{"a", "b", "c", "d"} {
			q.join(ctx, name, needing(250))
		}
		q.want("a b")
		q.join(ctx, "icon", needing(1))
		q.join(ctx, "paid", paid(needing(150)))
		q.join(ctx, "paid-large", paid(needing(250)))
		q.want("a b icon paid")
		q.leave("a")
		q.want("b icon paid paid-large")
		q.leave("b")
		q.want("c icon paid paid-large")
	})
}

func TestTheLargestWorkRunsAloneAndIsNotStarved(t *testing.T) {
	inQueue(t, func(ctx context.Context, q *queue) {
		q.join(ctx, "a", needing(100))
		q.join(ctx, "huge", needing(2500))
		q.join(ctx, "b", needing(100))
		q.want("a")
		q.leave("a")
		q.want("huge")
		q.leave("huge")
		q.want("b")
	})
}

func TestACancelledWaitBlocksNobody(t *testing.T) {
	inQueue(t, func(ctx context.Context, q *queue) {
		impatient, cancel := context.WithCancel(ctx)
		q.join(ctx, "a", needing(100))
		q.join(impatient, "huge", needing(2500))
		q.join(ctx, "b", needing(100))
		cancel()
		synctest.Wait()
		q.want("a b")
	})
}

func TestRoomsThatGrowTogetherDoNotDeadlock(t *testing.T) {
	inQueue(t, func(ctx context.Context, q *queue) {
		q.join(ctx, "a", needing(250))
		q.join(ctx, "b", needing(250))
		var growing sync.WaitGroup
		for _, room := range q.rooms {
			growing.Go(func() {
				defer room.Release()
				if err := room.ensure(500 << 20); err != nil {
					t.Error(err)
				}
			})
		}
		if growing.Wait(); q.gate.main != 0 {
			t.Errorf("%d bytes were not given back", q.gate.main)
		}
	})
}

func TestWorkOverThreeGigabytesIsRefusedWithoutWaiting(t *testing.T) {
	inQueue(t, func(ctx context.Context, q *queue) {
		q.join(ctx, "a", needing(2500))
		if _, err := q.gate.Reserve(ctx, needing(2900)); !errors.Is(err, ErrTooLarge) {
			t.Errorf("got %v", err)
		}
	})
}

func TestNothingIsDecodedOrEncodedOutsideARoom(t *testing.T) {
	room, src := newRoom(t), imagetest.Scene(8, 8)
	room.Release()
	_, _, err := room.Decode(section(mustEncode(t, src, PNG)))
	if err == nil || room.Encode(io.Discard, src, PNG, 0) == nil || room.Encode(io.Discard, src, ICO, 0) == nil {
		t.Error("a released room still works")
	}
}

func TestABurstOfPaidWorkWaitsForAProcessor(t *testing.T) {
	inQueue(t, func(ctx context.Context, q *queue) {
		for i := range paidAtOnce() + 1 {
			q.join(ctx, strconv.Itoa(i), paid(needing(0)))
		}
		if q.waiting() != 1 {
			t.Errorf("%d wait", q.waiting())
		}
		if q.leave("0"); q.waiting() != 0 {
			t.Error("the last still waits")
		}
	})
}

func (q *queue) waiting() int {
	q.gate.mu.Lock()
	defer q.gate.mu.Unlock()
	return len(q.gate.waiting)
}

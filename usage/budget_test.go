package usage

import (
	"errors"
	"flag"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
	"time"

	"pgregory.net/rapid"
)

// seeded runs a property the same way every time.
func seeded(t *testing.T, runs int, property func(*rapid.T)) {
	t.Helper()
	check(flag.Set("rapid.seed", "1"))
	check(flag.Set("rapid.checks", strconv.Itoa(runs)))
	rapid.Check(t, property)
}

// TestBudgetInvariant plays holds, endings, crashes and midnights across two processes, beside a
// model that is a plain list. The ledger must admit exactly the holds that fit.
func TestBudgetInvariant(t *testing.T) {
	const limit = Dollar
	type modelled struct {
		owner      int
		day        string
		cost       Money
		sent, open bool
	}
	w, ctx, zone := newWorld(t), t.Context(), time.FixedZone("east", 5*3600+1800)
	seeded(t, 25, func(t *rapid.T) {
		check(os.RemoveAll(filepath.Dir(w.path)))
		processes := []*Ledger{w.process(), w.process()}
		defer func() { check(errors.Join(processes[0].Close(), processes[1].Close())) }()
		calls := map[CallID]*modelled{}
		today := func() string { return w.now().In(zone).Format(time.DateOnly) }
		expected := func() (spent, held Money) {
			for _, c := range calls {
				if c.day == today() && c.open {
					held += c.cost
				} else if c.day == today() {
					spent += c.cost
				}
			}
			return spent, held
		}
		anOpenCall := func(t *rapid.T) (CallID, *modelled) {
			ids := slices.DeleteFunc(slices.Sorted(maps.Keys(calls)), func(id CallID) bool { return !calls[id].open })
			if len(ids) == 0 {
				t.Skip()
			}
			id := rapid.SampledFrom(ids).Draw(t, "call")
			return id, calls[id]
		}
		t.Repeat(map[string]func(*rapid.T){
			"hold": func(t *rapid.T) {
				owner, count := rapid.IntRange(0, 1).Draw(t, "process"), rapid.IntRange(1, 3).Draw(t, "count")
				each := Money(rapid.IntRange(0, 8).Draw(t, "nickels")) * 5 * Cent
				spent, held := expected()
				need := each * Money(count)
				ids, err := processes[owner].Hold(ctx, daily(limit), zone, slices.Repeat([]Charge{charge(each)}, count))
				over, refused := errors.AsType[*OverBudgetError](err)
				if fits := spent+held+need <= limit; fits != (err == nil) || refused && over.Blocked != (spent+need <= limit) {
					t.Fatalf("spent %v, held %v, need %v: %#v", spent, held, need, err)
				}
				for _, id := range ids {
					calls[id] = &modelled{owner: owner, day: today(), cost: each, open: true}
				}
			},
			"send or take back": func(t *rapid.T) {
				id, c := anOpenCall(t)
				if c.sent = !c.sent; c.sent {
					check(processes[c.owner].MarkSent(ctx, id))
				} else {
					check(processes[c.owner].MarkUnsent(ctx, id))
				}
			},
			"end": func(t *rapid.T) {
				id, c := anOpenCall(t)
				c.open = false
				switch l := processes[c.owner]; rapid.SampledFrom([]State{Settled, Released, Unknown}).Draw(t, "as") {
				case Settled:
					c.cost = Money(rapid.Int64Range(0, int64(c.cost)).Draw(t, "cost"))
					check(l.Settle(ctx, id, Settlement{Cost: &c.cost}))
				case Released:
					c.cost = 0
					check(l.Release(ctx, id, Failure{ErrorCode: "QUOTA_EXCEEDED"}))
				default:
					check(l.MarkUnknown(ctx, id, Failure{ErrorCode: "API_ERROR"}))
				}
			},
			"crash": func(t *rapid.T) {
				dead := rapid.IntRange(0, 1).Draw(t, "process")
				check(processes[dead].Close())
				processes[dead] = w.process()
				w.pass(rapid.SampledFrom([]time.Duration{time.Minute, time.Minute, 7 * time.Hour}).Draw(t, "later"))
				must(processes[1-dead].Standing(ctx, zone)) // the survivor renews, and reaps
				for _, c := range calls {
					if c.open && c.owner == dead {
						if c.open = false; !c.sent {
							c.cost = 0
						}
					}
				}
			},
			"reset": func(*rapid.T) { must(processes[0].Reset(ctx, Day, zone)) },
			"": func(t *rapid.T) {
				spent, held := expected()
				s, days := must(processes[0].Standing(ctx, zone)), must(processes[1].Days(ctx, 1, zone))
				if s.Spent != spent || s.Held != held || days.Total.Cost != spent || spent+held > limit {
					t.Fatalf("standing %+v and total %v, want %v spent and %v held", s, days.Total.Cost, spent, held)
				}
			},
		})
	})
}

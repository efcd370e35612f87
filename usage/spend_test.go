package usage

import (
	"errors"
	"reflect"
	"testing"
	"time"
)

func wantStanding(t *testing.T, l *Ledger, spent, held Money) {
	t.Helper()
	s := must(l.Standing(t.Context(), nil))
	want(t, "spent", s.Spent, spent)
	want(t, "held", s.Held, held)
	want(t, "today's total", must(l.Stats(t.Context(), StatsQuery{Since: "today"})).Total.Cost, spent)
}

func TestACallFromHoldToOutput(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	l, began := w.process(), w.now()
	id := hold(t, l, charge(14*Cent))
	wantStanding(t, l, 0, 14*Cent)
	w.pass(time.Second)
	check(l.MarkSent(ctx, id))
	want(t, "state", must(l.Call(ctx, id)).State, Sent)
	want(t, "amount", must(l.Call(ctx, id)).Amount(), "~$0.14")
	w.pass(2 * time.Second)
	s := Settlement{Model: "banana-2", Tokens: Tokens{Input: 10, OutputImage: 1120}, Cost: new(4 * Cent), Rates: map[string]float64{"input": 0.5}}
	check(l.Settle(ctx, id, s))
	check(l.AddOutputs(ctx, []Output{{Call: id, Path: "/a.png", Width: 3}, {Path: "/local.png"}}))
	wantStanding(t, l, 4*Cent, 0)

	wanted := CallDetail{
		Call{ID: id, Charge: charge(14 * Cent), State: Settled, Cost: s.Cost, Tokens: s.Tokens, Rates: s.Rates, At: began, SentAt: began.Add(time.Second), Duration: 2 * time.Second},
		[]Output{{ID: 1, Call: id, Path: "/a.png", Width: 3, At: w.now(), Cost: s.Cost}},
	}
	wanted.Model = "banana-2"
	if got := must(l.Call(ctx, id)); !reflect.DeepEqual(got, wanted) {
		t.Errorf("got  %+v\nwant %+v", got, wanted)
	}
	wantError(t, l.Settle(ctx, id, s), ErrEnded)
	wantError(t, l.Release(ctx, id, Failure{ErrorCode: ""}), ErrEnded)
	wantError(t, l.Settle(ctx, 99, s), ErrNotFound)

	newest := must(l.Outputs(ctx, 0, 1))[0]
	want(t, "newest", newest.Path, "/local.png")
	want(t, "its cost", newest.Cost, nil)
	want(t, "next", must(l.Outputs(ctx, newest.ID, 5))[0].Path, "/a.png")
	want(t, "by id", must(l.Output(ctx, 1)).Path, "/a.png")
}

func TestHoldIsAllOrNothing(t *testing.T) {
	l, ctx := newWorld(t).process(), t.Context()
	spend(t, l, charge(50*Cent))
	hold(t, l, charge(30*Cent))
	for _, tc := range []struct {
		limit, each Money
		blocked     bool
	}{{Dollar, 10*Cent + 1, true}, {Dollar, 25 * Cent, true}, {Dollar, 25*Cent + 1, false}, {0, 0, false}} {
		_, err := l.Hold(ctx, daily(tc.limit), nil, []Charge{charge(tc.each), charge(tc.each)})
		if over, ok := errors.AsType[*OverBudgetError](err); !ok || over.Blocked != tc.blocked || over.Need != 2*tc.each {
			t.Errorf("%+v: error = %#v", tc, err)
		}
	}
	_, err := l.Hold(ctx, daily(Dollar), nil, []Charge{charge(1), {}})
	wantError(t, err, ErrUnpriced)
	_, err = l.Hold(ctx, daily(Dollar), nil, []Charge{charge(-1)})
	want(t, "negative estimate refused", err != nil, true)
	wantStanding(t, l, 50*Cent, 30*Cent)
	must(l.Hold(ctx, daily(Dollar), nil, []Charge{charge(10 * Cent), charge(10 * Cent)}))
	wantStanding(t, l, 50*Cent, 50*Cent)
}

func TestADeadProcessLeavesNothingHeld(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	dead, reader := w.process(), w.process()
	unsent, sent, retrying := hold(t, dead, charge(Cent)), send(t, dead, charge(10*Cent)), send(t, dead, charge(Dollar))
	check(dead.MarkUnsent(ctx, retrying))
	check(dead.Close())
	w.pass(leaseTime)
	wantStanding(t, reader, 0, 111*Cent)
	w.pass(time.Millisecond)
	wantStanding(t, reader, 10*Cent, 0)
	for id, state := range map[CallID]State{unsent: Released, sent: Unknown, retrying: Released} {
		want(t, "state", must(reader.Call(ctx, id)).State, state)
	}
	wantError(t, reader.MarkSent(ctx, unsent), ErrHoldLost)
	check(reader.Settle(ctx, sent, Settlement{Cost: new(3 * Cent)}))
	wantStanding(t, reader, 3*Cent, 0)
}

func TestAProcessThatSleptKeepsWhatNobodyTook(t *testing.T) {
	w := newWorld(t)
	l := w.process()
	id := hold(t, l, charge(Cent))
	w.pass(time.Hour)
	check(l.MarkSent(t.Context(), id))
	wantStanding(t, w.process(), 0, Cent)
}

func TestALapsedHoldThatWasSentAnywayStillCounts(t *testing.T) {
	w := newWorld(t)
	sleeper, other := w.process(), w.process()
	id := hold(t, sleeper, charge(Dollar))
	w.pass(time.Hour)
	wantStanding(t, other, 0, 0)
	check(sleeper.MarkUnknown(t.Context(), id, Failure{ErrorCode: "API_ERROR"}))
	wantStanding(t, other, Dollar, 0)
}

func TestLeasesLapseOnTimeAfterTheClockIsSetBack(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	dead, live := w.process(), w.process()
	hold(t, dead, charge(Dollar))
	check(dead.StartJob(ctx, Job{ID: "job"}))
	check(dead.Close())
	hold(t, live, charge(Cent))

	w.pass(-time.Hour)
	wantStanding(t, w.process(), 0, Dollar+Cent)
	w.pass(leaseTime + time.Second)
	wantStanding(t, live, 0, Cent)
	want(t, "job", must(live.Job(ctx, "job")).State, JobInterrupted)
}

func TestACallWhoseEndCannotBeWrittenLapses(t *testing.T) {
	w := newWorld(t)
	l := w.process()
	id := send(t, l, charge(Cent))
	want(t, "refused", l.Settle(t.Context(), id, Settlement{Cost: new(-Cent)}) != nil, true)
	w.pass(time.Minute)
	wantStanding(t, l, Cent, 0)
}

func TestCorrectingAnUnknownCharge(t *testing.T) {
	l, ctx := newWorld(t).process(), t.Context()
	id := send(t, l, charge(14*Cent))
	want(t, "open call refused", l.Correct(ctx, id, 0) != nil, true)
	check(l.MarkUnknown(ctx, id, Failure{ErrorCode: "API_ERROR"}))
	wantStanding(t, l, 14*Cent, 0)
	check(l.Correct(ctx, id, 0))
	wantStanding(t, l, 0, 0)
	check(l.Correct(ctx, id, 5*Cent))
	wantStanding(t, l, 5*Cent, 0)
	want(t, "settled call refused", l.Correct(ctx, spend(t, l, charge(Cent)), 0) != nil, true)
}

func TestACallBelongsToTheDayItWasHeld(t *testing.T) {
	w := newWorld(t)
	l := w.process()
	w.set("2027-01-02T23:59:59Z")
	id := send(t, l, charge(Dollar))
	w.pass(time.Second)
	wantStanding(t, l, 0, 0)
	check(l.Settle(t.Context(), id, Settlement{}))
	wantStanding(t, l, 0, 0)
	want(t, "further west", must(l.Standing(t.Context(), time.FixedZone("", -3600))).Spent, Dollar)
}

func TestBurnRateAndRunOut(t *testing.T) {
	w := newWorld(t)
	l := w.process()
	spend(t, l, charge(2*Dollar))
	w.pass(2 * time.Hour)
	spend(t, l, charge(Dollar))
	rate, s := must(l.BurnRate(t.Context())), must(l.Standing(t.Context(), nil))
	want(t, "rate", rate, Dollar)
	at, _ := s.RunsOut(550*Cent, rate, w.now())
	want(t, "runs out", at.Format(time.Kitchen), "4:30PM")
	_, today := s.RunsOut(13*Dollar, rate, w.now())
	want(t, "runs out before the reset", today, false)
}

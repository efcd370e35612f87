package lists

import (
	"context"
	"fmt"
	"time"

	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/output"
)

const (
	// MaxAtOnce is the most requests that a list has under way.
	MaxAtOnce = 64
	// spareRows are being prepared or saved meanwhile, so that a request leaves as soon as another ends.
	spareRows = 32
	// maxStreak is how many rows may fail alike, one after the other, before the rest are taken to be no better.
	maxStreak = 10
)

// A streak is the latest failures, if they have one code and no success came between.
type streak struct {
	code   call.Code
	length int
}

// Run sends the rows that are due, until all have ended, ctx ends, or one meets an error that the rest would meet too.
func (l *List) Run(ctx context.Context, prepare Prepare) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	preparing := make(chan struct{}, preparingAtOnce())
	l.showProgress("")
	err := inParallel(ctx, l.Due(), MaxAtOnce+spareRows, func(row *Row) {
		made, err := l.runRow(ctx, row, preparing, prepare)
		if !l.goesOnAfter(err) {
			stop()
		}
		l.record(row, made, err)
	})
	l.goesOnAfter(err)
}

func (l *List) runRow(ctx context.Context, row *Row, preparing chan struct{}, prepare Prepare) (made Made, err error) {
	defer call.RecoverToError(&err)
	order, err := func() (*Order, error) {
		preparing <- struct{}{}
		defer func() { <-preparing }()
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		return prepare(ctx, row)
	}()
	if err != nil {
		return made, err
	}
	defer order.Close()
	receipt := l.Receipt(row)
	if made, err = order.Send(ctx, receipt); err == nil && made.Answer != nil {
		receipt.Entry.Answer = l.states[row.index].secret.cipher().Seal(nil, nil, made.Answer, nil)
		receipt.write(row.Call, receipt.Entry, true)
	}
	return made, err
}

// endsTheList reports whether an error is no fault of its row, which was not paid for and stays to be done.
func endsTheList(err error) bool {
	switch call.AsError(err).Code {
	case call.Cancelled, call.BudgetExceeded, call.QuotaExceeded, call.InvalidAPIKey, call.ModelUnavailable, call.ConfirmationRequired:
		return true
	}
	return false
}

// goesOnAfter reports whether more rows are worth sending after one that ended so.
func (l *List) goesOnAfter(err error) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if err == nil || l.stopped != nil {
		l.streak = streak{}
		return l.stopped == nil
	}
	switch failure := call.AsError(err); {
	case endsTheList(err):
		l.stopped = failure
	case failure.Code == call.ContentBlocked, failure.Code == call.NoImagesGenerated: // each prompt is judged alone
	case failure.Code != l.streak.code:
		l.streak = streak{failure.Code, 1}
	default:
		if l.streak.length++; l.streak.length == maxStreak {
			l.stopped = call.AsError(call.Errorf(failure.Code, "%d in a row failed, the last with: %v", maxStreak, failure))
		}
	}
	return l.stopped == nil
}

// RecordBatch takes the place of [List.Run] for rows that were sent as one batch. It is given an item for each that was due.
func (l *List) RecordBatch(items []output.Item) error {
	for row, err := range l.Due() {
		if err != nil {
			return err
		}
		item := items[0]
		if items = items[1:]; item.Err != nil && endsTheList(item.Err) {
			l.goesOnAfter(item.Err)
		}
		l.record(row, Made{Files: item.Files}, item.Err)
	}
	return nil
}

// record notes what came of a row that was due, unless it is still to be done.
func (l *List) record(row *Row, made Made, err error) {
	if err != nil && endsTheList(err) && len(made.Files) == 0 {
		return
	}
	n := note{Status: saved, Files: made.Files, Answer: made.Answer, Warnings: row.Call.Warnings()}
	if err != nil {
		if n.Error = call.AsError(err); len(made.Files) == 0 {
			n.Status = failed
		}
	}
	l.passOnWarnings(row)
	l.note(row, n)
	l.showProgress("")
}

// Paused shows that the service has asked for a wait.
func (l *List) Paused(wait time.Duration) {
	l.showProgress(fmt.Sprintf("; the service is busy, going on in %v", max(wait, time.Second).Round(time.Second)))
}

func (l *List) showProgress(more string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if n := l.counts[failed]; n > 0 {
		more = fmt.Sprintf(", %d failed%s", n, more)
	}
	l.env.Call.Progress("%d of %d finished%s", l.counts[saved]+l.counts[unchanged], len(l.states), more)
}

// passOnWarnings gives the call the first few different warnings. The manifest has them all.
func (l *List) passOnWarnings(row *Row) {
	const most = 5
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, warning := range row.Call.Warnings() {
		switch {
		case l.warned[warning]:
		case len(l.warned) == most:
			l.env.Call.Warn("there are other warnings, which a real run's manifest lists")
		default:
			l.warned[warning] = true
			l.env.Call.Warn("%s, and perhaps others: %s", l.describe(row), warning)
		}
	}
}

package lists

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/files"
	"github.com/gemdeck/gemdeck/server/input"
)

const (
	// maxProblems is how many rows one error names.
	maxProblems = 10
	// sharedInputs is how many inputs' digests are remembered.
	sharedInputs = 64
)

// preparingAtOnce keeps the processors busy while some rows wait for the disk or a download.
func preparingAtOnce() int { return min(2*runtime.GOMAXPROCS(0), 16) }

// Check finds the rows that are missing or have changed, and returns the expected usage of each.
// It fails, naming the rows, unless prepare accepts them all. With modelNamed, what another model made has changed.
func (l *List) Check(ctx context.Context, model string, modelNamed bool, prepare Prepare) ([]providers.Usage, error) {
	l.model = l.journal.digest(model)
	expected := make([]providers.Usage, len(l.states))
	var found problems
	var checked atomic.Int32
	err := inParallel(ctx, l.rows, preparingAtOnce(), func(row *Row) {
		var err error
		expected[row.index], err = l.checkRow(ctx, l.withCall(row), modelNamed, prepare)
		found.add(row.number, l.describe(row), err)
		l.env.Call.Progress("Checking: %d of %d", checked.Add(1), len(l.states))
	})
	due := expected[:0]
	for i, s := range l.states {
		if s.isDue {
			due = append(due, expected[i])
		}
	}
	return due, cmp.Or(err, found.err())
}

func (l *List) checkRow(ctx context.Context, row *Row, modelNamed bool, prepare Prepare) (expected providers.Usage, err error) {
	defer call.RecoverToError(&err)
	s := &l.states[row.index]
	contents := make([]string, len(row.inputs))
	for i, source := range row.inputs {
		if contents[i], err = l.contentOf(ctx, source); err != nil {
			return expected, input.Blame(ctx, err)
		}
	}
	s.secret = l.journal.secret(row.question, contents)
	e, found := l.journal.find(row.slot)
	wasPaid := found && e.Key == s.secret.digest() && (!modelNamed || e.Model == l.model)
	if wasPaid {
		if answer, done := l.resultOf(row, e); done {
			l.note(row, note{Status: unchanged, Answer: answer})
			return expected, nil
		}
	}
	order, err := prepare(ctx, row)
	if err != nil {
		return expected, err
	}
	defer order.Close()
	if wasPaid && e.Reply != nil && l.finishRescued(context.WithoutCancel(ctx), row, order, *e.Reply) {
		return expected, nil
	}
	s.isDue = true
	if l.env.DryRun {
		l.passOnWarnings(row)
	}
	return order.Expected, nil
}

// resultOf reports whether the result of a row's entry is still to be had, and returns it if it is an answer.
func (l *List) resultOf(row *Row, e entry) (answer []byte, done bool) {
	if l.answers == nil {
		return nil, pictureIsThere(row.Picture.OutputPath, e)
	}
	answer, err := l.states[row.index].secret.cipher().Open(nil, nil, e.Answer, nil)
	return answer, err == nil
}

// contentOf returns the digest of a source's content, or the address of one that only the service reads.
func (l *List) contentOf(ctx context.Context, source string) (string, error) {
	l.mu.Lock()
	content, known := l.contents[source]
	l.mu.Unlock()
	if known {
		return content, nil
	}
	if input.IsFetchedByService(source) {
		return source, nil
	}
	if path, err := l.env.In.Scope.Resolve(source); err == nil && l.checkInput != nil {
		if err := l.checkInput(path); err != nil {
			return "", err
		}
	}
	src, err := l.env.In.Scope.Open(ctx, source, input.MaxMediaBytes)
	if err != nil {
		return "", err
	}
	defer src.Close()
	if content, err = files.Digest(src.Data); err != nil {
		return "", err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.contents) < sharedInputs {
		l.contents[source] = content
	}
	return content, nil
}

// inParallel works on the rows in order, so many at once, until ctx ends.
func inParallel(ctx context.Context, rows iter.Seq2[*Row, error], atOnce int, work func(*Row)) error {
	var working sync.WaitGroup
	defer working.Wait()
	places := make(chan struct{}, atOnce)
	for row, err := range rows {
		places <- struct{}{}
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		working.Go(func() {
			defer func() { <-places }()
			work(row)
		})
	}
	working.Wait()
	return ctx.Err()
}

// problems gathers what is wrong with a list, so that one retry can mend it all.
type problems struct {
	mu    sync.Mutex
	count int
	first []problem
}

type problem struct {
	number int
	row    string
	*call.Error
}

// add ignores a nil error. One without a code blames the input.
func (p *problems) add(number int, row string, err error) {
	if err == nil {
		return
	}
	failure, hasCode := err.(*call.Error) //nolint:errorlint // a wrapped one has other words
	if !hasCode {
		failure = call.AsError(call.Invalid("%v", err))
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.count, p.first = p.count+1, append(p.first, problem{number, row, failure})
	slices.SortStableFunc(p.first, func(a, b problem) int { return cmp.Compare(a.number, b.number) })
	p.first = p.first[:min(len(p.first), maxProblems)]
}

func (p *problems) err() error {
	if p.count == 0 {
		return nil
	}
	lines := []string{"nothing was sent, because of:"}
	for i, each := range p.first {
		if i > 0 && each.Message == p.first[i-1].Message {
			lines = append(lines, each.row+": the same")
		} else {
			lines = append(lines, fmt.Sprintf("%s: %.600s", each.row, strings.ReplaceAll(each.Message, "\n", "; ")))
		}
	}
	if more := p.count - len(p.first); more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", more))
	}
	return &call.Error{Code: p.first[0].Code, Reason: p.first[0].Reason, Message: strings.Join(lines, "\n")}
}

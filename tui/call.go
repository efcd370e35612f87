package tui

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/gemdeck/gemdeck/usage"
)

// nameOrDash is a name from the ledger, which has none while usage logging is off.
func nameOrDash(name string) string { return cmp.Or(sanitize(name), "–") }

func (f *frame) stateIcon(c usage.Call) string {
	switch {
	case c.State == usage.Queued:
		return f.muted.paint("…")
	case c.State.Open():
		return f.spinner()
	case c.State == usage.Unknown:
		return f.warn.paint("?")
	case c.Failed():
		return f.bad.paint("✗")
	}
	return f.good.paint("✓")
}

// status is how a call ended, in a few words.
func (f *frame) status(c usage.Call) string {
	switch {
	case c.State == usage.Unknown:
		return f.warn.paint(c.State.Label())
	case c.Failed():
		return f.bad.paint(sanitize(c.Explain().Label))
	}
	return f.muted.paint(c.State.Label())
}

func (f *frame) took(c usage.Call) string {
	switch {
	case c.State.Open():
		return formatDuration(f.now.Sub(cmp.Or(c.SentAt, c.At)))
	case c.Duration == 0:
		return ""
	}
	return formatDuration(c.Duration)
}

func (f *frame) cost(c usage.Call) string {
	switch {
	case c.State == usage.Refused:
		return f.bad.paint("refused")
	case c.State == usage.Released:
		return f.muted.paint("no charge")
	case c.Cost == nil || c.State == usage.Unknown:
		return f.warn.paint(c.Amount())
	case c.State.Open():
		return f.muted.paint(c.Amount())
	}
	return f.money.paint(c.Amount())
}

// rowCost is the cost, or how many refusals the row stands for.
func (f *frame) rowCost(r usage.Row) string {
	if r.Repeats > 1 {
		return f.bad.paint(count(r.Repeats) + "×")
	}
	return f.cost(r.Call)
}

// callActions are the keys of a call in a list.
func (s *services) callActions(r usage.Row) []action {
	details := action{withHelp(s.keys.enter, "details"), func() effect { return s.openCall(r.ID) }}
	return slices.Concat([]action{details}, s.cancellation(r.Call), s.corrections(r.Call))
}

func (s *services) cancellation(c usage.Call) []action {
	if !c.State.Open() || c.Group == "" {
		return nil
	}
	return []action{on("x", "cancel", func() effect { return effect{open: s.cancel(c.Group, c.Tool)} })}
}

// cancel asks before it stops a running tool call, of any process.
func (s *services) cancel(id, tool string) dialog {
	return confirm("Cancel "+nameOrDash(tool)+"?", "Nothing more is sent. A request that has already left is paid for, "+
		"so it is still finished and saved.", "Cancel it", func() effect {
		return s.do(func(ctx context.Context) (string, error) {
			return "Asked " + nameOrDash(tool) + " to stop.", s.Engine.Cancel(ctx, id)
		})
	})
}

// openCall shows all that the ledger knows of a call, and follows it while it runs.
func (s *services) openCall(id usage.CallID) effect {
	var call feed[usage.CallDetail]
	details := newTextDialog(fmt.Sprintf("Call %d", id), func(f *frame, width int) []string {
		if !call.loaded {
			return f.emptyList(size{width, 3}, call.progress, "", "")
		}
		var files []string
		for _, o := range call.value.Outputs {
			files = append(files, o.Path)
		}
		lines := f.callFacts(usage.Row{Call: call.value.Call}, files, width)
		if tokens := f.tokenTable(call.value.Call, width); tokens != nil {
			lines = slices.Concat(lines, []string{""}, tokens)
		}
		return lines
	})
	details.reload = func() tea.Cmd {
		return call.refresh(s.background, fromLedger(s.Engine, func(ctx context.Context, l *usage.Ledger) (usage.CallDetail, error) {
			return l.Call(ctx, id)
		}))
	}
	details.offers = func() []action {
		list := append(s.cancellation(call.value.Call), s.corrections(call.value.Call)...)
		if outputs := call.value.Outputs; len(outputs) > 0 {
			list = append(list, s.fileActions(outputs[0].Path)...)
		}
		return list
	}
	return effect{open: details, cmd: details.reload()}
}

func (f *frame) callFacts(c usage.Row, files []string, width int) []string {
	state, cost := c.State.Label(), f.cost(c.Call)
	switch {
	case c.State == usage.Unknown:
		state += ": it was sent and never answered, so it counts at its estimate. Check your bill, then correct or void it."
	case c.State == usage.Queued:
		state += " in an economy batch, which can take a day"
	case c.Repeats > 1:
		state += " " + count(c.Repeats) + " times in this hour"
	case c.Failed() && c.State != usage.Refused:
		state = "failed" + pick(c.State == usage.Corrected, "; its charge was corrected", "")
	}
	if c.Cost != nil && (c.State == usage.Settled || c.State == usage.Corrected) {
		cost = f.money.paint("$"+c.Cost.Decimal()) + f.muted.paint(" at paid-tier rates")
	}
	var cause, next, estimate, saved, waited string
	if c.Failed() {
		why := c.Explain()
		cause, next = f.bad.paint(sanitize(why.Cause))+" "+f.muted.paint(sanitize(c.ErrorCode)), sanitize(why.Next)
	}
	if c.Estimate != nil {
		estimate = f.muted.paint("estimated at up to " + c.Estimate.String())
	}
	if c.Saved > 0 {
		saved = f.good.paint("economy saved " + c.Saved.String())
	}
	if wait := c.SentAt.Sub(c.At); wait >= time.Second {
		waited = f.muted.paint("after waiting " + formatDuration(wait) + " to be sent")
	}
	facts := []fact{
		{"State", f.stateIcon(c.Call) + " " + state}, {"Cause", cause}, {"Next", next},
		{"Agent", sanitize(c.Client)}, {"Project", sanitize(c.Project)}, {"Tool", sanitize(c.Tool)}, {"Model", joinWithDots(sanitize(c.Model), sanitize(c.Backend))},
		{"Began", f.fullTime(c.At)}, {"Took", joinWithDots(f.took(c.Call), waited)}, {"Cost", joinWithDots(cost, saved, estimate)},
	}
	for _, path := range files {
		facts = append(facts, fact{"Output", sanitize(path)})
	}
	return f.facts(width, facts...)
}

func (f *frame) tokenTable(c usage.Call, width int) []string {
	t := c.Tokens
	g := newGrid(width, column{title: "Billed for", width: 12}, column{title: "Count", width: 9, right: true},
		column{title: "Rate", width: 21, right: true})
	lines := []string{g.header(f.theme)}
	for _, kind := range []struct {
		name, rate string
		n          int64
	}{
		{"input", "input", t.Input}, {"audio input", "input_audio", t.InputAudio},
		{"cached input", "cached_input", t.Cached}, {"cached audio", "cached_input_audio", t.CachedAudio},
		{"text output", "output", t.Output}, {"thinking", "output", t.Thinking},
		{"image output", "output_image", t.OutputImage}, {"audio output", "output_audio", t.OutputAudio},
		{"video output", "output_video", t.OutputVideo}, {"searches", "", t.SearchQueries},
	} {
		if kind.n > 0 {
			lines = append(lines, g.row(kind.name, count(kind.n), rateOf(c.Rates, kind.rate)))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.Rates)) {
		if resolution, ok := strings.CutPrefix(name, secondPrefix); ok {
			lines = append(lines, g.row("video, "+sanitize(resolution), "", rateOf(c.Rates, name)))
		}
	}
	if len(lines) == 1 {
		return nil
	}
	return lines
}

// secondPrefix starts the names of rates that are by the second of video.
const secondPrefix = "second_"

func rateOf(rates map[string]float64, name string) string {
	usd, ok := rates[name]
	switch {
	case !ok:
		return ""
	case strings.HasPrefix(name, secondPrefix):
		return dollars(usd) + " a second"
	}
	return dollars(usd) + " per 1M tokens"
}

// dollars writes a rate to the cent, or as finely as it is published.
func dollars(usd float64) string {
	exact := strings.TrimRight(strconv.FormatFloat(usd, 'f', 4, 64), "0")
	if cents := strconv.FormatFloat(usd, 'f', 2, 64); len(cents) >= len(exact) {
		return "$" + cents
	}
	return "$" + exact
}

// corrections are the keys that settle a call whose cost only its owner can find out.
func (s *services) corrections(c usage.Call) []action {
	if c.State != usage.Unknown && c.State != usage.Corrected {
		return nil
	}
	correct := func(ctx context.Context, cost usage.Money) (string, error) {
		ledger, err := s.Engine.Ledger(ctx)
		if err != nil {
			return "", err
		}
		return fmt.Sprintf("Call %d now counts as %v.", c.ID, cost), ledger.Correct(ctx, c.ID, cost)
	}
	counts := fmt.Sprintf("Call %d counts as %s.", c.ID, c.Amount())
	return []action{
		on("c", "correct", func() effect {
			return effect{open: ask("Correct the charge", counts+" What did it really cost, in US dollars?", newInput(),
				func(f *form, answer string) effect {
					return f.attempt(s.background, func(ctx context.Context) (string, error) {
						cost, err := usage.ParseMoney(answer)
						if err != nil {
							return "", err
						}
						return correct(ctx, cost)
					})
				})}
		}),
		on("x", "void", func() effect {
			return effect{open: confirm("Void the charge?", counts+" Void it only if your bill shows that it cost nothing.", "Void",
				func() effect { return s.do(func(ctx context.Context) (string, error) { return correct(ctx, 0) }) })}
		}),
	}
}

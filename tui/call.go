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

	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/usage"
)

// nameOrDash is a name from the ledger, which has none while usage logging is off.
func nameOrDash(name string) string { return cmp.Or(sanitize(name), "–") }

func (f *frame) stateIcon(c usage.Call) string {
	switch {
	case c.State.Open():
		return f.spinner()
	case c.State == usage.Unknown:
		return f.warn.paint("?")
	case c.ErrorCode != "" && c.State != usage.Corrected:
		return f.bad.paint("✗")
	}
	return f.good.paint("✓")
}

// status is how a call ended, in a word or two.
func (f *frame) status(c usage.Call) string {
	switch {
	case c.State == usage.Unknown:
		return f.warn.paint("unknown")
	case c.ErrorCode != "" && c.State != usage.Corrected:
		short, _ := explainCode(c.ErrorCode)
		return f.bad.paint(short)
	}
	return f.muted.paint(string(c.State))
}

// explainCode gives an error code in brief, and what to do about it. The ledger keeps no error's own text.
func explainCode(code string) (short, advice string) {
	switch call.Code(code) {
	case call.BudgetExceeded:
		return "over budget", "The budget was spent or paused, or the model has no price. Press b to change the budget."
	case call.ConfirmationRequired:
		return "unconfirmed", "A premium model needs confirm_paid, unless you make it the default on the Models tab."
	case call.InvalidAPIKey:
		return "bad key", "The credential was missing or refused. Test it on the Settings tab."
	case call.QuotaExceeded:
		return "over quota", "The service's own quota was reached. Wait, or check the project's billing."
	case call.ContentBlocked:
		return "blocked", "The model declined the prompt or its answer."
	case call.NoImagesGenerated:
		return "no image", "The model answered without a picture."
	case call.ModelUnavailable:
		return "no model", "The model is retired, or not on this backend. See the Models tab."
	case call.APIError:
		return "API error", "The service failed or did not answer."
	}
	return strings.ToLower(strings.ReplaceAll(sanitize(code), "_", " ")), ""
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
		return f.muted.paint("unbilled")
	case c.Cost == nil || c.State == usage.Unknown:
		return f.warn.paint(c.Amount())
	case c.State.Open():
		return f.muted.paint(c.Amount())
	}
	return f.money.paint(c.Amount())
}

// openCall shows all that the ledger knows of a call, and follows it while it runs.
func (s *services) openCall(id usage.CallID) effect {
	var call feed[usage.CallDetail]
	details := newTextDialog(fmt.Sprintf("Call %d", id), func(f *frame, width int) []string {
		if !call.loaded {
			return f.emptyList(size{width, 3}, call.progress, "", "")
		}
		return f.callFacts(call.value, width)
	})
	details.reload = func() tea.Cmd {
		return call.refresh(s.background, fromLedger(s.Engine, func(ctx context.Context, l *usage.Ledger) (usage.CallDetail, error) {
			return l.Call(ctx, id)
		}))
	}
	details.offers = func() []action {
		list := s.corrections(call.value.Call)
		if outputs := call.value.Outputs; len(outputs) > 0 {
			list = append(list, s.fileActions(outputs[0].Path)...)
		}
		return list
	}
	return effect{open: details, cmd: details.reload()}
}

func (f *frame) callFacts(c usage.CallDetail, width int) []string {
	state, cost, failure := string(c.State), f.cost(c.Call), ""
	if c.State == usage.Unknown {
		state += ": it was sent and never answered, so it counts at its estimate. Check your bill, then correct or void it."
	}
	if c.Cost != nil && (c.State == usage.Settled || c.State == usage.Corrected) {
		cost = f.money.paint("$"+c.Cost.Decimal()) + f.muted.paint(" at paid-tier rates")
	}
	if c.ErrorCode != "" {
		_, advice := explainCode(c.ErrorCode)
		failure = f.bad.paint(sanitize(c.ErrorCode)) + " " + advice
	}
	var estimate, waited string
	if c.Estimate != nil {
		estimate = "up to " + c.Estimate.String()
	}
	if wait := c.SentAt.Sub(c.At); wait >= time.Second {
		waited = f.muted.paint("after waiting " + formatDuration(wait) + " to be sent")
	}
	facts := []fact{
		{"State", f.stateIcon(c.Call) + " " + state}, {"Error", failure},
		{"Agent", sanitize(c.Client)}, {"Tool", sanitize(c.Tool)}, {"Model", joinWithDots(sanitize(c.Model), sanitize(c.Backend))},
		{"Began", f.fullTime(c.At)}, {"Took", joinWithDots(f.took(c.Call), waited)}, {"Cost", cost}, {"Estimate", estimate},
	}
	for _, o := range c.Outputs {
		facts = append(facts, fact{"Output", sanitize(o.Path)})
	}
	return append(f.facts(width, facts...), f.tokenTable(c.Call, width)...)
}

func (f *frame) tokenTable(c usage.Call, width int) []string {
	t := c.Tokens
	g := newGrid(width, column{title: "Billed for", width: 16}, column{title: "Count", width: 10, right: true},
		column{title: "Rate", width: 22, right: true})
	lines := []string{"", g.header(f.theme)}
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
	if len(lines) == 2 {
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

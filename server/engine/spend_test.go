package engine

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/gemdeck/gemdeck/providers/simulator"
	"github.com/gemdeck/gemdeck/usage"
)

const proImage = "gemini-3-pro-image"

func (r *rig) askFor(prompt string, opts ModelOptions) (*TextResult, error) {
	return r.GenerateText(r.t.Context(), Caller{Client: "tester"}, GenerateTextRequest{Prompt: prompt, ModelOptions: opts})
}

func (r *rig) estimateOf(req GenerateImageRequest) usage.Money {
	r.t.Helper()
	req.DryRun = true
	return *r.mustDraw(req).Estimate
}

func TestPicturesArePricedByModality(t *testing.T) {
	r := newRig(t)
	r.api.Always(simulator.Behaviour{Usage: &simulator.Usage{Text: 326, OutputImage: 2000, OutputText: 340, Thoughts: 337}})
	req := imageAt("a.jpg")
	req.Model, req.ConfirmPaid = proImage, true
	if got := *r.mustDraw(req).Cost; got != 248_776_000 || r.spent() != got {
		t.Errorf("reported %d, recorded %d", got, r.spent())
	}
}

func TestTheModelThatAnsweredSetsThePrice(t *testing.T) {
	r := newRig(t)
	r.api.Always(simulator.Behaviour{ModelVersion: "gemini-3.8-flash", Usage: &simulator.Usage{Text: 1000, OutputText: 1000}})
	_, err := r.askFor("hello", ModelOptions{})
	r.check(err)
	if row := r.rows()[0]; row.Model != "gemini-3.8-flash" || *row.Cost != 9_000_000 {
		t.Errorf("recorded %s at %s", row.Model, row.Cost)
	}
}

func TestAReplyWithoutUsageCountsAtItsEstimate(t *testing.T) {
	r := newRig(t)
	r.api.Always(simulator.Behaviour{NoUsage: true})
	r.wantWarning(r.mustDraw(imageAt("a.jpg")).Report, "estimate")
	if got, want := r.spent(), r.estimateOf(imageAt("a.jpg")); got != want {
		t.Errorf("recorded %s, want %s", got, want)
	}
}

func TestOnlyUnbilledFailuresAreRetried(t *testing.T) {
	for fault, want := range map[simulator.Fault]struct {
		code     Code
		phrase   string
		requests int
		state    usage.State
	}{
		simulator.BadKey:           {InvalidAPIKey, "gemdeck login", 1, usage.Released},
		simulator.KeySuspended:     {InvalidAPIKey, "", 1, usage.Released},
		simulator.FreeTier:         {QuotaExceeded, "billing", 1, usage.Released},
		simulator.SpendingCap:      {QuotaExceeded, "cap", 1, usage.Released},
		simulator.DailyQuota:       {QuotaExceeded, "Pacific", 1, usage.Released},
		simulator.ModelRetired:     {ModelUnavailable, "", 1, usage.Released},
		simulator.RateLimited:      {QuotaExceeded, "", 3, usage.Released},
		simulator.Overloaded:       {APIError, "", 3, usage.Released},
		simulator.DeadlineExceeded: {APIError, "may have been billed", 1, usage.Unknown},
		simulator.Dropped:          {APIError, "may have been billed", 1, usage.Unknown},
		simulator.Cut:              {APIError, "may have been billed", 1, usage.Unknown},
		simulator.Malformed:        {APIError, "may have been billed", 1, usage.Unknown},
	} {
		t.Run(string(fault), func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			r.api.Always(simulator.Behaviour{Fault: fault})
			_, err := r.draw(imageAt("a.png"))
			r.wantError(err, want.code, want.phrase)
			r.wantRequests(want.requests)
			r.wantStates(want.state)
			if strings.Contains(err.Error(), simulator.Key) {
				t.Errorf("the key is in %q", err)
			}
			var counted usage.Money
			if want.state == usage.Unknown {
				counted = r.estimateOf(imageAt("a.png"))
			}
			if got := r.spent(); got != counted {
				t.Errorf("counted %s, want %s", got, counted)
			}
		})
	}
}

func TestARetryThatSucceedsIsOneCall(t *testing.T) {
	r := newRig(t)
	r.api.Script(func(call simulator.Call) simulator.Behaviour {
		return simulator.Behaviour{Fault: map[int]simulator.Fault{1: simulator.RateLimited}[call.Number]}
	})
	r.mustDraw(imageAt("a.png"))
	r.wantRequests(2)
	r.wantStates(usage.Settled)
}

func TestEnginesOnOneLedgerStopAtTheLimit(t *testing.T) {
	r := newRig(t)
	r.limit(0.5)
	var made atomic.Int32
	var agents sync.WaitGroup
	for _, e := range []*Engine{r.Engine, r.neighbour(), r.neighbour()} {
		for range 20 {
			agents.Go(func() {
				if _, err := e.GenerateImage(t.Context(), Caller{}, imageAt("")); err == nil {
					made.Add(1)
				} else if AsError(err).Code != BudgetExceeded {
					t.Error(err)
				}
			})
		}
	}
	agents.Wait()

	// Calls that only others' holds block must wait, so the budget ends nearly used.
	spent, limit := r.spent(), *r.config.settings.Limit
	if int64(spent) != r.api.Bill() || spent > limit || spent+r.estimateOf(imageAt("")) <= limit {
		t.Errorf("recorded %s and billed %d of %s", spent, r.api.Bill(), limit)
	}
	r.wantRequests(int(made.Load()))
}

func TestWhatForbidsSpending(t *testing.T) {
	for phrase, c := range map[string]struct {
		set   func(*Settings)
		count int
		model string
	}{
		"blocks all":     {set: func(s *Settings) { s.Limit = new(usage.Money) }},
		"paused":         {set: func(s *Settings) { s.Paused = true }},
		"five dollars":   {set: func(s *Settings) { s.LimitErr = errors.New(`"five dollars" is no amount`) }},
		"no known price": {set: func(s *Settings) { s.Limit = new(usage.Money(1e12)) }, model: "gemini-9-image"},
		"needs up to":    {set: func(s *Settings) { s.Limit = new(usage.Money(1e8)) }, count: 3},
	} {
		r := newRig(t)
		r.set(c.set)
		req := imageAt("a.png")
		req.Count, req.Model = c.count, c.model
		_, err := r.draw(req)
		r.wantError(err, BudgetExceeded, phrase)
		r.wantRequests(0)
		r.wantStates(usage.Refused)
	}
}

func TestPausingStopsARetry(t *testing.T) {
	r := newRig(t)
	r.api.Script(func(simulator.Call) simulator.Behaviour {
		r.set(func(s *Settings) { s.Paused = true })
		return simulator.Behaviour{Fault: simulator.RateLimited}
	})
	_, err := r.draw(imageAt("a.png"))
	r.wantError(err, BudgetExceeded, "paused")
	r.wantRequests(1)
	r.wantStates(usage.Released)
}

func TestABugLeavesNoMoneyHeld(t *testing.T) {
	for requests, want := range []usage.State{usage.Released, usage.Unknown} {
		r := newRig(t)
		r.api.Always(simulator.Behaviour{Until: make(chan struct{})})
		buggy := Caller{Progress: func(string) {
			if len(r.api.Calls()) == requests {
				panic("oops")
			}
		}}
		_, err := r.GenerateVideo(t.Context(), buggy, wavesVideo())
		r.wantError(err, APIError, "oops")
		if r.wantStates(want); r.InFlight() != 0 || (AsError(err).Bill != nil) != (r.spent() > 0) {
			t.Errorf("%d calls are in flight, and the bill is %+v", r.InFlight(), AsError(err).Bill)
		}
	}
}

func TestTheOwnersUnknownModelAcceptsNoOthersPrice(t *testing.T) {
	r := newRig(t)
	r.set(func(s *Settings) { s.Models = map[Task]Default{TaskVideo: {Model: "the-owners", ByOwner: true}} })
	req := GenerateVideoRequest{Prompt: "waves", ModelOptions: ModelOptions{Model: "the-agents"}}
	r.wantError(errorOf(r.GenerateVideo(t.Context(), Caller{}, req)), ConfirmationRequired)
	r.wantRequests(0)
	req.Model = ""
	_, _ = r.GenerateVideo(t.Context(), Caller{}, req) // the simulator has no such model
	r.wantRequests(1)
}

func TestOnlyTheOwnerAcceptsAPremiumPrice(t *testing.T) {
	r := newRig(t)
	refused := func() {
		t.Helper()
		_, err := r.draw(imageAt("a.jpg"))
		r.wantError(err, ConfirmationRequired, r.estimateOf(imageAt("a.jpg")).String())
	}
	r.set(func(s *Settings) { s.Models = map[Task]Default{TaskImage: {Model: proImage, Source: ".env"}} })
	refused()

	r.set(func(s *Settings) { s.Models = map[Task]Default{TaskImage: {Model: proImage, ByOwner: true}} })
	r.mustDraw(imageAt("a.jpg"))

	r.set(func(s *Settings) { s.Models = nil })
	_, err := r.SetModel(t.Context(), SetModelRequest{Task: "Image", Model: proImage})
	r.check(err)
	refused()
	r.wantRequests(1)
}

func TestADryRunNeedsNoKeyAndLeavesNoTrace(t *testing.T) {
	r := newRig(t)
	clear(r.config.credentials)
	req := imageAt("new/a.png")
	one := r.estimateOf(req)
	req.Count = 4
	if four := r.estimateOf(req); one == 0 || four != 4*one {
		t.Errorf("one costs %s and four %s", one, four)
	}
	r.wantRequests(0)
	r.wantStates()
	if left, _ := os.ReadDir(r.project); len(left) > 0 {
		t.Errorf("left %v behind", left)
	}
}

func TestTheHomeHoldsNoPromptAnswerOrKey(t *testing.T) {
	r := newRig(t)
	const prompt, answer = "my secret plan", "a private answer"
	for _, fault := range []simulator.Fault{"", simulator.TextOnly, simulator.KeySuspended} {
		r.api.Always(simulator.Behaviour{Fault: fault, Text: answer})
		req := imageAt("")
		req.Prompt = prompt
		_, _ = r.draw(req)
		_, _ = r.askFor(prompt, ModelOptions{})
	}
	r.wantRequests(6)

	r.check(filepath.Walk(r.opts.Home, func(path string, info os.FileInfo, err error) error {
		r.check(err)
		if info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has mode %v", path, info.Mode())
		}
		if !info.IsDir() && slices.ContainsFunc([]string{prompt, answer, simulator.Key}, func(secret string) bool {
			return bytes.Contains(r.read(path), []byte(secret))
		}) {
			t.Errorf("%s holds a secret", path)
		}
		return nil
	}))
}

func TestWithoutAUsageLogOnlyTimesAndCostsAreKept(t *testing.T) {
	r := newRig(t)
	r.set(func(s *Settings) { s.NoUsageLog = true })
	r.mustDraw(imageAt("a.jpg"))
	if row := r.rows()[0]; row.Tool+row.Model+row.Client+row.Backend != "" || row.Tokens != (usage.Tokens{}) || int64(*row.Cost) != r.api.Bill() {
		t.Errorf("recorded %+v", row)
	}
}

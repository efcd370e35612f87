package spend_test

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
	"time"

	"github.com/gemdeck/gemdeck/providers/simulator"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/engine"
	"github.com/gemdeck/gemdeck/server/engine/enginetest"
	"github.com/gemdeck/gemdeck/server/models"
	"github.com/gemdeck/gemdeck/usage"
)

const proImage = "gemini-3-pro-image"

func TestPicturesArePricedByModality(t *testing.T) {
	r := enginetest.New(t)
	r.API.Always(simulator.Behaviour{Usage: &simulator.Usage{Text: 326, OutputImage: 2000, OutputText: 340, Thoughts: 337}})
	req := enginetest.ImageAt("a.jpg")
	req.Model, req.ConfirmPaid = proImage, true
	if got := *r.MustDraw(req).Cost; got != 248_776_000 || r.Spent() != got {
		t.Errorf("reported %d, recorded %d", got, r.Spent())
	}
}

func TestTheModelThatAnsweredSetsThePrice(t *testing.T) {
	r := enginetest.New(t)
	r.API.Always(simulator.Behaviour{ModelVersion: "gemini-3.8-flash", Usage: &simulator.Usage{Text: 1000, OutputText: 1000}})
	_, err := r.AskFor("hello", models.ModelOptions{})
	r.Check(err)
	if row := r.Rows()[0]; row.Model != "gemini-3.8-flash" || *row.Cost != 9_000_000 {
		t.Errorf("recorded %s at %s", row.Model, row.Cost)
	}
}

func TestAReplyWithoutUsageCountsAtItsEstimate(t *testing.T) {
	r := enginetest.New(t)
	r.API.Always(simulator.Behaviour{NoUsage: true})
	r.WantWarning(r.MustDraw(enginetest.ImageAt("a.jpg")).Report, "estimate")
	if got, want := r.Spent(), r.EstimateOf(enginetest.ImageAt("a.jpg")); got != want {
		t.Errorf("recorded %s, want %s", got, want)
	}
}

func TestOnlyUnbilledFailuresAreRetried(t *testing.T) {
	for fault, want := range map[simulator.Fault]struct {
		code     call.Code
		phrase   string
		requests int
		state    usage.State
	}{
		simulator.BadKey:           {call.InvalidAPIKey, "gemdeck login", 1, usage.Released},
		simulator.KeySuspended:     {call.InvalidAPIKey, "", 1, usage.Released},
		simulator.FreeTier:         {call.QuotaExceeded, "billing", 1, usage.Released},
		simulator.SpendingCap:      {call.QuotaExceeded, "cap", 1, usage.Released},
		simulator.DailyQuota:       {call.QuotaExceeded, "Pacific", 1, usage.Released},
		simulator.ModelRetired:     {call.ModelUnavailable, "", 1, usage.Released},
		simulator.RateLimited:      {call.QuotaExceeded, "", 3, usage.Released},
		simulator.Overloaded:       {call.APIError, "", 3, usage.Released},
		simulator.DeadlineExceeded: {call.APIError, "may have been billed", 1, usage.Unknown},
		simulator.Dropped:          {call.APIError, "may have been billed", 1, usage.Unknown},
		simulator.Cut:              {call.APIError, "may have been billed", 1, usage.Unknown},
		simulator.Malformed:        {call.APIError, "may have been billed", 1, usage.Unknown},
	} {
		t.Run(string(fault), func(t *testing.T) {
			t.Parallel()
			r := enginetest.New(t)
			r.API.Always(simulator.Behaviour{Fault: fault})
			_, err := r.Draw(enginetest.ImageAt("a.png"))
			r.WantError(err, want.code, want.phrase)
			r.WantRequests(want.requests)
			r.WantStates(want.state)
			if strings.Contains(err.Error(), simulator.Key) {
				t.Errorf("the key is in %q", err)
			}
			var counted usage.Money
			if want.state == usage.Unknown {
				counted = r.EstimateOf(enginetest.ImageAt("a.png"))
			}
			if got := r.Spent(); got != counted {
				t.Errorf("counted %s, want %s", got, counted)
			}
		})
	}
}

func TestARetryThatSucceedsIsOneCall(t *testing.T) {
	r := enginetest.New(t)
	r.API.Script(func(sent simulator.Call) simulator.Behaviour {
		return simulator.Behaviour{Fault: map[int]simulator.Fault{1: simulator.RateLimited}[sent.Number]}
	})
	r.MustDraw(enginetest.ImageAt("a.png"))
	r.WantRequests(2)
	r.WantStates(usage.Settled)
}

func TestEnginesOnOneLedgerStopAtTheLimit(t *testing.T) {
	r := enginetest.New(t)
	r.Limit(0.5)
	var made atomic.Int32
	var agents sync.WaitGroup
	for _, e := range []*engine.Engine{r.Engine, r.Neighbour(), r.Neighbour()} {
		for range 20 {
			agents.Go(func() {
				if _, err := e.GenerateImage(t.Context(), call.Caller{}, enginetest.ImageAt("")); err == nil {
					made.Add(1)
				} else if call.AsError(err).Code != call.BudgetExceeded {
					t.Error(err)
				}
			})
		}
	}
	agents.Wait()

	// Calls that only others' holds block must wait, so the budget ends nearly used.
	spent, limit := r.Spent(), *r.Settings().DailyLimit()
	if int64(spent) != r.API.Bill() || spent > limit || spent+r.EstimateOf(enginetest.ImageAt("")) <= limit {
		t.Errorf("recorded %s and billed %d of %s", spent, r.API.Bill(), limit)
	}
	r.WantRequests(int(made.Load()))
}

func TestWhatForbidsSpending(t *testing.T) {
	for phrase, c := range map[string]struct {
		set   func(*call.Settings)
		count int
		model string
	}{
		"blocks all":     {set: func(s *call.Settings) { s.Limits = usage.Limits{{Period: usage.Day}} }},
		"paused":         {set: func(s *call.Settings) { s.Paused = true }},
		"five dollars":   {set: func(s *call.Settings) { s.LimitErr = errors.New(`"five dollars" is no amount`) }},
		"no known price": {set: func(s *call.Settings) { s.Limits = usage.Limits{{Period: usage.Day, Amount: 1e12}} }, model: "gemini-9-image"},
		"needs up to":    {set: func(s *call.Settings) { s.Limits = usage.Limits{{Period: usage.Day, Amount: 1e8}} }, count: 3},
	} {
		r := enginetest.New(t)
		r.Set(c.set)
		req := enginetest.ImageAt("a.png")
		req.Count, req.Model = c.count, c.model
		_, err := r.Draw(req)
		r.WantError(err, call.BudgetExceeded, phrase)
		r.WantRequests(0)
		r.WantStates(usage.Refused)
	}
}

func TestPausingStopsARetry(t *testing.T) {
	r := enginetest.New(t)
	r.API.Script(func(simulator.Call) simulator.Behaviour {
		r.Set(func(s *call.Settings) { s.Paused = true })
		return simulator.Behaviour{Fault: simulator.RateLimited}
	})
	_, err := r.Draw(enginetest.ImageAt("a.png"))
	r.WantError(err, call.BudgetExceeded, "paused")
	r.WantRequests(1)
	r.WantStates(usage.Released)
}

func TestABugLeavesNoMoneyHeld(t *testing.T) {
	for requests, want := range []usage.State{usage.Released, usage.Unknown} {
		r := enginetest.New(t)
		r.API.Always(simulator.Behaviour{Until: make(chan struct{})})
		buggy := call.Caller{Progress: func(string) {
			if len(r.API.Calls()) == requests {
				panic("oops")
			}
		}}
		_, err := r.GenerateVideo(t.Context(), buggy, enginetest.WavesVideo())
		r.WantError(err, call.APIError, "oops")
		if r.WantStates(want); r.InFlight() != 0 || (call.AsError(err).Bill != nil) != (r.Spent() > 0) {
			t.Errorf("%d calls are in flight, and the bill is %+v", r.InFlight(), call.AsError(err).Bill)
		}
	}
}

func TestTheOwnersUnknownModelAcceptsNoOthersPrice(t *testing.T) {
	r := enginetest.New(t)
	r.Set(func(s *call.Settings) {
		s.Models = map[call.Task]call.Default{call.TaskVideo: {Model: "the-owners", ByOwner: true}}
	})
	req := engine.GenerateVideoRequest{Prompt: "waves", ModelOptions: models.ModelOptions{Model: "the-agents"}}
	r.WantError(enginetest.ErrorOf(r.GenerateVideo(t.Context(), call.Caller{}, req)), call.ConfirmationRequired)
	r.WantRequests(0)
	req.Model = ""
	_, _ = r.GenerateVideo(t.Context(), call.Caller{}, req) // the simulator has no such model
	r.WantRequests(1)
}

func TestOnlyTheOwnerAcceptsAPremiumPrice(t *testing.T) {
	r := enginetest.New(t)
	refused := func() {
		t.Helper()
		_, err := r.Draw(enginetest.ImageAt("a.jpg"))
		r.WantError(err, call.ConfirmationRequired, r.EstimateOf(enginetest.ImageAt("a.jpg")).String())
	}
	r.Set(func(s *call.Settings) {
		s.Models = map[call.Task]call.Default{call.TaskImage: {Model: proImage, Source: ".env"}}
	})
	refused()

	r.Set(func(s *call.Settings) {
		s.Models = map[call.Task]call.Default{call.TaskImage: {Model: proImage, ByOwner: true}}
	})
	r.MustDraw(enginetest.ImageAt("a.jpg"))

	r.Set(func(s *call.Settings) { s.Models = nil })
	_, err := r.SetModel(t.Context(), models.SetRequest{Task: "Image", Model: proImage})
	r.Check(err)
	refused()
	r.WantRequests(1)
}

func TestADryRunNeedsNoKeyAndLeavesNoTrace(t *testing.T) {
	r := enginetest.New(t)
	r.SignOut()
	req := enginetest.ImageAt("new/a.png")
	one := r.EstimateOf(req)
	req.Count = 4
	if four := r.EstimateOf(req); one == 0 || four != 4*one {
		t.Errorf("one costs %s and four %s", one, four)
	}
	r.WantRequests(0)
	r.WantStates()
	if left, _ := os.ReadDir(r.Project); len(left) > 0 {
		t.Errorf("left %v behind", left)
	}
}

func TestTheHomeHoldsNoPromptAnswerOrKey(t *testing.T) {
	r := enginetest.New(t)
	const prompt, answer = "my secret plan", "a private answer"
	for _, fault := range []simulator.Fault{"", simulator.TextOnly, simulator.KeySuspended} {
		r.API.Always(simulator.Behaviour{Fault: fault, Text: answer})
		req := enginetest.ImageAt("")
		req.Prompt = prompt
		_, _ = r.Draw(req)
		_, _ = r.AskFor(prompt, models.ModelOptions{})
	}
	r.WantRequests(6)

	r.Check(filepath.Walk(r.Options.Home, func(path string, info os.FileInfo, err error) error {
		r.Check(err)
		if info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has mode %v", path, info.Mode())
		}
		if !info.IsDir() && slices.ContainsFunc([]string{prompt, answer, simulator.Key}, func(secret string) bool {
			return bytes.Contains(r.Read(path), []byte(secret))
		}) {
			t.Errorf("%s holds a secret", path)
		}
		return nil
	}))
}

func TestWithoutAUsageLogOnlyTimesAndCostsAreKept(t *testing.T) {
	r := enginetest.New(t)
	r.Set(func(s *call.Settings) { s.NoUsageLog = true })
	r.MustDraw(enginetest.ImageAt("a.jpg"))
	if row := r.Rows()[0]; row.Tool+row.Model+row.Client+row.Backend != "" || row.Tokens != (usage.Tokens{}) || int64(*row.Cost) != r.API.Bill() {
		t.Errorf("recorded %+v", row)
	}
}

func TestTheBudgetIsWholeAgainAtMidnight(t *testing.T) {
	r := enginetest.New(t)
	var elapsed atomic.Int64
	r.Options.Now = func() time.Time {
		return time.Date(2027, 1, 4, 23, 59, 0, 0, time.UTC).Add(time.Duration(elapsed.Load()))
	}
	r.Engine = r.Neighbour()
	req := enginetest.ImageAt("")
	estimate := r.EstimateOf(req)
	r.Set(func(s *call.Settings) { s.Limits = usage.Limits{{Period: usage.Day, Amount: estimate}} })
	r.MustDraw(req)
	r.WantError(enginetest.ErrorOf(r.Draw(req)), call.BudgetExceeded, "2027-01-05 00:00")
	elapsed.Store(int64(time.Minute))
	r.MustDraw(req)
}

package e2e

import (
	"context"
	"encoding/json"
	"math"
	"os"
	"regexp"
	"slices"
	"time"

	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/providers/simulator"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/engine"
	"github.com/gemdeck/gemdeck/usage"
)

// audit judges the run by the simulator's own bill.
func (s *soak) audit() {
	e, ctx := s.newEngine(), s.t.Context()
	defer e.Close()
	ledger, err := e.Ledger(ctx)
	s.check(err)

	var calls []usage.Call
	if !s.eventually(func() bool {
		calls, err = ledger.Calls(ctx, usage.View{}, nil, math.MaxInt32)
		s.check(err)
		return !slices.ContainsFunc(calls, func(c usage.Call) bool { return c.State.Open() })
	}) {
		s.fail("holds", "money is still held a minute after the last process ended")
	}
	if err := ledger.Check(ctx); err != nil {
		s.fail("integrity", "%v", err)
	}
	if _, err := os.Stat(s.ledgerPath() + "-wal"); err != nil { // a kill seldom lands inside a commit
		s.fail("integrity", "only luck kept a ledger without a log whole: %v", err)
	}
	jobs, err := ledger.Jobs(ctx)
	s.check(err)
	for _, job := range jobs {
		if job, err = ledger.Job(ctx, job.ID); err == nil && job.Result != nil {
			s.noteResult(job.Tool, job.Result)
		}
	}

	billed := s.billed()
	s.auditLimit(billed, calls)
	s.auditLeases()
	s.auditRequests(billed, calls)
	s.auditFiles(calls)
	s.auditRecordings(calls)
	s.run("config", "set", "timezone", "UTC") // this process cannot load the soak's own zones
	s.auditRestoring(e, ledger)
	s.auditTidying()

	states, endings := map[usage.State]int{}, map[any]int{}
	for _, c := range calls {
		states[c.State]++
	}
	for _, server := range s.servers {
		endings[server.ending.Load()]++
	}
	s.t.Logf("seed %d: %d paid tool calls, %d requests, %v billed against 2 × %v, %d jobs, %d files; calls %v; servers %v",
		*soakSeed, len(s.orders), len(s.api.Calls()), usage.Money(s.api.Bill()), s.limit, len(jobs), len(s.reported), states, endings)
}

// billed returns the requests that cost money, each with its agent's prompt alone, without the labels of its pictures.
func (s *soak) billed() []simulator.Call {
	requests := slices.DeleteFunc(s.api.Calls(), func(c simulator.Call) bool { return c.Billed == 0 })
	own := regexp.MustCompile(`\w+ \d+ by agent-\S+ \w*\.`)
	for i, request := range requests {
		requests[i].Prompt = own.FindString(request.Prompt)
	}
	return requests
}

func (s *soak) auditLimit(billed []simulator.Call, calls []usage.Call) {
	// A request that was asked for on one day and arrived on the next may belong to either.
	var firstDay, secondDay usage.Money
	for _, request := range billed {
		if s.faults.arrived[request.Number].Before(s.midnight) {
			firstDay += usage.Money(request.Billed)
		} else if s.orders[request.Prompt].at.After(s.midnight) {
			secondDay += usage.Money(request.Billed)
		}
	}
	if total := usage.Money(s.api.Bill()); firstDay > s.limit || secondDay > s.limit || total > 2*s.limit {
		s.fail("limit", "billed %v and %v, and %v in all, under a daily limit of %v", firstDay, secondDay, total, s.limit)
	}

	var stats usage.Stats
	s.check(json.Unmarshal([]byte(s.run("stats", "--by-day", "--json")), &stats))
	if len(stats.ByDay) != 2 {
		s.fail("days", "the ledger has %d, not 2", len(stats.ByDay))
	}
	for _, day := range stats.ByDay {
		if day.Cost > s.limit { // which the bill may hide, being under the estimates of unknown calls
			s.fail("limit", "the ledger has %v for %s, under a daily limit of %v", day.Cost, day.Name, s.limit)
		}
		// A day that stops far short has either tested nothing or been refused its money.
		if day.Cost < s.limit*3/4 {
			s.fail("days", "%s spent %v of %v", day.Name, day.Cost, s.limit)
		}
	}
	if !slices.ContainsFunc(calls, func(c usage.Call) bool { return c.State == usage.Refused }) {
		s.fail("days", "no call was ever refused")
	}
}

func (s *soak) auditRequests(billed []simulator.Call, calls []usage.Call) {
	unmatched, timesBilled := map[int]simulator.Call{}, map[string]int{}
	for _, request := range billed {
		unmatched[request.Number] = request
		if timesBilled[request.Prompt]++; timesBilled[request.Prompt] > s.orders[request.Prompt].requests && !s.mayBeBilledAgain(request.Prompt, billed) {
			s.fail("once", "%v was billed again", s.orders[request.Prompt].arguments)
		}
	}

	// An unknown row has no tokens to trace it by, so those are matched by number and sum.
	type tally struct {
		calls int
		cost  usage.Money
	}
	unknown, unanswered := map[string]tally{}, map[string]tally{}
	for _, c := range calls {
		switch c.State {
		case usage.Unknown:
			unknown[c.Client] = tally{unknown[c.Client].calls + 1, unknown[c.Client].cost + *c.Cost}
		case usage.Settled:
			request, ok := unmatched[soakRequestOf(c.Tokens)]
			if !ok || usage.Money(request.Billed) != *c.Cost || s.orders[request.Prompt].server.client != c.Client {
				s.fail("ledger", "call %d is settled at %s, and the bill has %s for it", c.ID, c.Cost.Decimal(), usage.Money(request.Billed).Decimal())
			}
			delete(unmatched, request.Number)
		}
	}
	for _, request := range unmatched {
		client := s.orders[request.Prompt].server.client
		if _, spoiled := s.faults.spoiled.Load(request.Number); !spoiled && !s.wasKilled(client) {
			s.fail("abandoned", "%s paid for %q and did not wait for the answer", client, request.Prompt)
		}
		unanswered[client] = tally{unanswered[client].calls + 1, unanswered[client].cost + usage.Money(request.Billed)}
	}
	for _, server := range s.servers {
		// A killed server may have noted a request that never left, or whose refusal it never read.
		got, want := unknown[server.client], unanswered[server.client]
		if got.calls < want.calls || got.cost < want.cost || got.calls > want.calls && !s.wasKilled(server.client) {
			s.fail("ledger", "%s (%s) was billed %v for %d requests that are not settled, and has %d unknown at %v",
				server.client, server.ending.Load(), want.cost, want.calls, got.calls, got.cost)
		}
	}
}

func (s *soak) auditLeases() {
	lapsed, err := s.ledger().Calls(s.t.Context(), usage.View{Filter: "INTERRUPTED"}, nil, math.MaxInt32)
	s.check(err)
	for _, c := range lapsed {
		if !s.wasKilled(c.Client) {
			s.fail("holds", "%s was not killed, yet left call %d to lapse", c.Client, c.ID)
		}
	}
}

func (s *soak) wasKilled(client string) bool {
	return slices.ContainsFunc(s.servers, func(server *soakServer) bool { return server.client == client && server.ending.Load() == killed })
}

// newEngine returns an engine on the soak's home, as a new process with no settings or key would have.
func (s *soak) newEngine() *engine.Engine {
	return engine.New(engine.Options{Home: s.home(), Config: noSettings{}})
}

type noSettings struct{}

func (noSettings) Settings() (call.Settings, error) { return call.Settings{Zone: time.UTC}, nil }

func (noSettings) Credential(_ context.Context, backend providers.Backend) (call.Credential, error) {
	return call.Credential{Backend: backend}, nil
}

package e2e

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/gemdeck/gemdeck/usage"
)

// A soakLimit is one of the limits in force. An empty project or agent means all.
type soakLimit struct {
	project, agent string
	monthly        bool
	amount         usage.Money
}

func (l soakLimit) scopeFlags() (flags []string) {
	if l.project != "" {
		flags = append(flags, "--project", l.project)
	}
	if l.agent != "" {
		flags = append(flags, "--agent", l.agent)
	}
	return flags
}

// billed is what the simulator has charged within the limit's scope. Each prompt names its project and agent.
func (l soakLimit) billed(w *world) (total usage.Money) {
	for _, request := range w.api.Calls() {
		if strings.Contains(request.Prompt, l.project) && strings.Contains(request.Prompt, l.agent) {
			total += usage.Money(request.Billed)
		}
	}
	return total
}

// Eight servers, of two agents in two projects, spend under six limits until all are refused.
// Each limit is the tightest in turn, while an editor saves the settings and a client is killed.
func TestSoakOfEveryLimitAtOnce(t *testing.T) {
	w := newWorld(t)
	w.env = append(w.env, "GEMDECK_WAIT_SECONDS=100")
	projects, agents := []string{t.TempDir(), t.TempDir()}, []string{"first-agent", "second-agent"}
	limits := []soakLimit{
		{}, {monthly: true},
		{project: projects[0]}, {project: projects[1], monthly: true},
		{agent: agents[0]}, {agent: agents[1], monthly: true},
	}
	servers := make([]*agent, 8)
	start := func(i int) {
		cmd := inOwnGroup(w.command("serve"))
		cmd.Dir = projects[i%2]
		servers[i] = w.connect(cmd, agents[i/2%2])
	}
	for i := range servers {
		start(i)
	}
	made := 0
	draw := func(i int) pendingCall {
		made++
		return servers[i].start("generate_image", args{"prompt": fmt.Sprint(made, " by ", agents[i/2%2], " in ", projects[i%2])})
	}

	for tightest := range limits {
		w.setSoakLimits(limits, tightest)
		w.whileSavingConfig(func() {
			victim := servers[tightest]
			draw(tightest)
			for wave, refused := 0, false; !refused; wave++ {
				var calls []pendingCall
				if wave == 1 {
					draw(tightest)
					w.check(syscall.Kill(-victim.cmd.Process.Pid, syscall.SIGKILL))
					w.awaitFamilyEnd(victim.cmd)
					start(tightest)
				}
				for i := range 2 * len(servers) {
					calls = append(calls, draw(i%len(servers)))
				}
				refused = wave > 0
				for _, call := range calls {
					result := call.result()
					if refused = refused && !result.Success; !result.Success && result.Error.Code != "BUDGET_EXCEEDED" {
						t.Fatal(result.JSON)
					}
				}
				w.auditSoakLimits(limits)
			}
		})
		// What is left is less than one picture's estimate.
		if limit := limits[tightest]; limit.billed(w) < limit.amount-6*usage.Cent {
			t.Errorf("calls were refused at %v under %+v", limit.billed(w), limit)
		}
	}
	for _, limit := range limits {
		var stats usage.Stats
		w.check(json.Unmarshal([]byte(w.run(append([]string{"stats", "--json"}, limit.scopeFlags()...)...)), &stats))
		if stats.Total.Cost != limit.billed(w) {
			t.Errorf("the ledger has %v for %+v, and the bill %v", stats.Total.Cost, limit, limit.billed(w))
		}
	}
}

// setSoakLimits gives each limit some room: so much that the tightest must be reached,
// and so little that the other narrow ones are in play.
func (w *world) setSoakLimits(limits []soakLimit, tightest int) {
	for i := range limits {
		limit, room := &limits[i], 35*usage.Cent
		if i == tightest {
			room = 20 * usage.Cent
		} else if limit.scopeFlags() == nil {
			room = 80 * usage.Cent
		}
		limit.amount = limit.billed(w) + room
		w.run(slices.Concat([]string{"budget", "set", limit.amount.Decimal(), fmt.Sprint("--month=", limit.monthly)}, limit.scopeFlags())...)
	}
}

func (w *world) auditSoakLimits(limits []soakLimit) {
	for _, limit := range limits {
		if billed := limit.billed(w); billed > limit.amount {
			w.t.Fatalf("%v was billed under %+v", billed, limit)
		}
	}
}

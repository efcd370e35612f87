package e2e

import (
	"encoding/json"
	"slices"

	"github.com/gemdeck/gemdeck/providers/simulator"
)

// auditCollecting asks again, through a new server, for each answer that was paid for and
// that its agent never got. Files are audited where they lie, but words are nowhere else.
func (s *soak) auditCollecting() {
	answered := map[string]int{} // whole replies, by prompt
	for _, request := range s.billed() {
		if _, spoiled := s.faults.spoiled.Load(request.Number); !spoiled {
			answered[request.Prompt]++
		}
	}
	collector, collected := s.startServer("collector", false), 0
	defer collector.end(terminated)
	for prompt, order := range s.orders {
		isWords := slices.Contains([]string{"generate_text", "analyze_image"}, order.tool)
		if !isWords || answered[prompt] == 0 || order.heard || s.wasKilled(order.server.client) {
			continue
		}
		tool, arguments := order.tool, order.arguments
		if order.job != "" {
			tool, arguments = "get_job", args{"job_id": order.job}
		}
		var result soakResult
		answer := collector.call(s.t.Context(), tool, arguments)
		if s.check(json.Unmarshal(answer, &result)); result.Text == "" || !result.Reused && order.job == "" {
			s.fail("lost", "%q was paid for by %s (%s), and asking for it gives %s", prompt, order.server.client, order.server.ending.Load(), answer)
		}
		collected++
	}
	s.t.Logf("%d answers were collected afterwards", collected)
}

// mayBeBilledAgain reports whether a retry had nothing whole to collect.
func (s *soak) mayBeBilledAgain(prompt string, billed []simulator.Call) bool {
	order := s.orders[prompt]
	return order.retried && slices.ContainsFunc(billed, func(request simulator.Call) bool {
		_, spoiled := s.faults.spoiled.Load(request.Number)
		return request.Prompt == prompt && spoiled
	})
}

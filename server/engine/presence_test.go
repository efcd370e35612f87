package engine_test

import (
	"testing"

	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/engine"
	"github.com/gemdeck/gemdeck/server/engine/enginetest"
)

func TestAConnectedAgentShowsItsProject(t *testing.T) {
	r := enginetest.New(t)
	r.Write("shop/a", nil)
	ledger, err := r.Ledger(t.Context())
	r.Check(err)
	awaitProject := func(dir string) {
		project, err := r.ProjectAt(dir)
		r.Check(err)
		r.Await("the agent to be in "+project, func() bool {
			agents, err := ledger.Agents(t.Context())
			r.Check(err)
			return len(agents) == 1 && agents[0].Project == project
		})
	}
	r.SawClient("cursor", engine.Stdio)
	awaitProject(".")

	worker := r.Neighbour()
	worker.WorkFor(r.ServerID())
	_, err = worker.GenerateText(t.Context(), call.Caller{Client: "cursor", Root: r.Path("shop")}, engine.GenerateTextRequest{Prompt: "hello"})
	r.Check(err)
	awaitProject("shop")
}

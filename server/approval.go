package server

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"strings"
	"sync"

	"github.com/mark3labs/mcp-go/mcp"
	mcpserver "github.com/mark3labs/mcp-go/server"

	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/jobs"
	"github.com/gemdeck/gemdeck/usage"
)

// A call that needs approval is a job that waits. A client with elicitation
// puts the question to its user, and the call then waits for that job.

const (
	approvalID    = "approval"
	approvalField = "approve"
)

// questionOf has a field to fill in, since some clients accept an empty form without showing it.
func questionOf(job usage.Job) mcp.ElicitationParams {
	return mcp.ElicitationParams{
		Message: job.Question() + " Approve this one request?",
		RequestedSchema: map[string]any{
			"type": "object", "required": []string{approvalField},
			"properties": map[string]any{approvalField: map[string]any{"type": "boolean", "title": "Spend " + job.Price()}},
		},
	}
}

func approves(answer *mcp.ElicitationResult) bool {
	content, _ := answer.Content.(map[string]any)
	return answer.Action == mcp.ElicitationResponseActionAccept && content[approvalField] == true
}

// askApproval puts an outcome's question to the client's user. A modern client cannot
// be asked mid-call: it gets askFirst, and repeats the call with its answer.
func (s *Server) askApproval(ctx context.Context, req mcp.CallToolRequest, waiting call.Outcome) (_ call.Outcome, askFirst *mcp.CallToolResult) {
	job := *waiting.Awaiting
	if mcpserver.IsModernRequest(ctx) {
		state := s.approvals.issue(job, req)
		return waiting, mcpserver.NewInputRequestBuilder(state).Elicit(approvalID, questionOf(job)).ToolResult()
	}

	asking, stopAsking := context.WithCancel(ctx)
	var watching sync.WaitGroup
	watching.Go(func() { // the owner may answer in the dashboard instead
		defer stopAsking()
		s.engine.AwaitDecision(asking, job.ID)
	})
	answer, err := s.mcp.RequestElicitation(asking, mcp.ElicitationRequest{Params: questionOf(job)})
	decided := asking.Err() != nil
	stopAsking()
	watching.Wait()
	switch {
	case ctx.Err() != nil:
		_ = s.engine.Cancel(context.WithoutCancel(ctx), job.ID) // or it expires unsent
		return call.OutcomeOf(nil, ctx.Err()), nil
	case err != nil && !decided:
		return waiting, nil
	}
	return s.goOn(ctx, job.ID, answer), nil
}

// resumeApproved handles a call that a modern client repeats with its user's answer.
func (s *Server) resumeApproved(ctx context.Context, req mcp.CallToolRequest) call.Outcome {
	id, ok := s.approvals.redeem(req)
	if !ok {
		return call.OutcomeOf(nil, call.Errorf(call.ConfirmationRequired,
			"that approval is used up, or was given for another request; repeat the call without requestState to ask again"))
	}
	return s.goOn(ctx, id, mcpserver.ElicitationResponse(req.Params.InputResponses, approvalID))
}

// goOn gives a job the user's answer, if there is one, and waits for it as its call would have.
func (s *Server) goOn(ctx context.Context, id string, answer *mcp.ElicitationResult) call.Outcome {
	if answer != nil {
		_ = s.engine.Decide(ctx, id, approves(answer)) // if the owner was quicker, the outcome says so
	}
	return call.OutcomeOf(s.engine.CollectJob(ctx, jobs.GetRequest{JobID: id}))
}

// approvalStates makes and checks the state that travels with a modern client's question.
// It is signed for one job and one request, and is good once.
type approvalStates struct {
	key []byte

	mu   sync.Mutex
	open map[string]usage.Job // by id
}

func isApprovalState(state string) bool { return strings.HasPrefix(state, approvalID+".") }

func (a *approvalStates) issue(job usage.Job, req mcp.CallToolRequest) string {
	a.mu.Lock()
	defer a.mu.Unlock()
	for id, old := range a.open {
		if job.Asked.Sub(old.Asked) > usage.ApprovalTime {
			delete(a.open, id)
		}
	}
	a.open[job.ID] = job
	return a.sign(job, req)
}

func (a *approvalStates) redeem(req mcp.CallToolRequest) (jobID string, ok bool) {
	jobID, _, _ = strings.Cut(strings.TrimPrefix(req.Params.RequestState, approvalID+"."), ".")
	a.mu.Lock()
	defer a.mu.Unlock()
	job, ok := a.open[jobID]
	if ok = ok && hmac.Equal([]byte(req.Params.RequestState), []byte(a.sign(job, req))); ok {
		delete(a.open, jobID)
	}
	return jobID, ok
}

func (a *approvalStates) sign(job usage.Job, req mcp.CallToolRequest) string {
	var arguments any // a client may write the same arguments out in another order
	_ = json.Unmarshal(req.Params.RawArguments, &arguments)
	mac := hmac.New(sha256.New, a.key)
	_ = json.NewEncoder(mac).Encode([]any{job.ID, job.Asked, job.Estimate, req.Params.Name, arguments}) // a hash takes everything
	return approvalID + "." + job.ID + "." + hex.EncodeToString(mac.Sum(nil))
}

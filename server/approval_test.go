package server

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/mcp"

	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/usage"
)

// A user answers a client's questions in turn. A nil answer is a client that fails to ask.
type user struct {
	answers []*mcp.ElicitationResult
	asked   []string
}

func (u *user) Elicit(_ context.Context, req mcp.ElicitationRequest) (*mcp.ElicitationResult, error) {
	u.asked = append(u.asked, req.Params.Message)
	if answer := u.answers[len(u.asked)-1]; answer != nil {
		return answer, nil
	}
	return nil, errors.New("no dialog")
}

func formAnswer(action mcp.ElicitationResponseAction, content map[string]any) *mcp.ElicitationResult {
	return &mcp.ElicitationResult{ElicitationResponse: mcp.ElicitationResponse{Action: action, Content: content}}
}

func newAskingHost(t *testing.T) *host {
	h, s := newServer(t, time.Minute, func(c *fixedConfig) { c.AskAbove = new(usage.Money) })
	h.serve(s)
	return h
}

func TestAClientWithElicitationAsksItsUser(t *testing.T) {
	for _, version := range []string{mcp.ProtocolVersion20251125, mcp.LATEST_PROTOCOL_VERSION} {
		h, u := newAskingHost(t), &user{answers: []*mcp.ElicitationResult{
			formAnswer(mcp.ElicitationResponseActionDecline, nil),
			formAnswer(mcp.ElicitationResponseActionAccept, map[string]any{}),
			formAnswer(mcp.ElicitationResponseActionAccept, map[string]any{approvalField: true}),
		}}
		c, draw := h.connect(client.WithProtocolVersion(version), client.WithElicitationHandler(u)), calling("generate_image", `{"prompt":"cat","confirm_paid":true}`)
		for range 2 {
			if got := h.call(c, draw); got.Error == nil || got.Error.Code != call.ConfirmationRequired {
				t.Fatalf("%s: without a yes, got %s", version, got.text)
			}
		}
		if got := h.call(c, draw); len(got.Images) != 1 || len(h.api.Calls()) != 1 || !strings.Contains(u.asked[2], "up to $0.0") {
			t.Errorf("%s: asked %q, and got %s", version, u.asked, got.text)
		}
	}
}

func TestAnyOtherClientGetsAJobThatWaits(t *testing.T) {
	h := newAskingHost(t)
	failing := h.connect(client.WithProtocolVersion(mcp.ProtocolVersion20251125), client.WithElicitationHandler(&user{answers: []*mcp.ElicitationResult{nil}}))
	for _, c := range []*client.Client{h.connect(), failing} {
		got := h.call(c, calling("generate_image", `{"prompt":"cat"}`))
		if got.Status != "running" || !strings.Contains(got.text, `"waiting_for":"approval"`) || !strings.Contains(got.text, `"estimate_usd":0.0`) {
			t.Errorf("got %s", got.text)
		}
	}
}

func TestAnApprovalsStateIsGoodForOneRequestOnce(t *testing.T) {
	states := approvalStates{key: []byte("key"), open: map[string]usage.Job{}}
	request := func(arguments, state string) (req mcp.CallToolRequest) {
		req.Params.Name, req.Params.RawArguments, req.Params.RequestState = "generate_image", json.RawMessage(arguments), state
		return req
	}
	state := states.issue(usage.Job{ID: "one"}, request(`{"prompt":"cat","count":1}`, ""))
	states.issue(usage.Job{ID: "two"}, request(`{"prompt":"cat","count":1}`, ""))
	for i, c := range []struct {
		arguments, state string
		good             bool
	}{
		{`{"prompt":"cat","count":9}`, state, false},
		{`{"prompt":"cat","count":1}`, strings.Replace(state, "one", "two", 1), false},
		{`{"count": 1, "prompt": "cat"}`, state, true},
		{`{"prompt":"cat","count":1}`, state, false},
	} {
		if _, good := states.redeem(request(c.arguments, c.state)); good != c.good {
			t.Errorf("case %d was taken: %v", i, good)
		}
	}
}

package server

import (
	"encoding/json"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/message"
)

// rpc is a JSON-RPC request or notification that the transports write themselves.
type rpc struct {
	JSONRPC rpcVersion    `json:"jsonrpc"`
	ID      mcp.RequestId `json:"id,omitzero"`
	Method  mcp.MCPMethod `json:"method"`
	Params  any           `json:"params,omitempty"`
}

type rpcVersion struct{}

func (rpcVersion) MarshalText() ([]byte, error) { return []byte(mcp.JSONRPC_VERSION), nil }

// subject is the parameters of a notification about a request.
type subject struct {
	RequestID mcp.RequestId `json:"requestId"`
}

func notificationAbout(id mcp.RequestId, method mcp.MCPMethod) rpc {
	return rpc{Method: method, Params: subject{id}}
}

func subjectOf(notification message.Message) mcp.RequestId {
	return paramsOf[subject](notification).RequestID
}

// paramsOf returns as much of a message's parameters as fits Params.
func paramsOf[Params any](m message.Message) Params {
	var decoded struct{ Params Params }
	_ = json.Unmarshal(m.Body, &decoded) // mcp-go, or nobody, complains of the rest
	return decoded.Params
}

// idOf returns a nil id for a notification, and for an id that is neither a string nor a number.
func idOf(m message.Message) (id mcp.RequestId) {
	if json.Unmarshal(m.ID, &id) != nil {
		return mcp.RequestId{}
	}
	return id
}

// failedCall answers a tool call that no tool could, in the form that an agent reads best.
func failedCall(id mcp.RequestId, err error) mcp.JSONRPCResponse {
	result := resultOf(call.OutcomeOf(nil, err))
	result.SetResultType(mcp.ResultTypeComplete)
	return mcp.NewJSONRPCResultResponse(id, result)
}

// tooLarge answers a request that was not kept.
func tooLarge(m message.Message) any {
	if id := idOf(m); mcp.MCPMethod(m.Method) == mcp.MethodToolsCall && !id.IsNil() {
		return failedCall(id, call.Invalid("%v", m.TooLarge))
	}
	return mcp.NewJSONRPCError(idOf(m), mcp.INVALID_REQUEST, m.TooLarge.Error(), nil)
}

package server

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"

	"github.com/mark3labs/mcp-go/mcp"
	mcpserver "github.com/mark3labs/mcp-go/server"
)

// httpSession is what a handshake established. It travels in the session's id, so
// an idle session takes no memory, and one that returns next week is still known.
// It needs no signature, since a client may say all of it afresh.
type httpSession struct {
	Nonce        string                 `json:"n"`
	Client       string                 `json:"c"`
	Capabilities mcp.ClientCapabilities `json:"k"`
}

func newSessionID(hello mcp.InitializeParams) string {
	id, _ := json.Marshal(httpSession{ // it holds only strings and booleans
		Nonce:        rand.Text(),
		Client:       fmt.Sprintf("%.200s", hello.ClientInfo.Name),
		Capabilities: mcp.ClientCapabilities{Roots: hello.Capabilities.Roots, Elicitation: hello.Capabilities.Elicitation},
	})
	return base64.RawURLEncoding.EncodeToString(id)
}

func parseSessionID(id string) (session httpSession, err error) {
	decoded, err := base64.RawURLEncoding.DecodeString(id)
	if err == nil {
		err = json.Unmarshal(decoded, &session)
	}
	return session, err
}

// restoreSession tells the session that mcp-go makes for each request who its client is.
func restoreSession(ctx context.Context, r *http.Request) context.Context {
	known, err := parseSessionID(r.Header.Get(mcpserver.HeaderKeySessionID))
	if session, ok := mcpserver.ClientSessionFromContext(ctx).(mcpserver.SessionWithClientInfo); ok && err == nil {
		session.SetClientInfo(mcp.Implementation{Name: known.Client})
		session.SetClientCapabilities(known.Capabilities)
	}
	return ctx
}

// sessionIDs makes mcp-go accept the ids of [newSessionID], and store no session of its own.
type sessionIDs struct{}

func (sessionIDs) Generate() string { return "" }

func (sessionIDs) Validate(id string) (isTerminated bool, err error) {
	_, err = parseSessionID(id)
	return false, err
}

func (sessionIDs) Terminate(string) (isNotAllowed bool, err error) { return false, nil }

// Package client talks to a gemdeck server as an agent would: the doctor's
// probe and the demo's scripted agents.
package client

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"time"

	mcpclient "github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"

	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/engine"
)

// Probe starts a server on stdio, as an MCP client would, calls get_status
// and stops it. The command must be made with [exec.CommandContext] and ctx.
func Probe(ctx context.Context, cmd *exec.Cmd) (*engine.Status, error) {
	var stderr bytes.Buffer
	cmd.Stderr, cmd.WaitDelay = &stderr, time.Second
	c := mcpclient.NewClient(transport.NewStdioWithOptions(cmd.Path, nil, nil,
		transport.WithCommandFunc(func(context.Context, string, []string, []string) (*exec.Cmd, error) { return cmd, nil })))
	if err := c.Start(ctx); err != nil {
		return nil, err
	}
	status, err := askStatus(ctx, c)
	_ = c.Close() // how it exits does not matter
	if complaint, _, _ := strings.Cut(strings.TrimSpace(stderr.String()), "\n"); err != nil && complaint != "" {
		return nil, fmt.Errorf("it says: %.200s", complaint)
	}
	return status, err
}

func askStatus(ctx context.Context, c *mcpclient.Client) (*engine.Status, error) {
	hello := mcp.InitializeRequest{Params: mcp.InitializeParams{ClientInfo: mcp.Implementation{Name: "gemdeck doctor", Version: "1"}}}
	if _, err := c.Initialize(ctx, hello); err != nil {
		return nil, fmt.Errorf("it does not answer as an MCP server: %w", cmp.Or(ctx.Err(), err))
	}
	result, err := c.CallTool(ctx, mcp.CallToolRequest{Params: mcp.CallToolParams{Name: "get_status"}})
	if err != nil {
		return nil, fmt.Errorf("get_status: %w", err)
	}
	var answer struct {
		engine.Status
		Error *call.Error `json:"error"`
	}
	if len(result.Content) == 0 || json.Unmarshal([]byte(mcp.GetTextFromContent(result.Content[0])), &answer) != nil {
		return nil, errors.New("its get_status is not gemdeck's")
	}
	if answer.Error != nil {
		return nil, answer.Error
	}
	return &answer.Status, nil
}

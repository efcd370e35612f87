package client

import (
	"context"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net/url"
	"path"
	"path/filepath"
	"time"

	mcpclient "github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"
	"golang.org/x/sync/errgroup"
)

// The prompts that the demo's stand-in API should refuse, and never answer.
const (
	DemoBlocked = "Copy this film poster exactly"
	DemoDropped = "Summarise the release notes"
)

// The folders that the demo's agents work in.
const (
	DemoShop = "acme-shop"
	DemoDocs = "handbook"
	DemoApp  = "trail-app"
)

// A demoAgent makes its calls in order, over and over.
type demoAgent struct {
	name, project string
	calls         []demoCall
}

type demoCall struct {
	tool string
	args map[string]any
}

func demoAgents() []demoAgent {
	type args = map[string]any
	return []demoAgent{{"claude-code", DemoShop, []demoCall{
		{"generate_image", args{"prompt": "Mountain ridges at dusk", "aspect_ratio": "16:9", "output_path": "site/hero.jpg"}},
		{"analyze_image", args{"images": []string{"site/hero.jpg"}, "prompt": "Write alt text"}},
		{"generate_image", args{"prompt": "A lake at dawn", "aspect_ratio": "3:2", "count": 3, "output_path": "site/card.jpg"}},
		{"generate_image", args{"prompt": "Make it night", "input_images": []string{"site/hero.jpg"}, "aspect_ratio": "16:9", "output_path": "site/hero.jpg"}},
		{"validate_image", args{"path": "site/hero.jpg"}},
	}}, {"codex", DemoDocs, []demoCall{
		{"generate_text", args{"prompt": "Review this migration plan", "model": "gemini-3.8-flash"}},
		{"generate_text", args{"prompt": DemoDropped}},
		{"generate_image", args{"prompt": "A valley in autumn", "width": 1200, "height": 630, "output_path": "docs/social.png"}},
		{"generate_text", args{"prompt": "What changed in Go this year?", "grounding": true}},
		{"generate_image", args{"prompt": DemoBlocked, "output_path": "docs/poster.jpg"}},
	}}, {"cursor", DemoApp, []demoCall{
		{"generate_image", args{"prompt": "Pines under the moon", "model": "gemini-3-pro-image"}}, // refused: a premium model, unconfirmed
		// It gives its own consent, and still waits for the owner's.
		{"generate_video", args{"prompt": "Flying over pines", "resolution": "1080p", "confirm_paid": true, "output_path": "app/intro.mp4"}},
		{"generate_image", args{"prompt": "Pines under the moon", "aspect_ratio": "16:9", "image_size": "2K", "output_path": "app/wallpaper.jpg"}},
		{"generate_speech", args{"text": "Welcome back. Three tasks are waiting.", "output_path": "app/welcome.wav"}},
		{"generate_image", args{"prompt": "Hills in spring", "aspect_ratio": "4:3", "output_path": "app/welcome.jpg"}},
	}}}
}

// PlayDemo connects a few scripted agents to the MCP endpoint at url, and keeps them at work until ctx is done.
// Their projects are folders of dir.
func PlayDemo(ctx context.Context, url, token, dir string) error {
	group, playing := errgroup.WithContext(ctx)
	for _, agent := range demoAgents() {
		group.Go(func() error {
			if err := agent.play(playing, url, token, root(filepath.Join(dir, agent.project))); ctx.Err() == nil {
				return fmt.Errorf("the demo's %s stopped: %w", agent.name, err)
			}
			return nil
		})
	}
	return group.Wait()
}

// root is the folder that a client tells a server it works in.
type root string

func (r root) ListRoots(context.Context, mcp.ListRootsRequest) (*mcp.ListRootsResult, error) {
	address := url.URL{Scheme: "file", Path: path.Join("/", filepath.ToSlash(string(r)))}
	return &mcp.ListRootsResult{Roots: []mcp.Root{{URI: address.String()}}}, nil
}

func (a demoAgent) play(ctx context.Context, url, token string, project root) error {
	link, err := transport.NewStreamableHTTP(url,
		transport.WithHTTPHeaders(map[string]string{"Authorization": "Bearer " + token}),
		transport.WithHTTPLogger(slog.New(slog.DiscardHandler)))
	if err != nil {
		return err
	}
	session := mcpclient.NewClient(link, mcpclient.WithRootsHandler(project))
	defer session.Close()
	if err := session.Start(ctx); err != nil {
		return err
	}
	hello := mcp.InitializeRequest{Params: mcp.InitializeParams{ClientInfo: mcp.Implementation{Name: a.name, Version: "demo"}}}
	if _, err := session.Initialize(ctx, hello); err != nil {
		return err
	}
	for i := 0; ; i++ {
		// A tool's refusal is part of the show. Only a broken connection is an error.
		call := a.calls[i%len(a.calls)]
		if _, err := session.CallTool(ctx, mcp.CallToolRequest{Params: mcp.CallToolParams{Name: call.tool, Arguments: call.args}}); err != nil {
			return err
		}
		// The first round is brisk, to fill the screen. Later ones let the budget last.
		rest := time.Second
		if i >= len(a.calls) {
			rest = 6 * time.Second
		}
		select {
		case <-time.After(rest + rand.N(rest)):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// Package demo is the world that the demo runs in: a temporary home with made-up
// history, a simulator of the API and scripted agents.
package demo

import (
	"context"
	"errors"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/providers/simulator"
	"github.com/gemdeck/gemdeck/server/client"
	"github.com/gemdeck/gemdeck/server/files"
)

// A Sandbox is a temporary folder, and a simulator on loopback.
type Sandbox struct {
	root        string
	api         *http.Server
	environment map[string]string
}

// Start makes a sandbox. [Sandbox.Close] removes every trace of it.
func Start() (*Sandbox, error) {
	root, err := os.MkdirTemp("", "gemdeck-demo-")
	if err != nil {
		return nil, err
	}
	for _, name := range []string{client.DemoShop, client.DemoDocs, client.DemoApp} {
		// Each is a repository, or one around the temporary folder would be the project of all.
		if err := os.MkdirAll(filepath.Join(root, name, ".git"), 0o700); err != nil {
			return nil, errors.Join(err, os.RemoveAll(root))
		}
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(root))
	}
	sim := simulator.New(simulator.Options{})
	sim.Script(behaviour)
	api := &http.Server{Handler: sim, ReadHeaderTimeout: time.Second}
	go func() { _ = api.Serve(listener) }() // it ends with Close
	return &Sandbox{root, api, environment(root, "http://"+listener.Addr().String())}, nil
}

// Getenv stands in for the process's environment, and leads only into the sandbox.
func (s *Sandbox) Getenv(name string) string { return s.environment[name] }

// Dir stands in for the working directory, so that no .env file of the user's is read.
func (s *Sandbox) Dir() string { return s.root }

func (s *Sandbox) project(name string) string {
	return files.ProjectOf(filepath.Join(s.root, name), "")
}

// PlayAgents keeps scripted agents at work on the MCP endpoint at url, until ctx is done.
func (s *Sandbox) PlayAgents(ctx context.Context, url, token string) error {
	return client.PlayDemo(ctx, url, token, s.root)
}

// StopAPI cuts off the calls in progress. Nothing simulated is worth waiting for.
func (s *Sandbox) StopAPI() error { return s.api.Close() }

// Close stops the simulator and deletes the folder.
func (s *Sandbox) Close() error { return errors.Join(s.StopAPI(), os.RemoveAll(s.root)) }

// environment is every variable that the demo sees. Variables outrank the
// stored settings, so nothing changed on the Settings tab can lead out of root or off the simulator.
func environment(root, apiURL string) map[string]string {
	variables := map[string]string{
		"GEMDECK_HOME":                   filepath.Join(root, "home"),
		"GEMDECK_OUTPUT_DIR":             filepath.Join(root, "outputs"),
		"GEMDECK_BACKEND":                string(providers.Gemini),
		"GEMINI_API_KEY":                 simulator.Key,
		"GOOGLE_APPLICATION_CREDENTIALS": filepath.Join(root, "none.json"),
		"GEMDECK_WAIT_SECONDS":           "6",
		"PORT":                           "0",
	}
	for _, backend := range providers.Descriptors() {
		variables[backend.URLVariable] = apiURL
	}
	return variables
}

// behaviour gives the simulator the pace of the real service, and its occasional failures.
func behaviour(call simulator.Call) simulator.Behaviour {
	about := func(d time.Duration) time.Duration { return d + rand.N(d/2) }
	switch {
	case strings.Contains(call.Prompt, client.DemoBlocked):
		return simulator.Behaviour{Delay: about(time.Second), Fault: simulator.PromptBlocked}
	case strings.Contains(call.Prompt, client.DemoDropped):
		return simulator.Behaviour{Delay: about(2 * time.Second), Fault: simulator.Dropped}
	case call.ImageSize == "2K":
		return simulator.Behaviour{Delay: about(20 * time.Second)}
	case call.AspectRatio != "":
		return simulator.Behaviour{Delay: about(2 * time.Second)}
	}
	return simulator.Behaviour{Delay: about(time.Second)}
}

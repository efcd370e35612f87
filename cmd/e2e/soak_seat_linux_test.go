package e2e

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"image"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gemdeck/gemdeck/providers/simulator"
)

// A soakSeat is one agent. Unless it is steady, its server is ended every so often and replaced.
type soakSeat struct {
	*soak
	number           int
	steady, overHTTP bool
	dice             *rand.Rand

	server      *soakServer
	life        int // calls until the server is ended
	made, lives int
	pending     sync.WaitGroup
	lanes       chan struct{}
}

// A soakOrder is what an agent asked the API for, through one tool call.
type soakOrder struct {
	server    *soakServer
	requests  int
	at        time.Time
	tool      string
	arguments args

	retried bool
	// heard is set once the agent has the outcome, and job if it was told to fetch that.
	heard bool
	job   string
}

// A soakFile is a file that a tool said it had saved.
type soakFile struct {
	Path, Replaced string
	Width, Height  int
}

type soakResult struct {
	Success, Exists, Valid, Reused bool
	Status, Text                   string
	JobID                          string `json:"job_id"`
	Error                          struct{ Code, Message string }
	Images                         []soakFile
	File                           *soakFile // a recording
}

// work starts n calls, four at a time.
func (seat *soakSeat) work(n int) {
	for range n {
		seat.call(seat.randomCall())
		if seat.life--; seat.life == 0 && !seat.steady {
			time.Sleep(time.Duration(seat.dice.IntN(40)) * time.Millisecond)
			// Taken in turn, so that even a short run has every ending.
			endings := soakEndings(seat.overHTTP)
			seat.server.end(endings[(seat.number+seat.lives)%len(endings)])
			seat.pending.Wait()
			seat.server = nil
		}
	}
}

func (seat *soakSeat) callAcrossMidnight() {
	seat.call("generate_image", args{"prompt": overnight, "output_path": "overnight.png"}, 0)
	seat.await("the overnight request", func() bool {
		return slices.ContainsFunc(seat.api.Calls(), func(c simulator.Call) bool { return strings.Contains(c.Prompt, overnight) })
	})
}

// randomCall draws a call, and for some of them a time after which the agent gives up.
func (seat *soakSeat) randomCall() (tool string, arguments args, cancelAfter time.Duration) {
	d := seat.dice
	if d.IntN(8) == 0 {
		cancelAfter = time.Duration(1+d.IntN(30_000)) * time.Microsecond
	}
	contested := fmt.Sprint("shared", d.IntN(3), []string{".png", ".jpg"}[d.IntN(2)])
	switch roll := d.IntN(20); {
	case roll < 5:
		return "generate_image", args{"prompt": "", "output_path": contested}, cancelAfter
	case roll < 7:
		return "generate_image", args{"prompt": "", "output_path": contested, "count": 2 + d.IntN(2)}, cancelAfter
	case roll < 9:
		return "generate_image", args{"prompt": ""}, cancelAfter
	case roll < 10:
		return "generate_speech", args{"text": ""}, cancelAfter
	case roll < 11 && d.IntN(2) == 0:
		return "generate_video", args{"prompt": "", "duration_seconds": 4, "confirm_paid": true}, cancelAfter
	case roll < 14:
		return "generate_text", args{"prompt": ""}, cancelAfter
	case roll < 17:
		picture := "data:image/png;base64," + base64.StdEncoding.EncodeToString(soakPNG(image.Pt(64, 64)))
		return "analyze_image", args{"prompt": "", "images": []string{picture}}, cancelAfter
	case roll < 19:
		return "validate_image", args{"path": contested}, 0
	}
	return "get_usage_stats", args{"by_day": true}, 0
}

func (seat *soakSeat) call(tool string, arguments args, cancelAfter time.Duration) {
	if seat.server == nil {
		seat.lives++
		seat.server = seat.startServer(fmt.Sprintf("agent-%d.%d", seat.number, seat.lives), seat.overHTTP)
		seat.life, seat.lanes = seat.lifeOf/2+seat.dice.IntN(seat.lifeOf), make(chan struct{}, 4)
	}
	server, lanes := seat.server, seat.lanes
	lanes <- struct{}{}
	seat.made++
	field := "prompt"
	if tool == "generate_speech" {
		field = "text"
	}
	order := &soakOrder{server: server, at: time.Now(), tool: tool, arguments: arguments}
	retries := cancelAfter > 0 && seat.dice.IntN(3) > 0
	if _, named := arguments["output_path"]; named && retries { // the audit does not follow a file that a retry puts back
		arguments["output_path"] = fmt.Sprintf("retried-%d-%d.png", seat.number, seat.made)
	}
	if words, paid := arguments[field]; paid {
		prompt := fmt.Sprintf("%s %d by %s %s.", tool, seat.made, server.client, words)
		count, _ := arguments["count"].(int)
		arguments[field] = prompt
		seat.mu.Lock()
		order.requests, seat.orders[prompt] = max(count, 1), order
		seat.mu.Unlock()
	}
	seat.pending.Go(func() {
		defer func() { <-lanes }()
		ctx := seat.t.Context()
		if cancelAfter > 0 {
			var cancel func()
			ctx, cancel = context.WithTimeout(ctx, cancelAfter)
			defer cancel()
		}
		answer := server.call(ctx, tool, arguments)
		if answer == nil && ctx.Err() != nil {
			// A cancellation that comes too late for its server cannot say that an answer crossed it.
			if order.heard = server.ending.Load() != nil; retries {
				order.retried, answer = true, server.call(seat.t.Context(), tool, arguments)
			}
		}
		if answer != nil {
			if result := seat.noteResult(tool, answer); result.Status == "running" {
				order.job = result.JobID
			} else {
				order.heard = result.Error.Code != "CANCELLED"
			}
		}
	})
}

func (s *soak) noteResult(tool string, answer []byte) (result soakResult) {
	s.check(json.Unmarshal(answer, &result))
	expected := []string{"", "BUDGET_EXCEEDED", "QUOTA_EXCEEDED", "API_ERROR", "CONTENT_BLOCKED", "CANCELLED"}
	if !slices.Contains(expected, result.Error.Code) || mentionsAny(answer, "ledger", "has a bug") {
		s.fail("results", "%s met a fault that nobody injected: %s", tool, answer)
	}
	if result.Exists && !result.Valid {
		s.fail("files", "a reader saw a partial file: %s", answer)
	}
	if result.File != nil {
		if _, err := os.Stat(result.File.Path); err != nil {
			s.fail("files", "a reported recording is missing: %v", err)
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.reported = append(s.reported, result.Images...)
	return result
}

// warmUp makes fewer calls than any server's life, and notes the server's size after them.
func (seat *soakSeat) warmUp() {
	seat.work(seat.lifeOf/2 - 1)
	seat.drain()
	seat.server.early = seat.server.footprint()
}

// drain waits for the seat's calls, those that became jobs included.
func (seat *soakSeat) drain() {
	seat.pending.Wait()
	if seat.server != nil && !seat.eventually(func() bool {
		return !mentionsAny(seat.server.call(seat.t.Context(), "get_job", nil), `"status":"running"`)
	}) {
		seat.fail("holds", "a job is still running a minute after the last call")
	}
}

func (seat *soakSeat) retire() {
	if seat.steady {
		seat.server.auditGrowth()
	}
	if seat.server != nil {
		seat.server.end(terminated)
	}
}

func mentionsAny(text []byte, words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return bytes.Contains(text, []byte(word)) })
}

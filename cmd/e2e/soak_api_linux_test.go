package e2e

import (
	"bytes"
	"context"
	"hash/fnv"
	"image"
	"image/png"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gemdeck/gemdeck/providers/simulator"
	"github.com/gemdeck/gemdeck/usage"
)

// soakAPI makes the simulator fail at random. Each reply carries its request's number, in its
// token counts and in the size of its picture, so that the audit can trace it to a row and a file.
type soakAPI struct {
	server  *httptest.Server
	morning chan struct{}
	dawn    func()

	mu       sync.Mutex
	attempts map[string]uint64 // by prompt
	arrived  map[int]time.Time // by request number
	spoiled  sync.Map          // keys: the numbers of the requests given a fault
}

const overnight = "overnight" // in a prompt, delays the reply until the second day

func newSoakAPI(t *testing.T, sim *simulator.Simulator) *soakAPI {
	api := &soakAPI{
		morning:  make(chan struct{}),
		attempts: map[string]uint64{}, arrived: map[int]time.Time{},
	}
	api.dawn = sync.OnceFunc(func() { close(api.morning) })
	sim.Script(api.behave)
	api.server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithCancel(r.Context())
		defer cancel()
		sim.ServeHTTP(stallEnder{w, cancel}, r.WithContext(ctx))
	}))
	t.Cleanup(api.server.Close)
	return api
}

// stallEnder cuts a stalled reply after a moment, where a client would wait for minutes.
type stallEnder struct {
	http.ResponseWriter
	cut func()
}

func (w stallEnder) Flush() {
	_ = http.NewResponseController(w.ResponseWriter).Flush()
	time.AfterFunc(600*time.Millisecond, w.cut)
}

func (api *soakAPI) behave(call simulator.Call) simulator.Behaviour {
	api.mu.Lock()
	api.arrived[call.Number] = time.Now()
	api.attempts[call.Prompt]++
	attempt := api.attempts[call.Prompt]
	api.mu.Unlock()
	hash := fnv.New64()
	hash.Write([]byte(call.Prompt))
	dice := rand.New(rand.NewPCG(*soakSeed+attempt, hash.Sum64()))

	b := simulator.Behaviour{
		Delay: time.Duration(dice.IntN(40)) * time.Millisecond,
		Usage: &simulator.Usage{Text: int64(1 + call.Number/100), OutputText: int64(1 + call.Number%100), Thoughts: 20},
	}
	faults := []simulator.Fault{
		simulator.RateLimited, simulator.RateLimited, simulator.RateLimited, simulator.Overloaded, simulator.Internal,
		simulator.Cut, simulator.Stalled, simulator.Dropped, simulator.Malformed, simulator.DeadlineExceeded, simulator.AnswerBlocked,
	}
	if strings.Contains(call.Prompt, overnight) {
		b.Wait = api.morning
	} else if roll := dice.IntN(80); roll < len(faults) {
		b.Fault = faults[roll]
		api.spoiled.Store(call.Number, nil)
	}
	switch tool, _, _ := strings.Cut(call.Prompt, " "); {
	case tool == "generate_speech": // which has no text to bill
		b.Usage = &simulator.Usage{Text: b.Usage.Text, OutputAudio: b.Usage.OutputText}
	case b.Fault == simulator.AnswerBlocked:
	case tool == "generate_image":
		b.Usage.OutputImage, b.Images = 1120, [][]byte{soakPNG(soakPictureSize(call.Number))}
	case tool == "generate_video":
		b.Usage.OutputVideo = 2500
	}
	return b
}

func soakRequestOf(t usage.Tokens) int { return int((t.Input-1)*100 + t.Output + t.OutputAudio - 1) }

func soakPictureSize(request int) image.Point { return image.Pt(16+request%128, 16+request/128) }

func soakPNG(size image.Point) []byte {
	var file bytes.Buffer
	_ = png.Encode(&file, image.NewGray(image.Rectangle{Max: size})) // a buffer takes any write
	return file.Bytes()
}

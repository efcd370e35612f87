// Package simulator stands in for Google AI Studio, Vertex AI and OpenRouter,
// for tests and for the demo. It speaks their wire formats, refuses what they
// refuse, keeps its own bill, and can be told to be slow or to fail.
//
// It shares no code with the adapters, so that each checks the other. Serve a
// [Simulator] with net/http/httptest and give the server's URL as the base URL.
package simulator

import (
	"cmp"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// Key is the API key that a simulator accepts unless Options names another.
const Key = "simulated-api-key-0123456789"

// The values of Call.Backend.
const (
	Gemini     = "gemini"
	Vertex     = "vertex"
	OpenRouter = "openrouter"
)

// Options configures a Simulator. The zero value is ready to use.
type Options struct {
	// Key is the one valid API key. The default is [Key].
	Key string
	// Latency is added to every generating call.
	Latency time.Duration
	// SmallPictures paints at an eighth of the real size each way (128×128
	// for a 1K square) at the real price, for tests that make many calls.
	SmallPictures bool
	// ForgetBodies leaves Body and Media out of Calls, for runs that send gigabytes.
	ForgetBodies bool
	// LinkLength is the length of a recording that a YouTube, gs:// or https://
	// address names. The default is a minute.
	LinkLength time.Duration
	// OnGoogleCloud gives the metadata server a service account. Point
	// GCE_METADATA_HOST at the simulator either way, so that no other is probed.
	OnGoogleCloud bool
	// Limits are answered with 429, as the real quotas are.
	Limits Limits
	// PollRefusal is KeyBlocked or TwoCredentials for a key that may create interactions and not read them.
	PollRefusal Fault
	// Now is the clock by which uploads and sign-ins expire. The default is time.Now.
	Now func() time.Time
}

// Simulator is an http.Handler that answers like the real services.
// Its methods may be called concurrently.
type Simulator struct {
	options Options
	routes  *http.ServeMux
	gallery gallery

	signIns, modelLists atomic.Int64

	mu           sync.Mutex
	script       func(Call) Behaviour
	calls        []Call
	lastID       int
	transfers    map[string]*transfer
	files        []*storedFile
	processing   Processing
	operations   []*operation
	traffic      traffic
	listedPrices map[string]object

	batchMu  sync.Mutex // held while a batch runs, and so taken before mu
	batching Batching
	batches  []*batchJob
}

// Call is one generating request, accepted or refused.
type Call struct {
	Number  int // from 1, in order of arrival
	Backend string
	Model   string // as requested
	System  string
	Prompt  string // the text parts, joined by line breaks
	Media   []Media

	MaxOutputTokens        int64
	AspectRatio, ImageSize string
	Task                   string // such as UPSCALE
	Thinking               string // the level, in lower case
	Tier                   string // flex, batch or empty
	Turns                  []Turn // of speech

	Body   []byte // as received
	Status int    // of the reply; 0 while the script is deciding
	Billed int64  // nano-dollars, charged as soon as the work is accepted
}

// Media is one picture, recording or document in a request.
type Media struct {
	MIME string
	Data []byte // when sent inline
	URI  string // otherwise
	Role string // BASE_IMAGE, MASK or empty
}

// New returns a simulator that answers every valid request normally.
func New(options Options) *Simulator {
	options.Key = cmp.Or(options.Key, Key)
	if options.Now == nil {
		options.Now = time.Now
	}
	s := &Simulator{options: options, routes: http.NewServeMux(), transfers: map[string]*transfer{}, listedPrices: map[string]object{}}
	s.routeStudio()
	s.routeInteractions()
	s.routeVertex()
	s.routeSignIn()
	s.routeOpenRouter()
	s.routes.HandleFunc(portalPath, func(w http.ResponseWriter, _ *http.Request) { writePortalPage(w, http.StatusOK) })
	return s
}

// ServeHTTP implements http.Handler.
func (s *Simulator) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.routes.ServeHTTP(w, r)
}

// Script sets the function that decides how each valid generating call is
// answered. It is called concurrently. Nil restores normal answers.
func (s *Simulator) Script(script func(Call) Behaviour) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.script = script
}

// Always answers every generating call from now on with b.
func (s *Simulator) Always(b Behaviour) {
	s.Script(func(Call) Behaviour { return b })
}

// Stall keeps every generating call from now on unanswered until release is called, which may be more than once.
func (s *Simulator) Stall() (release func()) {
	gate := make(chan struct{})
	s.Always(Behaviour{Wait: gate})
	return sync.OnceFunc(func() { close(gate) })
}

// Calls returns every generating request received so far.
func (s *Simulator) Calls() []Call {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.calls)
}

// Bill returns what the calls so far would have cost, in nano-dollars.
func (s *Simulator) Bill() int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	var total int64
	for _, call := range s.calls {
		total += call.Billed
	}
	return total
}

// record numbers a call and adds it to the log.
func (s *Simulator) record(call *Call) {
	s.mu.Lock()
	defer s.mu.Unlock()
	call.Number = len(s.calls) + 1
	kept := *call
	if s.options.ForgetBodies {
		kept.Body, kept.Media = nil, nil
	}
	s.calls = append(s.calls, kept)
}

// decide asks the script, outside the lock so that it may call back.
func (s *Simulator) decide(call Call) Behaviour {
	s.mu.Lock()
	script := s.script
	s.mu.Unlock()
	if script == nil {
		return Behaviour{}
	}
	return script(call)
}

func (s *Simulator) recordOutcome(number, status int, billed int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.calls[number-1].Status, s.calls[number-1].Billed = status, billed
}

package simulator

import (
	"bytes"
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
)

// Batching says what becomes of a batch. With the zero value it is done when
// first asked about. Each of its requests is a [Call], which the script decides.
type Batching struct {
	// Until, when not nil, keeps it running until the channel is closed.
	Until <-chan struct{}
	// End is Expired or BatchFailed for a batch that yields, and bills, nothing.
	End Fault
	// DoneWhenCancelled is how many of its requests a cancellation comes too late for.
	DoneWhenCancelled int
	// StartFault spoils the request that creates it. A failure after the work was done leaves the batch running.
	StartFault Fault
	// StartWait, when not nil, postpones the reply to that request until it is closed.
	StartWait <-chan struct{}
	// PollFaults and DownloadFaults spoil its first polls and downloads, one each.
	PollFaults, DownloadFaults []Fault
}

// The ways in which a whole batch can end without results.
const (
	Expired     Fault = "expired"
	BatchFailed Fault = "batch failed"
)

// Batch is a job of the Batch API.
type Batch struct {
	Name, Label, Model string
	Requests           int
	State              string // PENDING, RUNNING, SUCCEEDED, FAILED, CANCELLED or EXPIRED
	Polls, Downloads   int
}

type batchJob struct {
	Batch
	id       string
	batching Batching
	lines    [][]byte
	results  []byte
}

// ProcessBatches sets what becomes of batches from now on.
func (s *Simulator) ProcessBatches(b Batching) {
	s.batchMu.Lock()
	defer s.batchMu.Unlock()
	s.batching = b
}

// Batches returns every batch created so far.
func (s *Simulator) Batches() []Batch {
	s.batchMu.Lock()
	defer s.batchMu.Unlock()
	var batches []Batch
	for _, job := range s.batches {
		batches = append(batches, job.Batch)
	}
	return batches
}

func (s *Simulator) routeBatches(version string) {
	s.routes.HandleFunc("GET "+version+"/batches", s.keyed(s.listBatches))
	s.routes.HandleFunc("GET "+version+"/batches/{id}", s.keyed(s.pollBatch))
	s.routes.HandleFunc("POST "+version+"/batches/{id}", s.keyed(s.cancelBatch))
}

func (s *Simulator) createBatch(w http.ResponseWriter, r *http.Request, t target) {
	var request struct {
		Batch struct {
			DisplayName string
			InputConfig struct{ FileName string }
		}
	}
	_, unreadable := readJSON(r, &request)
	lines, missing := s.batchInput(request.Batch.InputConfig.FileName)
	refusal := cmp.Or(t.refusal, unreadable, missing)
	if t.model.kind != textModel && t.model.kind != imageModel {
		refusal = cmp.Or(t.refusal, notFound("models/%s is not supported for batchGenerateContent.", t.id))
	}

	s.batchMu.Lock()
	b := s.batching
	failure := cmp.Or(refusal, Behaviour{Fault: b.StartFault}.failure(Call{Backend: Gemini, Model: t.id}, s.options.Key))
	var reply object
	if refusal == nil && (failure == nil || b.StartFault == DeadlineExceeded) {
		s.mu.Lock()
		job := &batchJob{id: s.newID(), batching: b, lines: lines}
		s.mu.Unlock()
		job.Batch = Batch{Name: "batches/" + job.id, Label: request.Batch.DisplayName, Model: t.id, Requests: len(lines), State: "PENDING"}
		s.batches, reply = append(s.batches, job), job.describe()
	}
	s.batchMu.Unlock()

	if failure != nil {
		refuse(w, failure)
	} else if b.StartWait == nil || await(r, b.StartWait) {
		deliver(w, r, http.StatusOK, encode(reply), b.StartFault)
	}
}

func (s *Simulator) batchInput(name string) ([][]byte, *apiError) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f := s.findFile(strings.TrimPrefix(name, "files/"))
	switch {
	case f == nil:
		return nil, fileGone(name)
	case f.state != "ACTIVE":
		return nil, failedPrecondition("The File " + name + " is not in an ACTIVE state and usage is not allowed.")
	case f.content == nil:
		return nil, invalid("The input file must be JSON Lines.")
	}
	return slices.Collect(bytes.Lines(f.content)), nil
}

// findBatch needs batchMu.
func (s *Simulator) findBatch(id string) *batchJob {
	if i := slices.IndexFunc(s.batches, func(job *batchJob) bool { return job.id == id }); i >= 0 {
		return s.batches[i]
	}
	return nil
}

func (job *batchJob) running() bool { return job.State == "PENDING" || job.State == "RUNNING" }

func (s *Simulator) pollBatch(w http.ResponseWriter, r *http.Request) {
	s.batchMu.Lock()
	job := s.findBatch(r.PathValue("id"))
	if job == nil {
		s.batchMu.Unlock()
		refuse(w, notFound("Requested entity was not found."))
		return
	}
	job.Polls++
	switch {
	case !job.running():
	case !isOpen(job.batching.Until):
		job.State = "RUNNING"
	case job.batching.End == Expired:
		job.State = "EXPIRED"
	case job.batching.End == BatchFailed:
		job.State = "FAILED"
	default:
		job.State, job.results = "SUCCEEDED", s.runBatch(job.Model, job.lines)
	}
	reply, fault := encode(job.describe()), nth(job.batching.PollFaults, job.Polls)
	s.batchMu.Unlock()
	s.deliverOrFail(w, r, reply, fault)
}

func (s *Simulator) cancelBatch(w http.ResponseWriter, r *http.Request) {
	s.batchMu.Lock()
	defer s.batchMu.Unlock()
	id, ok := strings.CutSuffix(r.PathValue("id"), ":cancel")
	job := s.findBatch(id)
	if !ok || job == nil {
		refuse(w, notFound("Requested entity was not found."))
		return
	}
	if job.running() {
		job.State, job.results = "CANCELLED", s.runBatch(job.Model, job.lines[:min(job.batching.DoneWhenCancelled, len(job.lines))])
	}
	writeJSON(w, http.StatusOK, object{})
}

func (s *Simulator) listBatches(w http.ResponseWriter, r *http.Request) {
	s.batchMu.Lock()
	var all []object
	for _, job := range slices.Backward(s.batches) {
		all = append(all, job.describe())
	}
	s.batchMu.Unlock()
	writePage(w, r, "operations", all)
}

// downloadResults reports whether id is the file of a batch's results, which it has then served.
func (s *Simulator) downloadResults(w http.ResponseWriter, r *http.Request, id string) bool {
	s.batchMu.Lock()
	job := s.findBatch(strings.TrimPrefix(id, "batch-"))
	if job == nil || job.results == nil {
		s.batchMu.Unlock()
		return false
	}
	job.Downloads++
	results, fault := job.results, nth(job.batching.DownloadFaults, job.Downloads)
	s.batchMu.Unlock()
	w.Header().Set("Content-Type", "application/octet-stream")
	s.deliverOrFail(w, r, results, fault)
	return true
}

// runBatch answers and bills the lines. Google keeps their order; reversing it shows up a client that relies on that.
func (s *Simulator) runBatch(id string, lines [][]byte) []byte {
	var results [][]byte
	for _, line := range lines {
		results = append(results, append(encode(s.runBatchLine(id, line)), '\n'))
	}
	slices.Reverse(results)
	return slices.Concat(results...)
}

func (s *Simulator) runBatchLine(id string, text []byte) object {
	var line struct {
		Key     string
		Request contentRequest
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	var unreadable *apiError
	if err := decoder.Decode(&line); err != nil {
		unreadable = invalid("Invalid JSON payload received. %v", err)
	}
	m, _ := findModel(id)
	o, malformed := line.Request.order(target{backend: Gemini, id: id, model: m})
	o.Body, o.Tier = text, "batch"
	failure := cmp.Or(unreadable, malformed, s.resolveLinks(&o), line.Request.GenerationConfig.check(m, Gemini), o.check())
	s.record(&o.Call)
	var b Behaviour
	if failure == nil {
		b = s.decide(o.Call)
		failure = b.failure(o.Call, s.options.Key)
	}
	if failure != nil {
		s.recordOutcome(o.Number, failure.code, 0)
		code := cmp.Or(map[string]int{"INVALID_ARGUMENT": 3, "RESOURCE_EXHAUSTED": 8, "UNAVAILABLE": 14}[failure.status], 13)
		return object{"key": line.Key, "error": object{"code": code, "message": failure.message}}
	}
	a := s.answer(o, b)
	s.recordOutcome(o.Number, http.StatusOK, a.cost)
	return object{"response": a.contentReply(o, b), "key": line.Key}
}

func (job *batchJob) describe() object {
	metadata := object{
		"@type": "type.googleapis.com/google.ai.generativelanguage.v1main.GenerateContentBatch",
		"name":  job.Name, "model": "models/" + job.Model, "displayName": job.Label, "state": "BATCH_STATE_" + job.State,
	}
	operation := object{"name": job.Name, "metadata": metadata}
	if !job.running() {
		operation["done"] = true
	}
	if job.results != nil {
		output := object{"responsesFile": "files/batch-" + job.id}
		metadata["output"], operation["response"] = output, output
	}
	if job.State == "FAILED" {
		operation["error"] = object{"code": 13, "message": "The batch could not be processed."}
	}
	return operation
}

package simulator

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"
)

// object is a JSON object in a reply.
type object = map[string]any

// An exchange is a generating request in one of the APIs' dialects.
type exchange struct {
	call Call
	// refusal is set when the request is invalid.
	refusal *apiError
	// unroutable, if set, refuses a valid request that nobody will serve on its terms.
	unroutable func(Behaviour) *apiError
	// errorBody words an error in the dialect.
	errorBody func(*apiError) object
	// work produces the reply and its price in nano-dollars.
	work func(Call, Behaviour) (reply object, cost int64)
}

// serve logs an exchange, bills it and replies as the script says.
func (s *Simulator) serve(w http.ResponseWriter, r *http.Request, x exchange) {
	s.record(&x.call)
	if x.refusal != nil {
		s.recordOutcome(x.call.Number, x.refusal.code, 0)
		writeJSON(w, x.refusal.code, x.errorBody(x.refusal))
		return
	}

	b, admitted := s.admit()
	due, dismiss := time.After(0), func() {}
	if admitted {
		dismiss = sync.OnceFunc(s.dismiss)
		defer dismiss()
		b = s.decide(x.call)
		due = time.After(s.options.Latency + b.Delay)
	}
	failure := b.failure(x.call, s.options.Key)
	if failure == nil && x.unroutable != nil {
		failure = x.unroutable(b)
	}
	var (
		status = http.StatusOK
		reply  object
		cost   int64
	)
	if failure == nil || b.Fault == DeadlineExceeded {
		reply, cost = x.work(x.call, b)
	}
	if failure != nil {
		status, reply = failure.code, x.errorBody(failure)
		if b.RetryAfter >= time.Second && x.call.Backend == OpenRouter {
			w.Header().Set("Retry-After", strconv.Itoa(int(b.RetryAfter.Seconds())))
		}
	}
	s.recordOutcome(x.call.Number, status, cost)

	if await(r, due) && (b.Wait == nil || await(r, b.Wait)) {
		body := encode(reply)
		dismiss() // before the reply, which a client may answer with its next call
		deliver(w, r, status, body, b.Fault)
	}
}

// await reports whether event came before the client left.
func await[T any](r *http.Request, event <-chan T) bool {
	select {
	case <-event:
		return true
	case <-r.Context().Done():
		return false
	}
}

// deliver sends a reply, breaking it on the way if fault says so.
func deliver(w http.ResponseWriter, r *http.Request, status int, body []byte, fault Fault) {
	switch fault {
	case Dropped:
		panic(http.ErrAbortHandler)
	case Cut, CutLate, Stalled:
		writeHeader(w, status, len(body))
		sent := len(body) / 2
		if fault == CutLate {
			sent = len(body) - 1
		}
		_, _ = w.Write(body[:sent])
		_ = http.NewResponseController(w).Flush()
		if fault == Stalled {
			<-r.Context().Done()
		}
		panic(http.ErrAbortHandler)
	case CutUnmarked:
		w.Header().Set("Transfer-Encoding", "identity") // has net/http end the body by closing the connection
		_, _ = w.Write(body[:len(body)/2])
	case Endless:
		_, err := io.WriteString(w, `{"candidates":[{"content":{"parts":[{"inlineData":{"mimeType":"image/png","data":"`)
		for filler := bytes.Repeat([]byte("A"), 1<<20); err == nil; {
			_, err = w.Write(filler)
		}
	case ProxyPage:
		writePortalPage(w, http.StatusOK)
	case ProxyNotFound:
		writePortalPage(w, http.StatusNotFound)
	case Portal:
		http.Redirect(w, r, portalPath, http.StatusFound)
	case Malformed:
		writeBody(w, status, slices.Concat(body[:len(body)/2], []byte("\n<html>upstream reset</html>")))
	default:
		writeBody(w, status, body)
	}
}

// deliverOrFail answers a request that costs nothing, or gives the error reply that fault stands for.
func (s *Simulator) deliverOrFail(w http.ResponseWriter, r *http.Request, body []byte, fault Fault) {
	if failure := (Behaviour{Fault: fault}).failure(Call{}, s.options.Key); failure != nil {
		w.Header().Del("Content-Type")
		refuse(w, failure)
		return
	}
	deliver(w, r, http.StatusOK, body, fault)
}

const portalPath = "/portal"

func writePortalPage(w http.ResponseWriter, status int) {
	w.Header().Set("Content-Type", "text/html")
	writeBody(w, status, []byte("<!DOCTYPE html><html><body>Sign in to use this network.</body></html>"))
}

func writeJSON(w http.ResponseWriter, status int, reply object) {
	writeBody(w, status, encode(reply))
}

func writeBody(w http.ResponseWriter, status int, body []byte) {
	writeHeader(w, status, len(body))
	_, _ = w.Write(body) // A client that left is not the service's problem.
}

func writeHeader(w http.ResponseWriter, status, length int) {
	w.Header().Set("Content-Type", cmp.Or(w.Header().Get("Content-Type"), "application/json; charset=UTF-8"))
	w.Header().Set("Content-Length", strconv.Itoa(length))
	w.WriteHeader(status)
}

func encode(reply any) []byte {
	body, err := json.Marshal(reply)
	if err != nil {
		panic(err) // Replies are built here, from plain values.
	}
	return body
}

package simulator

import (
	"cmp"
	"fmt"
	"net/http"
	"strconv"
	"strings"
)

// OpenRouterPath follows the simulator's address in the base URL for OpenRouter.
const OpenRouterPath = "/api/v1"

// Models that only OpenRouter serves.
const (
	// ForeignModel is another vendor's, and reads only text.
	ForeignModel = "acme/scribe"
	// RouterModel picks another model for each call, so it lists no price.
	RouterModel = "openrouter/auto"
)

// routerModels go by OpenRouter's ids. It lacks one of Google's, as it often does.
func routerModels() []model {
	all := []model{{id: ForeignModel, rates: rates{input: 200, output: 800}, maxOutput: 4096, thinking: "low medium high"}, {id: RouterModel, rates: rates{input: 2000, output: 9000}}}
	for _, m := range models() {
		if (m.kind == textModel || m.kind == imageModel) && m.id != "gemini-helium" {
			m.id = "google/" + m.id
			all = append(all, m)
		}
	}
	return all
}

func (s *Simulator) routeOpenRouter() {
	s.routes.HandleFunc("POST "+OpenRouterPath+"/chat/completions", s.chat)
	s.routes.HandleFunc("GET "+OpenRouterPath+"/models", s.listRouterModels) // public, as the real one is
	s.routes.HandleFunc("GET "+OpenRouterPath+"/key", guarded(s.checkRouterKey, routerError, func(w http.ResponseWriter, _ *http.Request) {
		writeJSON(w, http.StatusOK, object{"data": object{"label": "simulated", "limit": nil, "usage": dollars(s.Bill()), "is_free_tier": false}})
	}))
}

func (s *Simulator) checkRouterKey(r *http.Request) *apiError {
	if r.Header.Get("Authorization") != "Bearer "+s.options.Key {
		return unauthenticated("User not found.")
	}
	return nil
}

func routerError(e *apiError) object {
	body := object{"code": e.code, "message": e.message}
	if e.metadata != nil {
		body["metadata"] = e.metadata
	}
	return object{"error": body}
}

// routerFailure words a fault as OpenRouter does. Those of a provider pass through.
func routerFailure(fault Fault, upstream *apiError) *apiError {
	switch fault {
	case BadKey, BadNewKey:
		return unauthenticated("User not found.")
	case NoCredit:
		return &apiError{code: http.StatusPaymentRequired, message: "Insufficient credits. Add more using https://openrouter.ai/settings/credits"}
	case SpendingCap:
		return denied("Key limit exceeded (monthly limit). Manage it using https://openrouter.ai/settings/keys")
	case DailyQuota, FreeTier:
		return exhausted("Rate limit exceeded: free-models-per-day.")
	case ModelRetired:
		return notFound("No endpoints found for this model.")
	case PromptBlocked, Screened, Moderated:
		return &apiError{code: http.StatusForbidden, message: "This model requires moderation. Your input was flagged.", metadata: object{"reasons": []string{"violence"}}}
	}
	if upstream == nil {
		return nil
	}
	return &apiError{code: upstream.code, message: "Provider returned error", metadata: object{"provider_name": "Google", "raw": string(encode(googleError(upstream)))}}
}

// ModelLists returns how many times OpenRouter's list has been read from its start.
func (s *Simulator) ModelLists() int { return int(s.modelLists.Load()) }

// ListPrice has OpenRouter's list give other rates for a model: US dollars a
// token, under such names as "prompt" and "completion". Bills do not change.
func (s *Simulator) ListPrice(id string, perToken map[string]string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.listedPrices[id] = object{}
	for name, rate := range perToken {
		s.listedPrices[id][name] = rate
	}
}

func (s *Simulator) listRouterModels(w http.ResponseWriter, r *http.Request) {
	const pageSize = 10 // short, so that every client has to turn a page
	var all []object
	for _, m := range routerModels() {
		if wanted := cmp.Or(r.FormValue("output_modalities"), "text"); wanted == "all" || strings.Contains(wanted, "image") == (m.kind == imageModel) {
			all = append(all, describeForRouter(m))
		}
	}
	s.mu.Lock()
	for _, entry := range all {
		if pricing, ok := s.listedPrices[entry["id"].(string)]; ok {
			entry["pricing"] = pricing
		}
	}
	s.mu.Unlock()
	start, _ := strconv.Atoi(r.FormValue("offset"))
	if start = min(max(start, 0), len(all)); start == 0 {
		s.modelLists.Add(1)
	}
	end, links := min(start+pageSize, len(all)), object{"next": nil}
	if end < len(all) {
		links["next"] = fmt.Sprintf("%s/models?offset=%d&limit=%d", OpenRouterPath, end, pageSize)
	}
	writeJSON(w, http.StatusOK, object{"data": all[start:end], "links": links, "total_count": len(all)})
}

func describeForRouter(m model) object {
	inputs, outputs, pricing := []string{"text", "image", "file", "audio", "video"}, []string{"text"}, m.rates.perToken()
	pricing["web_search"] = decimal(searchPrice)
	switch {
	case m.id == ForeignModel:
		inputs = inputs[:1]
	case m.id == RouterModel:
		pricing = object{"prompt": "-1", "completion": "-1"}
	case m.kind == imageModel:
		inputs, outputs = inputs[:2], []string{"image", "text"}
	case m.longRates != rates{}:
		long := m.longRates.perToken()
		long["min_prompt_tokens"] = 200_000
		pricing["overrides"] = []object{long}
	}
	return object{
		"id": m.id, "name": m.id, "context_length": m.inputLimit(), "pricing": pricing, "expiration_date": nil,
		"architecture": object{"input_modalities": inputs, "output_modalities": outputs},
		"top_provider": object{"max_completion_tokens": m.outputLimit(), "is_moderated": false},
	}
}

func (r rates) perToken() object {
	pricing := object{}
	for name, rate := range map[string]int64{"prompt": r.input, "completion": r.output, "audio": r.audioInput, "input_cache_read": r.cached, "image_output": r.media} {
		if rate > 0 {
			pricing[name] = decimal(rate)
		}
	}
	return pricing
}

func dollars(nanos int64) float64 { return float64(nanos) / 1e9 }

func decimal(nanos int64) string { return strconv.FormatFloat(dollars(nanos), 'f', -1, 64) }

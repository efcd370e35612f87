package openrouter

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/gemdeck/gemdeck/providers"
)

const (
	newKeyAdvice     = "Get a key at https://openrouter.ai/keys."
	waitAdvice       = "Too many requests for now. Wait a minute and try again."
	statusOverloaded = 529
)

// A refusal is OpenRouter's error object. It comes with an error status or,
// once a provider has the request, inside a reply with status 200.
type refusal struct {
	Code     any // a number, but some providers' strings get through
	Message  string
	Metadata struct {
		ErrorType string `json:"error_type"`
		Reasons   []string
		Raw       any // the provider's own error
	}

	httpStatus int
	delay      time.Duration
}

func parseRefusal(response *http.Response, body []byte) *refusal {
	var envelope struct{ Error refusal }
	_ = json.Unmarshal(body, &envelope) // a proxy's page is not JSON
	r := &envelope.Error
	r.httpStatus, r.Message = response.StatusCode, cmp.Or(r.Message, string(body), http.StatusText(response.StatusCode))
	r.delay, _ = time.ParseDuration(response.Header.Get("Retry-After") + "s")
	return r
}

func (r *refusal) status() int {
	code, _ := r.Code.(float64)
	return cmp.Or(r.httpStatus, int(code), http.StatusBadGateway)
}

func (r *refusal) words() string {
	words := append([]string{r.Message}, r.Metadata.Reasons...)
	if r.Metadata.Raw != nil {
		words = append(words, fmt.Sprint(r.Metadata.Raw))
	}
	return strings.Join(words, ": ")
}

func (r *refusal) mentions(keywords ...string) bool {
	words := strings.ToLower(r.words() + " " + r.Metadata.ErrorType)
	return slices.ContainsFunc(keywords, func(keyword string) bool { return strings.Contains(words, keyword) })
}

// aboutContent reports whether moderation, a guardrail or the model turned the prompt down.
func (r *refusal) aboutContent() bool {
	return len(r.Metadata.Reasons) > 0 || r.Metadata.ErrorType == "refusal" ||
		r.mentions("content_policy_violation", "prohibited_content") ||
		r.status() == http.StatusForbidden && r.mentions("flagged", "request blocked")
}

// errorFor gives a refusal its kind and the next step.
func (c *Client) errorFor(r *refusal) *providers.Error {
	failure := r.diagnose()
	failure.Message += fmt.Sprintf(" (error %d from %s: %s)", r.status(), service, c.quote(r.words()))
	switch {
	case failure.Cause == providers.RateLimited, slices.Contains([]int{http.StatusInternalServerError, http.StatusServiceUnavailable, statusOverloaded}, r.httpStatus):
		failure.Retryable, failure.RetryAfter = true, max(r.delay, 0)
		failure.Busy = r.httpStatus != http.StatusInternalServerError
	case r.status() >= 500, r.status() == http.StatusRequestTimeout:
		failure.MaybeBilled = true // a provider had the request, and may have worked on it
	}
	return failure
}

func (r *refusal) diagnose() *providers.Error {
	switch status := r.status(); {
	case status >= 500, status == http.StatusRequestTimeout:
		return advise(providers.Failed, "The model's provider is overloaded or failing. Try again shortly, or use another model.").Because(providers.Overloaded)
	case status < 400:
		return advise(providers.Failed, "The address redirects elsewhere, which is not followed. Set OPENROUTER_BASE_URL to the final address.")
	case status == http.StatusUnauthorized:
		return advise(providers.BadCredential, "The OpenRouter key was refused. "+newKeyAdvice)
	case status == http.StatusPaymentRequired && r.delay > 0: // the credit is only tied up in requests under way
		return advise(providers.QuotaExceeded, waitAdvice).Because(providers.RateLimited)
	case status == http.StatusPaymentRequired:
		return advise(providers.QuotaExceeded, "The OpenRouter account lacks the credit for this call. Add some at https://openrouter.ai/settings/credits.").Because(providers.NoCredit)
	case status == http.StatusTooManyRequests && r.mentions("per-day"):
		return advise(providers.QuotaExceeded, "The daily quota of free requests is used up. Use a paid model, or wait until midnight UTC.").Because(providers.DailyQuota)
	case status == http.StatusTooManyRequests:
		return advise(providers.QuotaExceeded, waitAdvice).Because(providers.RateLimited)
	case status == http.StatusForbidden && r.mentions("limit exceeded"):
		return advise(providers.QuotaExceeded, "The key has reached its spending limit. Raise it at https://openrouter.ai/keys.").Because(providers.SpendingCap)
	case status == http.StatusForbidden:
		return advise(providers.BadCredential, "The key may not make this request. Check its guardrails at https://openrouter.ai/settings, or use another model.")
	case status == http.StatusNotFound && r.mentions("max price"):
		return advise(providers.ModelUnavailable, "No provider serves this model now at the price that was held against the budget. Try again later, use another model, "+
			"or renew the prices with `gemdeck models --live --provider openrouter`.")
	case status == http.StatusNotFound, r.mentions("not a valid model"):
		return advise(providers.ModelUnavailable, "No provider serves this model for this request. Choose one that `gemdeck models --live --provider openrouter` lists, "+
			"and check the account's privacy settings and any base URL.")
	case status == http.StatusRequestEntityTooLarge:
		return advise(providers.BadRequest, "The request is too large. Send fewer or smaller inputs, or use backend gemini.")
	}
	return advise(providers.BadRequest, "The request was refused. Change what the message names and try again.")
}

func advise(kind providers.ErrorKind, advice string) *providers.Error {
	return &providers.Error{Kind: kind, Message: advice}
}

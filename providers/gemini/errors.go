package gemini

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"time"

	"google.golang.org/genai"

	"github.com/gemdeck/gemdeck/providers"
)

const (
	newKeyAdvice  = "Get a key at https://aistudio.google.com/apikey."
	billingAdvice = "https://aistudio.google.com/billing"
	signInAdvice  = "Run `gcloud auth application-default login`, or set GOOGLE_APPLICATION_CREDENTIALS to a service-account file."
)

// refusal is a reply with an error status.
type refusal struct {
	status int
	// fromAPI is set when the service itself wrote it, and not a proxy or a portal.
	fromAPI  bool
	code     string // the Interactions API's name for it
	message  string
	keywords string // the message and every machine-readable name in the reply, in lower case
	delay    time.Duration
}

func parseRefusal(response *http.Response, body []byte, redact func(string) string) refusal {
	var envelope struct {
		Error struct {
			Message, Status string
			Code            any // a number, but a string in the Interactions API
			Details         []struct {
				Reason, RetryDelay string
				Violations         []struct{ QuotaID string }
			}
		}
	}
	// Some endpoints wrap the error in an array, and a proxy's page is not JSON at all.
	_ = json.Unmarshal([]byte(strings.Trim(string(body), "[] \t\r\n")), &envelope)
	e := envelope.Error
	r := refusal{status: response.StatusCode, message: redact(cmp.Or(e.Message, string(body), http.StatusText(response.StatusCode)))}
	r.fromAPI = e.Message != "" || e.Status != ""
	r.code, _ = e.Code.(string)
	keywords := []string{r.message, e.Status, fmt.Sprint(e.Code)}
	r.delay, _ = time.ParseDuration(response.Header.Get("Retry-After") + "s")
	for _, detail := range e.Details {
		keywords = append(keywords, detail.Reason)
		for _, violation := range detail.Violations {
			keywords = append(keywords, violation.QuotaID)
		}
		if delay, err := time.ParseDuration(detail.RetryDelay); err == nil {
			r.delay = delay
		}
	}
	r.keywords = strings.ToLower(strings.Join(keywords, "\n"))
	return r
}

func (r refusal) mentions(keywords ...string) bool {
	for _, keyword := range keywords {
		if strings.Contains(r.keywords, keyword) {
			return true
		}
	}
	return false
}

var zeroLimit = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`limit: 0(\D|$)`) })

// errorFor gives a refusal its kind and the next step.
func (c *Client) errorFor(r refusal, model string) *providers.Error {
	failure := c.diagnose(r, cmp.Or(model, "this model"))
	failure.Message += fmt.Sprintf(" (HTTP %d from %s: %s)", r.status, c.service(), providers.Excerpt(r.message))
	switch {
	case failure.Cause == providers.RateLimited, r.status == http.StatusInternalServerError, r.status == http.StatusServiceUnavailable:
		failure.Retryable, failure.RetryAfter = true, max(r.delay, 0)
		failure.Busy = r.status != http.StatusInternalServerError
	case r.status >= 500, r.status == http.StatusRequestTimeout, r.status == statusCancelled:
		failure.MaybeBilled = true // a gateway gave up, and the model may have carried on
	}
	return failure
}

const statusCancelled = 499

func (c *Client) diagnose(r refusal, model string) *providers.Error {
	switch {
	case r.status >= 500, r.status == http.StatusRequestTimeout, r.status == statusCancelled:
		return advise(providers.Failed, "The service is overloaded or failing. Try again shortly, or use another model.").Because(providers.Overloaded)
	case r.status < 400:
		return advise(providers.Failed, "The address redirects elsewhere, which is not followed. Set the base URL to the final address.")
	case r.status == http.StatusPaymentRequired, r.mentions("prepayment credits"):
		return advise(providers.QuotaExceeded, "The project's prepaid credits are used up. Add credit on its billing page: "+billingAdvice).Because(providers.NoCredit)
	case r.status == http.StatusTooManyRequests:
		return quotaError(r, model)
	case blocksContent(r.code), r.status == http.StatusBadRequest && r.mentions("usage guidelines", "responsible ai"):
		return advise(providers.ContentBlocked, "The request was blocked. Change the prompt or the inputs before trying again.")
	case r.status == http.StatusUnauthorized && c.onVertex():
		return advise(providers.BadCredential, "The Google Cloud credential was refused. "+signInAdvice)
	case r.status == http.StatusUnauthorized, r.mentions("api_key_invalid", "api key not valid", "api key expired"):
		return advise(providers.BadCredential, "The Gemini API key was refused. "+newKeyAdvice)
	case r.mentions("multiple authentication credentials"):
		return advise(providers.BadCredential, "The service does not take this kind of key for this request. "+newKeyAdvice)
	case r.mentions("location is not supported", "not available in your country"):
		return advise(providers.Failed, "This backend does not serve your region without billing, or at all. Enable billing, or use backend vertex or openrouter.").Because(providers.BadRegion)
	case r.mentions("billing"):
		return advise(providers.QuotaExceeded, "The project needs billing for this. Enable it, then try again.").Because(providers.BillingOff)
	case (r.status == http.StatusForbidden || r.status == http.StatusNotFound) && !c.onVertex() && r.mentions("the file", "files/"):
		return advise(providers.FileGone, "The stored file has expired or was deleted. Try again.")
	case r.status == http.StatusForbidden && r.mentions("storage.objects", "youtube", "caller does not have permission"):
		return advise(providers.BadRequest, "The service may not read an input. A YouTube video must be public, and a gs:// object readable by the project.")
	case r.status == http.StatusForbidden && c.onVertex():
		return advise(providers.BadCredential, "The project may not use Vertex AI. Check GCP_PROJECT_ID, enable aiplatform.googleapis.com, and grant the Vertex AI User role.")
	case r.status == http.StatusForbidden:
		return advise(providers.BadCredential, "The key may not use the Gemini API. Check its restrictions, or replace it. "+newKeyAdvice)
	case r.status == http.StatusNotFound:
		return advise(providers.ModelUnavailable, c.missingAdvice(model))
	case r.status == http.StatusRequestEntityTooLarge:
		return advise(providers.BadRequest, "The request is too large. Send fewer or smaller inputs.")
	}
	return advise(providers.BadRequest, "The request was refused. Change what the message names and try again.")
}

// blocksContent reports whether one of the Interactions API's error codes is a refusal of the content.
func blocksContent(code string) bool {
	return code == "content_blocked" || code == "jailbreak" || finishOf(genai.FinishReason(strings.ToUpper(code))) == providers.Blocked
}

// quotaError tells the quotas apart in order of precedence: a zero limit
// comes with a retry delay too, though no wait will lift it.
func quotaError(r refusal, model string) *providers.Error {
	cause, advice := providers.RateLimited, "Too many requests for now. Wait a minute and try again."
	switch {
	case zeroLimit().MatchString(r.keywords):
		cause, advice = providers.NoFreeTier, fmt.Sprintf("This key has no quota for %s, which usually means that it has no free tier. Enable billing at %s, or use another model.", model, billingAdvice)
	case r.mentions("spending cap"):
		cause, advice = providers.SpendingCap, "The project has reached its spending cap. Raise it on the billing page: "+billingAdvice
	case r.mentions("perday"), r.code == "quota_exceeded", r.delay > time.Hour:
		cause, advice = providers.DailyQuota, fmt.Sprintf("The daily quota for %s is used up until midnight Pacific time. Use another model, or enable billing for a larger quota.", model)
	}
	return advise(providers.QuotaExceeded, advice).Because(cause)
}

func (c *Client) missingAdvice(model string) string {
	if known, ok := c.catalogue.Find(model); ok && known.Replacement != "" {
		return fmt.Sprintf("%s is not available here. Use %s instead.", model, known.Replacement)
	}
	return fmt.Sprintf("Could not find %s. Choose one that `gemdeck models` lists, and check any base URL or location.%s", model, c.catalogue.DidYouMean(model))
}

func advise(kind providers.ErrorKind, advice string) *providers.Error {
	return &providers.Error{Kind: kind, Message: advice}
}

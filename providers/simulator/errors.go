package simulator

import (
	"cmp"
	"fmt"
	"net/http"
	"strconv"
	"time"
)

// apiError is an error reply, in the terms of google.rpc.Status.
type apiError struct {
	code     int
	status   string
	message  string
	details  []object
	metadata object // OpenRouter's
}

func googleError(e *apiError) object {
	body := object{"code": e.code, "status": e.status, "message": e.message}
	if e.details != nil {
		body["details"] = e.details
	}
	return object{"error": body}
}

func refuse(w http.ResponseWriter, e *apiError) {
	writeJSON(w, e.code, googleError(e))
}

func invalid(format string, args ...any) *apiError {
	return &apiError{code: http.StatusBadRequest, status: "INVALID_ARGUMENT", message: fmt.Sprintf(format, args...)}
}

func failedPrecondition(message string) *apiError {
	return &apiError{code: http.StatusBadRequest, status: "FAILED_PRECONDITION", message: message}
}

func unauthenticated(message string) *apiError {
	return &apiError{code: http.StatusUnauthorized, status: "UNAUTHENTICATED", message: message}
}

func denied(message string) *apiError {
	return &apiError{code: http.StatusForbidden, status: "PERMISSION_DENIED", message: message}
}

func notFound(format string, args ...any) *apiError {
	return &apiError{code: http.StatusNotFound, status: "NOT_FOUND", message: fmt.Sprintf(format, args...)}
}

func exhausted(message string) *apiError {
	return &apiError{code: http.StatusTooManyRequests, status: "RESOURCE_EXHAUSTED", message: message}
}

func (e *apiError) with(kind string, detail object) *apiError {
	detail["@type"] = "type.googleapis.com/google.rpc." + kind
	e.details = append(e.details, detail)
	return e
}

func (e *apiError) because(reason string) *apiError {
	return e.with("ErrorInfo", object{"reason": reason, "domain": "googleapis.com"})
}

func badKey() *apiError {
	return invalid("API key not valid. Please pass a valid API key.").because("API_KEY_INVALID")
}

func badToken() *apiError {
	return unauthenticated("Request had invalid authentication credentials. Expected OAuth 2 access token, login cookie or other valid authentication credential.").
		because("ACCESS_TOKEN_TYPE_UNSUPPORTED")
}

func fileGone(id string) *apiError {
	return denied("You do not have permission to access the File " + id + " or it may not exist.")
}

func retired(id, successor string) *apiError {
	return notFound("This model models/%s is no longer available. Please update your code to use models/%s for the latest features and improvements.", id, successor)
}

// overQuota always carries a retry delay, as the real reply does even when
// waiting cannot help.
func overQuota(model, quota string, limit int, delay time.Duration) *apiError {
	const metric = "generativelanguage.googleapis.com/generate_content_requests"
	seconds := strconv.FormatFloat(delay.Seconds(), 'f', -1, 64) + "s"
	message := fmt.Sprintf("You exceeded your current quota, please check your plan and billing details.\n"+
		"* Quota exceeded for metric: %s, limit: %d, model: %s\nPlease retry in %s.", metric, limit, model, seconds)
	return exhausted(message).
		with("QuotaFailure", object{"violations": []object{{"quotaMetric": metric, "quotaId": quota}}}).
		with("RetryInfo", object{"retryDelay": seconds})
}

// failure returns the error reply that the behaviour asks for, if any.
func (b Behaviour) failure(call Call, key string) *apiError {
	if call.Backend == OpenRouter {
		call.Backend = Gemini
		return routerFailure(b.Fault, b.failure(call, key))
	}
	delay := cmp.Or(b.RetryAfter, 10*time.Millisecond)
	switch b.Fault {
	case BadKey:
		if call.Backend != Gemini {
			return badToken()
		}
		return badKey()
	case BadNewKey:
		return badToken()
	case BillingOff:
		return failedPrecondition("Gemini API free tier is not available in your country. Please enable billing on your project in Google AI Studio.")
	case BadRegion:
		return failedPrecondition("User location is not supported for the API use.")
	case NoCredit:
		return &apiError{code: http.StatusPaymentRequired, status: "RESOURCE_EXHAUSTED", message: "Your prepayment credits are depleted. Please manage your project and billing."}
	case KeyBlocked:
		return denied("Requests to this API generativelanguage.googleapis.com are blocked.").because("API_KEY_SERVICE_BLOCKED")
	case KeySuspended:
		return denied("Permission denied: Consumer 'api_key:" + key + "' has been suspended.").because("CONSUMER_SUSPENDED")
	case FileGone:
		return fileGone("expired")
	case ModelRetired:
		return retired(call.Model, "gemini-3.8-flash")
	case FreeTier:
		return overQuota(call.Model, "GenerateRequestsPerMinutePerProjectPerModel-FreeTier", 0, delay)
	case SpendingCap:
		return exhausted("Your project has exceeded its monthly spending cap. Please go to AI Studio to manage your project spend cap.")
	case DailyQuota:
		return overQuota(call.Model, "GenerateRequestsPerDayPerProjectPerModel-FreeTier", 250, delay)
	case RateLimited:
		return overQuota(call.Model, "GenerateRequestsPerMinutePerProjectPerModel", 60, delay)
	case RateLimitedBare:
		return exhausted("Resource has been exhausted (e.g. check quota).")
	case Moderated:
		return &apiError{code: http.StatusBadRequest, status: "SAFETY", message: "The prompt could not be submitted. It contains words that violate the usage guidelines."}
	case TwoCredentials:
		return invalid("Multiple authentication credentials received. Please pass only one.")
	case Internal:
		return &apiError{code: http.StatusInternalServerError, status: "INTERNAL", message: "An internal error has occurred."}
	case Overloaded:
		return &apiError{code: http.StatusServiceUnavailable, status: "UNAVAILABLE", message: "The model is overloaded. Please try again later."}
	case DeadlineExceeded:
		return &apiError{code: http.StatusGatewayTimeout, status: "DEADLINE_EXCEEDED", message: "Deadline expired before operation could complete."}
	}
	return nil
}

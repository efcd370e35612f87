package gemini

import (
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/gemdeck/gemdeck/providers"
)

func TestRefusals(t *testing.T) {
	const delay = `{"retryDelay":"21s"}`
	type want = providers.Error // its Message is a part of the advice
	for _, tc := range []struct {
		status           int
		message, details string
		want             want
	}{
		{400, "Bad.", `{"reason":"API_KEY_INVALID"}`, want{Kind: providers.BadCredential, Message: "Get a key"}},
		{400, "Unsupported MIME type", "", want{Kind: providers.BadRequest, Message: "Unsupported MIME type"}},
		{400, "Please enable billing on your project.", "", want{Kind: providers.QuotaExceeded, Cause: providers.BillingOff, Message: "needs billing"}},
		{400, "User location is not supported for the API use.", "", want{Kind: providers.Failed, Cause: providers.BadRegion, Message: "your region"}},
		{401, "Bad.", `{"reason":"ACCESS_TOKEN_TYPE_UNSUPPORTED"}`, want{Kind: providers.BadCredential, Message: "Get a key"}},
		{402, "Your prepayment credits are depleted.", "", want{Kind: providers.QuotaExceeded, Cause: providers.NoCredit, Message: "Add credit"}},
		{429, "Your prepayment credits are depleted.", delay, want{Kind: providers.QuotaExceeded, Cause: providers.NoCredit, Message: "Add credit"}},
		{403, "Blocked.", `{"reason":"API_KEY_SERVICE_BLOCKED"}`, want{Kind: providers.BadCredential, Message: "restrictions"}},
		{403, "Consumer 'api_key:" + testKey + "' is suspended.", "", want{Kind: providers.BadCredential, Message: "api_key:[redacted]"}},
		{403, strings.Repeat("x", 590) + url.QueryEscape(testKey), "", want{Kind: providers.BadCredential, Message: "x[redacted]"}},
		{403, "You do not have permission to access the File abc or it may not exist.", "", want{Kind: providers.FileGone, Message: "expired"}},
		{404, "This model is no longer available. Use gemini-9.", "", want{Kind: providers.ModelUnavailable, Message: "gemini-9"}},
		{429, "Check your plan and billing details. limit: 0, model: x", delay, want{Kind: providers.QuotaExceeded, Cause: providers.NoFreeTier, Message: "no free tier"}},
		{429, "Over its monthly spending cap.", delay, want{Kind: providers.QuotaExceeded, Cause: providers.SpendingCap, Message: "billing page"}},
		{429, "Over.", `{"violations":[{"quotaId":"RequestsPerMinute"},{"quotaId":"RequestsPerDay-FreeTier"}]},` + delay,
			want{Kind: providers.QuotaExceeded, Cause: providers.DailyQuota, Message: "midnight Pacific"}},
		{429, "Check your plan and billing details. limit: 10", delay,
			want{Kind: providers.QuotaExceeded, Cause: providers.RateLimited, Message: "Wait a minute", Retryable: true, Busy: true, RetryAfter: 21 * time.Second}},
		{429, "Over.", "", want{Kind: providers.QuotaExceeded, Cause: providers.RateLimited, Message: "Wait a minute", Retryable: true, Busy: true}},
		{500, "Oops.", "", want{Kind: providers.Failed, Cause: providers.Overloaded, Message: "Try again", Retryable: true}},
		{503, "Overloaded.", "", want{Kind: providers.Failed, Cause: providers.Overloaded, Message: "Try again", Retryable: true, Busy: true}},
		{502, "Bad gateway.", "", want{Kind: providers.Failed, Cause: providers.Overloaded, Message: "Try again", MaybeBilled: true}},
		{504, "Deadline.", "", want{Kind: providers.Failed, Cause: providers.Overloaded, Message: "Try again", MaybeBilled: true}},
	} {
		api := newRecorder(t, answer(tc.status, fmt.Sprintf(`{"error":{"code":%d,"message":%q,"details":[%s]}}`, tc.status, tc.message, tc.details)))
		c := studio(t, api.URL)
		_, generateErr := c.Generate(t.Context(), hello())
		_, videoErr := c.StartVideo(t.Context(), providers.VideoRequest{Model: "omni", Prompt: "x", Seconds: 3, Resolution: "720p"})
		for _, err := range []error{generateErr, videoErr} {
			got := *failureOf(t, err)
			if strings.Contains(got.Message, tc.want.Message) && !strings.Contains(got.Message, "test-key") {
				got.Message = tc.want.Message
			}
			if got != tc.want || api.count() != 2 {
				t.Errorf("%d %.60s: got %#v after %d requests", tc.status, tc.message, got, api.count())
			}
		}
	}
}

func TestAnUnreadableReplyMayBeBilled(t *testing.T) {
	for name, handler := range map[string]http.HandlerFunc{
		"dropped": func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		"cut": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Length", "999")
			fmt.Fprint(w, `{"candidates":[{"content":{"parts":[{"inlineData":{"data":"QUJD`)
		},
		"empty":        answer(200, ""),
		"a web page":   answer(200, "<html>"+testKey+strings.Repeat("<p>", 9999)),
		"wrong types":  answer(200, `{"candidates":[7],"usageMetadata":"x"}`),
		"not base64":   answer(200, `{"candidates":[{"content":{"parts":[{"inlineData":{"data":"!!!!"}}]}}]}`),
		"an error 200": answer(200, `{"error":{"message":"x"}}`),
	} {
		api := newRecorder(t, handler)
		_, err := studio(t, api.URL).Generate(t.Context(), hello())
		if f := failureOf(t, err); !f.MaybeBilled || f.Retryable || api.count() != 1 || len(f.Message) > 800 || strings.Contains(f.Message, testKey) {
			t.Errorf("%s: %#v after %d requests", name, f, api.count())
		}
	}
}

func TestGivingUpOnASentRequestMayBeBilled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	api := newRecorder(t, func(_ http.ResponseWriter, r *http.Request) {
		cancel()
		<-r.Context().Done()
	})
	if _, err := studio(t, api.URL).Generate(ctx, hello()); !failureOf(t, err).MaybeBilled {
		t.Errorf("%v is not marked as maybe billed", err)
	}
}

func TestARequestThatNeverLeftIsNotBilled(t *testing.T) {
	untrusted := httptest.NewUnstartedServer(answer(200, okReply))
	untrusted.Config.ErrorLog = log.New(io.Discard, "", 0)
	untrusted.StartTLS()
	defer untrusted.Close()
	_, err := studio(t, untrusted.URL).Generate(t.Context(), hello())
	if f := failureOf(t, err); f.MaybeBilled || !strings.Contains(f.Message, "Could not reach") {
		t.Errorf("%#v", f)
	}
	_, err = studio(t, untrusted.URL).Generate(t.Context(), providers.Request{Model: "../files"})
	if f := failureOf(t, err); f.MaybeBilled || f.Kind != providers.BadRequest {
		t.Errorf("%#v", f)
	}
}

func TestARedirectTakesNothingElsewhere(t *testing.T) {
	elsewhere := newRecorder(t, answer(200, okReply))
	api := newRecorder(t, http.RedirectHandler(elsewhere.URL, http.StatusTemporaryRedirect).ServeHTTP)
	_, err := studio(t, api.URL).Generate(t.Context(), hello())
	if f := failureOf(t, err); f.MaybeBilled || !strings.Contains(f.Message, "redirects") || elsewhere.count() != 0 {
		t.Errorf("%#v, and %d requests elsewhere", f, elsewhere.count())
	}
}

func TestNewRefusesBadSettingsWithoutQuotingSecrets(t *testing.T) {
	for _, config := range []Config{
		{}, {APIKey: "secret\nkey"}, {APIKey: "k", BaseURL: "user:secret@proxy"}, {Backend: providers.Vertex, Location: "example.com/x"},
	} {
		if _, err := New(config); err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("%+v: %v", config, err)
		}
	}
}

func FuzzReply(f *testing.F) {
	f.Add(200, okReply)
	f.Add(429, `[{"error":{"code":"x","details":[{"retryDelay":"-1s"}]}}]`)
	f.Fuzz(func(t *testing.T, status int, body string) {
		if status < 200 || status > 599 {
			t.Skip()
		}
		if _, err := studio(t, newRecorder(t, answer(status, body)).URL).Generate(t.Context(), hello()); err != nil {
			if f := failureOf(t, err); f.MaybeBilled && f.Retryable || f.RetryAfter < 0 || status == 200 && !f.MaybeBilled {
				t.Errorf("%#v", f)
			}
		}
	})
}

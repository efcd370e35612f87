package gemini

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"google.golang.org/genai"

	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/providers/wire"
)

// exchange is one operation's state. It travels through the SDK, in the
// request's context, to the transport.
type exchange struct {
	model       string
	paid        bool   // whether the service may bill it
	downloading string // the file being fetched, whose reply is a medium rather than JSON

	splicer  wire.Splicer
	lifter   wire.Lifter
	delivery wire.Delivery

	secret   string // the key or token that was sent
	answered bool
	document []byte  // the last reply, without its media
	refusal  refusal // the last one
	// failure is why the last request failed. The SDK's own errors lose the
	// headers and, on some paths, everything but a string.
	failure *providers.Error
}

type exchangeKey struct{}

// do runs an operation on the SDK and turns any failure into a [*providers.Error].
func (c *Client) do(ctx context.Context, x *exchange, operation func(context.Context, *genai.Client) error) error {
	sdk, err := c.sdkFor(ctx, x.model)
	if err == nil {
		err = recoverToError(func() error { return operation(context.WithValue(ctx, exchangeKey{}, x), sdk) })
	}
	if err == nil {
		return nil
	}
	failure, known := errors.AsType[*providers.Error](err)
	switch {
	case x.failure != nil:
		failure = x.failure
	case known:
	case x.answered:
		failure = x.delivery.Failure(c.service(), errors.New(providers.Excerpt(x.redact(err.Error()))))
	default:
		failure = providers.Errorf(providers.BadRequest, "The request could not be built (%s). Check the model id and the arguments.", providers.Excerpt(err.Error()))
	}
	safe := *failure
	safe.Message = x.redact(safe.Message)
	safe.MaybeBilled = safe.MaybeBilled && x.paid
	return &safe
}

// recoverToError contains the SDK, which asserts the types in a reply without checking them.
func recoverToError(run func() error) (err error) {
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("unexpected shape: %v", r)
		}
	}()
	return run()
}

// unlessForeign keeps a refusal that the service did not write from passing for its word on a job or a credential.
func (x *exchange) unlessForeign(err error) error {
	if err == nil || x.refusal.status/100 != 4 || x.refusal.fromAPI {
		return err
	}
	return providers.Errorf(providers.Failed, "Something other than the service answered with HTTP %d. Check the network and the proxy.", x.refusal.status)
}

func (x *exchange) redact(text string) string { return providers.Redact(text, x.secret) }

// transport sits between the SDK and the network.
type transport struct {
	client *Client
	base   *url.URL
}

func (t *transport) RoundTrip(request *http.Request) (*http.Response, error) {
	x := request.Context().Value(exchangeKey{}).(*exchange)
	x.failure = nil
	response, err := t.send(x, request.Clone(x.delivery.Watch(request.Context())))
	if err != nil {
		x.failure = x.delivery.Failure(t.client.service(), err)
		return nil, x.failure
	}
	return response, nil
}

func (t *transport) send(x *exchange, request *http.Request) (*http.Response, error) {
	if err := t.authorize(x, request); err != nil {
		return nil, err
	}
	if request.Header.Get("X-Goog-Upload-Offset") != "" {
		// The SDK moves an upload's address to the base URL's host, but not under its path.
		if prefix := strings.TrimSuffix(t.base.Path, "/"); !strings.HasPrefix(request.URL.Path, prefix+"/") {
			request.URL.Path = prefix + request.URL.Path
		}
	} else if request.ContentLength > 0 {
		document, err := io.ReadAll(request.Body)
		if err != nil {
			return nil, err
		}
		if err := x.splicer.SetBody(request, document); err != nil {
			return nil, err
		}
	}
	response, err := t.client.network.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	x.answered = true
	redirected := response.StatusCode/100 == 3
	if x.downloading != "" && (redirected || response.StatusCode == http.StatusOK) {
		return response, nil
	}
	defer response.Body.Close()

	var body []byte
	if response.StatusCode/100 == 2 {
		if body, err = x.lifter.Lift(response.Body); err != nil {
			return nil, err
		}
	} else {
		body, _ = io.ReadAll(io.LimitReader(response.Body, 1<<20)) // the status decides, even if the body is cut
		x.refusal = parseRefusal(response, body, x.redact)
		x.refusal.fromAPI = x.refusal.fromAPI && request.URL.Host == t.base.Host
		x.failure = t.client.errorFor(x.refusal, x.model)
		if redirected { // following it would take the prompt to a place that nobody chose
			return nil, x.failure
		}
	}
	x.document = body
	parsed := *response
	parsed.Body, parsed.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	return &parsed, nil
}

// authorize adds the credential, but only for the backend's own address: a
// download may be redirected to any other.
func (t *transport) authorize(x *exchange, request *http.Request) error {
	request.Header.Del("X-Goog-Api-Key")
	switch {
	case request.URL.Scheme != t.base.Scheme || request.URL.Host != t.base.Host:
	case t.client.onVertex():
		token, quotaProject, err := t.client.login.token(request.Context(), strings.Contains(request.URL.Path, "/projects/"))
		if err != nil {
			return err
		}
		x.secret = token
		request.Header.Set("Authorization", "Bearer "+token)
		if quotaProject != "" {
			request.Header.Set("X-Goog-User-Project", quotaProject)
		}
	default:
		x.secret = t.client.config.APIKey
		request.Header.Set("X-Goog-Api-Key", x.secret)
	}
	return nil
}

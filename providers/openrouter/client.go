// Package openrouter is the adapter for OpenRouter's chat API. It is written on
// net/http, since the official SDK retries paid requests and holds media in memory.
package openrouter

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/providers/wire"
)

const (
	service        = "OpenRouter"
	defaultBaseURL = "https://openrouter.ai/api/v1"
)

// Config says where to call, and as whom.
type Config struct {
	APIKey  string
	BaseURL string // OpenRouter's when empty; ends in /api/v1 or the like
}

// Client calls OpenRouter. It is safe for concurrent use.
type Client struct {
	key, baseURL string
	// network is used bare: a redirect would take the key and the prompt to a place that nobody chose.
	network http.RoundTripper
}

var _ providers.Provider = (*Client)(nil)

// New checks the configuration. It uses no network.
func New(config Config) (*Client, error) {
	key := strings.TrimSpace(config.APIKey)
	if !providers.CouldBeKey(key) {
		return nil, providers.Errorf(providers.BadCredential, "The OpenRouter key is empty or holds a character that no key has. %s", newKeyAdvice)
	}
	return newClient(key, config.BaseURL)
}

func newClient(key, baseURL string) (*Client, error) {
	if err := wire.CheckBaseURL(service, baseURL); err != nil {
		return nil, err
	}
	return &Client{key: key, baseURL: strings.TrimRight(cmp.Or(baseURL, defaultBaseURL), "/"), network: wire.NewTransport()}, nil
}

// Check tests the key at no cost.
func (c *Client) Check(ctx context.Context) error {
	var reply struct{ Data *struct{} }
	if err := c.get(ctx, "/key", &reply); err != nil {
		return err
	}
	if reply.Data == nil {
		return providers.Errorf(providers.Failed, "The reply does not describe a key. Check OPENROUTER_BASE_URL.")
	}
	return nil
}

// get makes a request that costs nothing.
func (c *Client) get(ctx context.Context, path string, reply any) error {
	var x exchange
	refused, failure := c.send(ctx, &x, path, nil, reply)
	if refused != nil {
		failure = c.errorFor(refused)
	}
	if failure == nil {
		return nil
	}
	failure.MaybeBilled = false
	return failure
}

// exchange is one request's state.
type exchange struct {
	splicer  wire.Splicer
	lifter   wire.Lifter
	delivery wire.Delivery
}

// send makes one request, a POST if it has a body, and parses its reply. An error status gives a refusal.
func (c *Client) send(ctx context.Context, x *exchange, path string, body, reply any) (*refusal, *providers.Error) {
	request, err := c.newRequest(x.delivery.Watch(ctx), x, path, body)
	if err != nil {
		return nil, providers.Errorf(providers.BadRequest, "The request could not be built (%s). Check the arguments.", c.quote(err.Error()))
	}
	refused, err := c.roundTrip(x, request, reply)
	if err == nil {
		return refused, nil
	}
	failure := x.delivery.Failure(service, err)
	failure.Message = providers.Redact(failure.Message, c.key)
	return nil, failure
}

func (c *Client) newRequest(ctx context.Context, x *exchange, path string, body any) (*http.Request, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, c.baseURL+path, nil)
	if err != nil {
		return nil, err
	}
	if c.key != "" {
		request.Header.Set("Authorization", "Bearer "+c.key)
	}
	if body == nil {
		return request, nil
	}
	request.Method = http.MethodPost
	request.Header.Set("Content-Type", "application/json")
	document, err := json.Marshal(body)
	return request, errors.Join(err, x.splicer.SetBody(request, document))
}

func (c *Client) roundTrip(x *exchange, request *http.Request, reply any) (*refusal, error) {
	response, err := c.network.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		body, _ := io.ReadAll(io.LimitReader(response.Body, 1<<20)) // the status decides, even if the body is cut
		return parseRefusal(response, body), nil
	}
	document, err := x.lifter.Lift(response.Body)
	if err != nil {
		return nil, err
	}
	return nil, json.Unmarshal(document, reply)
}

// quote makes the service's words safe to show.
func (c *Client) quote(words string) string { return providers.Excerpt(providers.Redact(words, c.key)) }

// Package gemini is the adapter for Google's two Gemini backends, AI Studio
// and Vertex AI, on the official SDK.
//
// The SDK builds and parses the JSON. The transport beneath it adds the
// credential and streams the media, so the SDK sees neither.
package gemini

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"

	"google.golang.org/genai"

	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/providers/wire"
)

// Config says which backend to call, and as whom.
type Config struct {
	Backend providers.Backend // Gemini when empty
	APIKey  string            // AI Studio

	Project         string // Vertex AI
	Location        string // global when empty
	CredentialsFile string // Application Default Credentials, then gcloud, when empty

	BaseURL string // Google's when empty; may have a path
}

// Client calls one backend. It is safe for concurrent use.
type Client struct {
	config    Config
	network   *http.Transport
	login     *login // Vertex AI only
	catalogue *providers.Catalogue

	mayPoll atomic.Bool // once known

	mu   sync.Mutex
	sdks map[string]*genai.Client // by location
}

var (
	_ providers.Provider     = (*Client)(nil)
	_ providers.TokenCounter = (*Client)(nil)
	_ providers.Uploader     = (*Client)(nil)
	_ providers.Batcher      = (*Client)(nil)
	_ providers.VideoMaker   = (*Client)(nil)
)

// New checks the configuration. It uses no network: credentials are found on first use.
func New(config Config) (*Client, error) {
	config.APIKey = strings.TrimSpace(config.APIKey)
	// Guides give the address with its version, which the SDK adds itself.
	config.BaseURL = strings.TrimSuffix(strings.TrimSuffix(strings.TrimRight(config.BaseURL, "/"), "/v1beta"), "/v1beta1")
	catalogue, err := providers.NewCatalogue(nil)
	if err != nil {
		return nil, err
	}
	network := wire.NewTransport()
	c := &Client{config: config, network: network, catalogue: catalogue, sdks: map[string]*genai.Client{}}
	if err := wire.CheckBaseURL(c.service(), config.BaseURL); err != nil {
		return nil, err
	}
	switch {
	case c.onVertex() && strings.Trim(config.Location, "abcdefghijklmnopqrstuvwxyz0123456789-") != "":
		return nil, providers.Errorf(providers.BadRequest, "%q is not a Vertex AI location. Set GCP_LOCATION to global or to a region such as us-central1.", config.Location)
	case c.onVertex() && config.Project == "":
		return nil, providers.Errorf(providers.BadCredential, "Vertex AI needs a project. Set GCP_PROJECT_ID.")
	case c.onVertex():
		c.login = newLogin(config, network)
	case !providers.CouldBeKey(config.APIKey):
		return nil, providers.Errorf(providers.BadCredential, "The Gemini API key is empty or holds a character that no key has. %s", newKeyAdvice)
	}
	return c, nil
}

func (c *Client) onVertex() bool { return c.config.Backend == providers.Vertex }

func (c *Client) service() string {
	if c.onVertex() {
		return "Vertex AI"
	}
	return "the Gemini API"
}

// sdkFor returns the SDK's client for the place that serves a model.
func (c *Client) sdkFor(ctx context.Context, model string) (*genai.Client, error) {
	config := &genai.ClientConfig{
		// Given a key, the SDK looks for no credential of its own. The real one
		// stays out of its reach, because its errors print its configuration.
		APIKey:      "added-by-the-transport",
		Backend:     genai.BackendGeminiAPI,
		HTTPOptions: genai.HTTPOptions{BaseURL: "https://generativelanguage.googleapis.com/", APIVersion: "v1beta"},
	}
	if c.onVertex() {
		var err error
		known, _ := c.catalogue.Find(model)
		if config.Location, err = known.Location(c.config.Location); err != nil {
			return nil, err
		}
		config.Backend, config.Project = genai.BackendVertexAI, c.config.Project
		config.HTTPOptions = genai.HTTPOptions{BaseURL: vertexURL(config.Location), APIVersion: "v1beta1"}
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	if sdk := c.sdks[config.Location]; sdk != nil {
		return sdk, nil
	}
	config.HTTPOptions.BaseURL = cmp.Or(c.config.BaseURL, config.HTTPOptions.BaseURL)
	base, err := url.Parse(config.HTTPOptions.BaseURL)
	if err != nil {
		return nil, err
	}
	config.HTTPClient = &http.Client{Transport: &transport{client: c, base: base}}
	sdk, err := genai.NewClient(ctx, config)
	c.sdks[config.Location] = sdk
	return sdk, err
}

func vertexURL(location string) string {
	switch location {
	case "global":
		return "https://aiplatform.googleapis.com/"
	case "us", "eu":
		return fmt.Sprintf("https://aiplatform.%s.rep.googleapis.com/", location)
	}
	return fmt.Sprintf("https://%s-aiplatform.googleapis.com/", location)
}

// ListModels returns every page of the backend's list.
func (c *Client) ListModels(ctx context.Context) ([]providers.ListedModel, error) {
	var listed []providers.ListedModel
	err := c.do(ctx, &exchange{}, func(ctx context.Context, sdk *genai.Client) error {
		for model, err := range sdk.Models.All(ctx) {
			if err != nil {
				return err
			}
			listed = append(listed, providers.ListedModel{ID: model.Name[strings.LastIndexByte(model.Name, '/')+1:]})
		}
		return nil
	})
	return listed, err
}

// Check tests the credential at no cost.
func (c *Client) Check(ctx context.Context) error {
	if c.onVertex() { // its list of models is public, and says nothing of the project
		_, err := c.CountTokens(ctx, c.catalogue.Models()[0].ID, []providers.Part{{Text: "ping"}})
		return err
	}
	return c.do(ctx, &exchange{}, func(ctx context.Context, sdk *genai.Client) error {
		_, err := sdk.Models.List(ctx, &genai.ListModelsConfig{PageSize: 1})
		return err
	})
}

package engine

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"time"

	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/providers/gemini"
	"github.com/gemdeck/gemdeck/providers/openrouter"
)

// KeyPage is where a user gets an AI Studio key.
const KeyPage = "https://aistudio.google.com/apikey"

// freeRequestTimeout bounds the requests that cost nothing.
const freeRequestTimeout = 30 * time.Second

// Backends lists the services that models can be reached through.
func Backends() []providers.Backend {
	return []providers.Backend{providers.Gemini, providers.Vertex, providers.OpenRouter}
}

// connection is all that an adapter depends on. Adapters are reused for their open sockets and tokens.
type connection struct {
	Credential
	baseURL string
}

func (to connection) open() (providers.Provider, error) {
	if to.Backend == providers.OpenRouter {
		return openrouter.New(openrouter.Config{APIKey: to.Key, BaseURL: to.baseURL})
	}
	return gemini.New(gemini.Config{
		Backend: to.Backend, APIKey: to.Key, BaseURL: to.baseURL,
		Project: to.Project, Location: to.Location, CredentialsFile: to.File,
	})
}

// credential returns the backend's current credential, or says how to get one.
func (e *Engine) credential(ctx context.Context, backend providers.Backend) (Credential, error) {
	credential, err := e.opts.Config.Credential(ctx, backend)
	if err != nil {
		return credential, errorf(InvalidAPIKey, "the %s credential cannot be read: %v", backend, err)
	}
	if credential.Source == "" {
		return credential, errorf(InvalidAPIKey, "%s", howToSignIn(backend))
	}
	return credential, nil
}

func (e *Engine) adapter(credential Credential, settings Settings) (providers.Provider, error) {
	to := connection{credential, settings.BaseURLs[credential.Backend]}
	e.mu.Lock()
	defer e.mu.Unlock()
	if adapter, ok := e.adapters[to]; ok {
		return adapter, nil
	}
	adapter, err := to.open()
	if err != nil {
		return nil, AsError(err)
	}
	e.adapters[to] = adapter
	return adapter, nil
}

// CheckCredential tests a credential against its backend, at no cost.
func (e *Engine) CheckCredential(ctx context.Context, credential Credential) error {
	settings, err := e.settings()
	if err != nil {
		return err
	}
	adapter, err := e.adapter(credential, settings)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, freeRequestTimeout)
	defer cancel()
	if err := adapter.Check(ctx); err != nil {
		return AsError(err)
	}
	return nil
}

func howToSignIn(backend providers.Backend) string {
	switch backend {
	case providers.Vertex:
		return "no Vertex AI project is set; run `gemdeck login --backend vertex`, or set GOOGLE_CLOUD_PROJECT"
	case providers.OpenRouter:
		return "no OpenRouter key is set; run `gemdeck login --backend openrouter`, or set OPENROUTER_API_KEY"
	}
	return "no Gemini API key is set; get one at " + KeyPage + ", then run `gemdeck login` or set GEMINI_API_KEY"
}

// account stands for whose uploads and operations a call can reach, and reveals no credential.
func (c *call) account() string {
	m := c.model
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", []string{string(m.backend), m.credential.Key, m.credential.Project, c.settings.BaseURLs[m.backend]}))
	return hex.EncodeToString(sum[:8])
}

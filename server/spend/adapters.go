package spend

import (
	"context"

	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/providers/gemini"
	"github.com/gemdeck/gemdeck/providers/openrouter"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/models"
)

// connection is all that an adapter depends on. Adapters are reused for their open sockets and tokens.
type connection struct {
	call.Credential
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

func (s *Spender) adapter(credential call.Credential, settings call.Settings) (providers.Provider, error) {
	to := connection{credential, settings.BaseURLs[credential.Backend]}
	s.mu.Lock()
	defer s.mu.Unlock()
	if adapter, ok := s.adapters[to]; ok {
		return adapter, nil
	}
	adapter, err := to.open()
	if err != nil {
		return nil, call.AsError(err)
	}
	s.adapters[to] = adapter
	return adapter, nil
}

// FreeBackend returns the part of a backend that needs no hold. It is a [models.Connect].
func (s *Spender) FreeBackend(credential call.Credential, settings call.Settings) (models.Backend, error) {
	return s.adapter(credential, settings)
}

// Connect readies the tab's backend. A dry run needs none.
func (t *Tab) Connect() (err error) {
	if !t.model.DryRun {
		t.provider, err = t.spender.adapter(t.model.Credential, t.call.Settings)
	}
	return err
}

// Uploader returns the backend's store for large media, which is free, if it has one.
func (t *Tab) Uploader() (providers.Uploader, bool) {
	uploader, ok := t.provider.(providers.Uploader)
	return uploader, ok && t.model.Backend.Descriptor().TakesUploads
}

// TokenCounter returns the backend's free measure of a prompt, if it has one.
func (t *Tab) TokenCounter() (providers.TokenCounter, bool) {
	counter, ok := t.provider.(providers.TokenCounter)
	return counter, ok
}

// VideoPoller follows a video that has been started, at no further cost. See [providers.VideoMaker].
type VideoPoller interface {
	PollVideo(ctx context.Context, model, operation string, sink providers.Sink) (reply providers.Reply, done bool, err error)
	CancelVideo(ctx context.Context, model, operation string) error
}

// VideoPoller returns the poller of a backend that makes videos.
func (t *Tab) VideoPoller() VideoPoller { return t.provider.(VideoPoller) }

// Package models chooses a call's model and backend, lists the models with
// their prices, and estimates a request. It cannot send a billed one.
package models

import (
	"context"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/usage"
)

// Backend is what can be asked of a service at no cost.
type Backend interface {
	Check(ctx context.Context) error
	ListModels(ctx context.Context) ([]providers.ListedModel, error)
}

// Connect reaches the backend that a credential opens.
type Connect func(call.Credential, call.Settings) (Backend, error)

// Registry knows the models, and the defaults that this process has chosen.
type Registry struct {
	home     string
	config   call.Config
	connect  Connect
	now      func() time.Time
	fetching singleflight.Group

	mu     sync.Mutex
	chosen map[call.Task]string // by Set
}

// NewRegistry returns a registry that keeps the lists it fetches in home.
func NewRegistry(home string, config call.Config, connect Connect, now func() time.Time) *Registry {
	return &Registry{home: home, config: config, connect: connect, now: now, chosen: map[call.Task]string{}}
}

// Credential returns the backend's current credential, or says how to get one.
func (r *Registry) Credential(ctx context.Context, backend providers.Backend) (call.Credential, error) {
	credential, err := r.config.Credential(ctx, backend)
	if err != nil {
		return credential, call.Errorf(call.InvalidAPIKey, "the %s credential cannot be read: %v", backend, err)
	}
	if credential.Source == "" {
		return credential, &call.Error{Code: call.InvalidAPIKey, Reason: usage.ReasonNoCredential, Message: backend.Descriptor().SignInHelp}
	}
	return credential, nil
}

// CheckCredential tests a credential against its backend, at no cost.
func (r *Registry) CheckCredential(ctx context.Context, credential call.Credential) error {
	settings, err := call.ReadSettings(r.config)
	if err != nil {
		return err
	}
	adapter, err := r.connect(credential, settings)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, call.FreeRequestTimeout)
	defer cancel()
	if err := adapter.Check(ctx); err != nil {
		return credential.Blame(err)
	}
	return nil
}

// catalogueOf returns the built-in models with the stored prices and the owner's additions.
func (r *Registry) catalogueOf(s call.Settings) (*providers.Catalogue, error) {
	updates, err := r.storedPrices()
	if err != nil {
		return nil, err
	}
	catalogue, err := providers.NewUpdatedCatalogue(updates, s.Overrides)
	if err != nil {
		return nil, call.Errorf(call.InvalidInput, "the catalogue in config.toml is unusable: %v", err)
	}
	return catalogue, nil
}

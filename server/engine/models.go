package engine

import (
	"context"

	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/models"
)

// ListModels lists the models that can be called today.
func (e *Engine) ListModels(ctx context.Context, req models.ListRequest) (*models.List, error) {
	return e.models.List(ctx, req)
}

// VetModel checks that a model can be a task's default, and changes nothing.
func (e *Engine) VetModel(ctx context.Context, req models.SetRequest) (*models.Choice, error) {
	return e.models.Vet(ctx, req)
}

// SetModel changes a task's default for this process only. It does not accept a premium price.
func (e *Engine) SetModel(ctx context.Context, req models.SetRequest) (*models.Choice, error) {
	return e.models.Set(ctx, req)
}

// CheckCredential tests a credential against its backend, at no cost.
func (e *Engine) CheckCredential(ctx context.Context, credential call.Credential) error {
	return e.models.CheckCredential(ctx, credential)
}

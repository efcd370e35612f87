package models

import (
	"cmp"
	"context"
	"strings"

	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/server/call"
)

func (r *Registry) defaultFor(task call.Task, backend providers.Backend, settings call.Settings) call.Default {
	r.mu.Lock()
	defer r.mu.Unlock()
	if id, ok := r.chosen[task]; ok {
		return call.Default{Model: id, Source: "set_model"}
	}
	return cmp.Or(settings.Models[task], call.Default{Model: builtInModel(task, backend), Source: "default"})
}

// Defaults returns each task's model on the default backend.
func (r *Registry) Defaults(settings call.Settings) map[call.Task]call.Default {
	defaults := map[call.Task]call.Default{}
	for _, task := range call.Tasks() {
		defaults[task] = r.defaultFor(task, settings.Backend, settings)
	}
	return defaults
}

func builtInModel(task call.Task, backend providers.Backend) string {
	switch task {
	case call.TaskImage:
		return providers.DefaultImageModel
	case call.TaskSpeech:
		return providers.DefaultSpeechModel
	case call.TaskVideo: // a backend that makes none refuses this one by name
		return cmp.Or(backend.Descriptor().VideoModel, providers.Gemini.Descriptor().VideoModel)
	}
	return providers.DefaultTextModel
}

// SetRequest names a task's new default.
type SetRequest struct {
	Task  string `json:"task"`
	Model string `json:"model"`
}

// Choice is a model that suits a task.
type Choice struct {
	Task     call.Task `json:"task"`
	Model    string    `json:"model"`
	Premium  bool      `json:"premium,omitempty"`
	Warnings []string  `json:"warnings"`
}

// Vet checks that a model can be a task's default, and changes nothing.
func (r *Registry) Vet(ctx context.Context, req SetRequest) (*Choice, error) {
	task, err := call.OneOf("task", req.Task, call.Tasks())
	if err != nil {
		return nil, err
	}
	if strings.TrimSpace(req.Model) == "" {
		return nil, call.Invalid("the model is empty; list_models names the choices")
	}
	settings, err := call.ReadSettings(r.config)
	if err != nil {
		return nil, err
	}
	catalogue, err := r.catalogueFor(ctx, settings.Backend, settings)
	if err != nil {
		return nil, err
	}
	choice, err := choose(catalogue, strings.TrimSpace(req.Model), cmp.Or(settings.Backend, providers.Gemini), r.now(), task.Needs())
	if err != nil {
		return nil, err
	}
	vetted := &Choice{Task: task, Model: choice.ID, Premium: choice.Model.Premium(r.now()), Warnings: append([]string{}, choice.Warnings...)}
	if choice.Model == nil {
		vetted.Warnings = append(vetted.Warnings, choice.ID+" is not in the catalogue: it is sent as given, and refused while a budget is set")
	}
	return vetted, nil
}

// Set changes a task's default for this process only. It does not accept a premium price.
func (r *Registry) Set(ctx context.Context, req SetRequest) (*Choice, error) {
	choice, err := r.Vet(ctx, req)
	if err != nil {
		return nil, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.chosen[choice.Task] = choice.Model
	return choice, nil
}

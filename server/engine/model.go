package engine

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/gemdeck/gemdeck/providers"
)

// Task is a kind of work that has its own default model.
type Task string

// The tasks.
const (
	TaskText    Task = "text"
	TaskAnalyze Task = "analyze"
	TaskImage   Task = "image"
	TaskSpeech  Task = "speech"
	TaskVideo   Task = "video"
)

// Tasks lists the tasks.
func Tasks() []Task { return []Task{TaskText, TaskAnalyze, TaskImage, TaskSpeech, TaskVideo} }

// Needs returns what a model must be able to do to be the task's default.
func (t Task) Needs() providers.Capability {
	switch t {
	case TaskAnalyze:
		return providers.CanAnalyzeImage
	case TaskImage:
		return providers.CanGenerateImage
	case TaskSpeech:
		return providers.CanSpeak
	case TaskVideo:
		return providers.CanGenerateVideo
	}
	return providers.CanText
}

func (t Task) builtInModel(backend providers.Backend) string {
	switch {
	case t == TaskImage:
		return "gemini-nano-banana-2.1"
	case t == TaskSpeech:
		return "gemini-3.8-flash-lite-tts"
	case t == TaskVideo && backend == providers.Vertex:
		return "veo-3.1-fast-generate-001"
	case t == TaskVideo:
		return "gemini-omni-1.2-flash"
	}
	return "gemini-3.5-flash-lite"
}

// ModelOptions are the arguments that every paid operation takes.
type ModelOptions struct {
	Model   string `json:"model"`
	Backend string `json:"backend"`
	// ConfirmPaid accepts the price of a premium model.
	ConfirmPaid bool `json:"confirm_paid"`
	// DryRun checks and prices the call, and sends nothing.
	DryRun bool `json:"dry_run"`
}

// model is the model that a call uses, and how to reach it.
type model struct {
	providers.Choice
	backend    providers.Backend
	catalogue  *providers.Catalogue
	credential Credential
	// provider is nil on a dry run.
	provider providers.Provider
	// accepted is set when a premium price needs no further confirmation.
	accepted bool
	dryRun   bool
}

// pickModel sets c.model to a model that has the capabilities, and so makes the call a paid one.
func (c *call) pickModel(ctx context.Context, task Task, opts ModelOptions, needs ...providers.Capability) (err error) {
	m := &model{dryRun: opts.DryRun}
	if m.backend, err = oneOf("backend", cmp.Or(opts.Backend, string(c.settings.Backend)), Backends()); err != nil {
		return err
	}
	c.model, c.spending = m, &spending{}

	usual := c.engine.defaultFor(task, m.backend, c.settings)
	if m.catalogue, err = c.engine.catalogueFor(ctx, m.backend, c.settings); err != nil {
		return err
	}
	if m.Choice, err = choose(m.catalogue, cmp.Or(strings.TrimSpace(opts.Model), usual.Model), m.backend, needs...); err != nil {
		return err
	}
	for _, warning := range m.Warnings {
		c.warn("%s", warning)
	}
	if m.accepted = opts.ConfirmPaid; !m.accepted && c.settings.Models[task].ByOwner {
		owners, _ := m.catalogue.Resolve(c.settings.Models[task].Model, m.backend, time.Now())
		m.accepted = owners.ID == m.ID
	}
	if m.credential, err = c.engine.credential(ctx, m.backend); m.dryRun {
		return nil // pricing needs no credential
	} else if err != nil {
		return err
	}
	m.provider, err = c.engine.adapter(m.credential, c.settings)
	return err
}

// priceOf returns what a model costs today where this call is sent.
func (m *model) priceOf(entry *providers.Model) (providers.Price, bool) {
	price, ok := entry.PriceOn(time.Now())
	return price.At(m.backend, m.credential.Location), ok
}

// needsConsent reports whether the model's price is a premium one that nobody has accepted.
func (m *model) needsConsent() bool { return m.Model.Premium(time.Now()) && !m.accepted }

// facts returns the catalogue's entry, or an empty one, whose limits are all unknown.
func (m *model) facts() *providers.Model { return cmp.Or(m.Model, &providers.Model{}) }

// choose resolves a model id. One that the catalogue does not know is taken on trust.
func choose(catalogue *providers.Catalogue, id string, backend providers.Backend, needs ...providers.Capability) (providers.Choice, error) {
	choice, err := catalogue.Resolve(id, backend, time.Now())
	if err != nil {
		return choice, AsError(err)
	}
	if choice.Model == nil {
		return choice, nil
	}
	for _, need := range needs {
		if !choice.Model.Can(need) {
			return choice, invalid("%s lacks the capability %s; %s", choice.ID, need, alternative(catalogue, backend, needs))
		}
	}
	return choice, nil
}

func alternative(catalogue *providers.Catalogue, backend providers.Backend, needs []providers.Capability) string {
	for _, m := range catalogue.Models() {
		_, err := catalogue.Resolve(m.ID, backend, time.Now())
		if err == nil && !slices.ContainsFunc(needs, func(need providers.Capability) bool { return !m.Can(need) }) {
			return "use a model that has it, such as " + m.ID
		}
	}
	return "no model on the " + string(backend) + " backend has it, so use backend gemini"
}

func (e *Engine) defaultFor(task Task, backend providers.Backend, settings Settings) Default {
	e.mu.Lock()
	defer e.mu.Unlock()
	if id, ok := e.chosen[task]; ok {
		return Default{Model: id, Source: "set_model"}
	}
	return cmp.Or(settings.Models[task], Default{Model: task.builtInModel(backend), Source: "default"})
}

// oneOf matches a typed value to one of choices, in any letter case.
func oneOf[T ~string](name, typed string, choices []T) (T, error) {
	names := make([]string, len(choices))
	for i, choice := range choices {
		if strings.EqualFold(string(choice), strings.TrimSpace(typed)) {
			return choice, nil
		}
		names[i] = string(choice)
	}
	return "", invalid("%s must be one of %s, not %q", name, strings.Join(names, ", "), typed)
}

package models

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/server/call"
)

// ModelOptions are the arguments that every paid operation takes.
type ModelOptions struct {
	Model   string `json:"model"`
	Backend string `json:"backend"`
	// ConfirmPaid accepts the price of a premium model.
	ConfirmPaid bool `json:"confirm_paid"`
	// Economy asks for half the price, for a longer wait.
	Economy bool `json:"economy"`
	// DryRun checks and prices the call, and sends nothing.
	DryRun bool `json:"dry_run"`
}

// Model is the model that a call uses, and where it is served.
type Model struct {
	providers.Choice
	Backend    providers.Backend
	Credential call.Credential
	// NoCredential says why a dry run has none. Pricing needs none.
	NoCredential error
	// Account stands for whose uploads and operations the call can reach, and reveals no credential.
	Account string
	// Accepted is set when a premium price needs no further confirmation.
	Accepted bool
	DryRun   bool
	// Tier is the class of service that the call asks for.
	Tier providers.Tier

	catalogue *providers.Catalogue
	now       func() time.Time
}

// Pick returns a model that has the capabilities. Once the backend is known, a
// failure also returns the model as far as it got, so that the refusal can be recorded.
func (r *Registry) Pick(ctx context.Context, c *call.Call, task call.Task, opts ModelOptions, needs ...providers.Capability) (*Model, error) {
	backend, err := call.OneOf("backend", cmp.Or(opts.Backend, string(c.Settings.Backend)), providers.Backends())
	if err != nil {
		return nil, err
	}
	m := &Model{Backend: backend, DryRun: opts.DryRun, now: r.now}
	usual := r.defaultFor(task, backend, c.Settings)
	if m.catalogue, err = r.catalogueFor(ctx, backend, c.Settings); err != nil {
		return m, err
	}
	if m.Choice, err = choose(m.catalogue, cmp.Or(strings.TrimSpace(opts.Model), usual.Model), backend, r.now(), needs...); err != nil {
		return m, err
	}
	if opts.Economy {
		if m.Tier = m.Model.EconomyOn(backend); m.Tier == providers.Standard {
			return m, call.Invalid("%s has no economy price on backend %s, so nothing was sent; %sleave economy out to pay the full price", m.ID, backend, m.economyAlternative(needs))
		}
	}
	for _, warning := range m.Warnings {
		c.Warn("%s", warning)
	}
	if m.Accepted = opts.ConfirmPaid; !m.Accepted && c.Settings.Models[task].ByOwner {
		owners, _ := m.catalogue.Resolve(c.Settings.Models[task].Model, backend, r.now())
		m.Accepted = owners.ID == m.ID
	}
	if m.Credential, m.NoCredential = r.Credential(ctx, backend); m.NoCredential != nil && !m.DryRun {
		return m, m.NoCredential
	}
	m.Account = accountOf(backend, m.Credential, c.Settings)
	return m, nil
}

func accountOf(backend providers.Backend, credential call.Credential, settings call.Settings) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", []string{string(backend), credential.Key, credential.Project, settings.BaseURLs[backend]}))
	return hex.EncodeToString(sum[:8])
}

// Price returns what the model costs today where this call is sent and in its tier, if that is known.
func (m *Model) Price() (providers.Price, bool) {
	price, ok := m.priceOf(m.Model)
	return price.In(m.Tier), ok
}

// HeldPrice is the most that a request can be billed at. The service may answer one for the flex tier at the full price.
func (m *Model) HeldPrice() (providers.Price, bool) {
	if m.Tier == providers.Flex {
		return m.priceOf(m.Model)
	}
	return m.Price()
}

// ServedBy returns the id and standard price of the model that a reply names, which may
// not be the one that was asked. One without a known price counts as the one asked.
func (m *Model) ServedBy(version string) (id string, price providers.Price, priced bool) {
	if served, ok := m.catalogue.Find(version); ok {
		if price, priced = m.priceOf(served); priced {
			return served.ID, price, true
		}
	}
	price, priced = m.priceOf(m.Model)
	return m.ID, price, priced
}

func (m *Model) priceOf(entry *providers.Model) (providers.Price, bool) {
	price, ok := entry.PriceOn(m.now())
	return price.At(m.Backend, m.Credential.Location), ok
}

// NeedsConsent reports whether the model's price is a premium one that nobody has accepted.
func (m *Model) NeedsConsent() bool { return m.Model.Premium(m.now()) && !m.Accepted }

// DidYouMean returns a sentence that names the nearest id to one that is not listed, or "".
func (m *Model) DidYouMean() string { return m.catalogue.DidYouMean(m.ID) }

// Facts returns the catalogue's entry, or an empty one, whose limits are all unknown.
func (m *Model) Facts() *providers.Model { return cmp.Or(m.Model, &providers.Model{}) }

// choose resolves a model id. One that the catalogue does not know is taken on trust.
func choose(catalogue *providers.Catalogue, id string, backend providers.Backend, now time.Time, needs ...providers.Capability) (providers.Choice, error) {
	choice, err := catalogue.Resolve(id, backend, now)
	if err != nil {
		return choice, call.AsError(err)
	}
	if choice.Model == nil {
		return choice, nil
	}
	for _, need := range needs {
		if !choice.Model.Can(need) {
			return choice, call.Invalid("%s lacks the capability %s; %s", choice.ID, need, alternative(catalogue, backend, now, needs))
		}
	}
	return choice, nil
}

func alternative(catalogue *providers.Catalogue, backend providers.Backend, now time.Time, needs []providers.Capability) string {
	for _, m := range catalogue.Models() {
		_, err := catalogue.Resolve(m.ID, backend, now)
		if err == nil && !slices.ContainsFunc(needs, func(need providers.Capability) bool { return !m.Can(need) }) {
			return "use a model that has it, such as " + m.ID
		}
	}
	return "no model on the " + string(backend) + " backend has it, so use backend gemini"
}

// economyAlternative words a way to the economy price, to be followed by another way, or is empty.
func (m *Model) economyAlternative(needs []providers.Capability) string {
	if m.Model.EconomyOn(providers.Gemini) != providers.Standard {
		return "use backend gemini, or "
	}
	for _, other := range m.catalogue.Models() {
		if other.EconomyOn(m.Backend) != providers.Standard && !slices.ContainsFunc(needs, func(need providers.Capability) bool { return !other.Can(need) }) {
			return "use a model such as " + other.ID + ", or "
		}
	}
	return ""
}

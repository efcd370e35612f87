package setup

import (
	"errors"

	"github.com/gemdeck/gemdeck/cmd/internal/config"
)

// DefaultBudget is proposed, in USD a day, to an owner who has chosen none.
const DefaultBudget = "5"

// StoredBudget returns the budget that the owner has chosen, or "".
func (s Steps) StoredBudget() (string, error) {
	entry, err := s.Settings.Stored().Get(config.KeyBudget)
	return entry.Value, err
}

// ProposeBudget returns the budget to offer. One in a variable does not reach every client, so it is offered for storing.
func (s Steps) ProposeBudget() string {
	if current, err := s.Settings.Get(config.KeyBudget); err == nil && current.Source == config.FromEnvironment {
		return current.Value
	}
	return DefaultBudget
}

// ParseBudget returns an answer as the setting stores it.
func (s Steps) ParseBudget(answer string) (string, error) {
	budget, err := s.Settings.Check(config.KeyBudget, answer)
	if err != nil {
		return "", errors.New("give US dollars with no comma, such as 5 or 0.50, or " + config.Off)
	}
	return budget, nil
}

// SetBudget stores a budget for every process.
func (s Steps) SetBudget(budget string) error { return s.Settings.Set(config.KeyBudget, budget) }

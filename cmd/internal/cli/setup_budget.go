package cli

import (
	"cmp"
	"context"
	"errors"

	"charm.land/huh/v2"

	"github.com/gemdeck/gemdeck/cmd/internal/config"
	"github.com/gemdeck/gemdeck/usage"
)

const proposedBudget = "5" // USD a day

// setupBudget stores a budget, unless the owner has chosen one already and --budget gives no other.
func (a *app) setupBudget(ctx context.Context, opts setupOptions) (err error) {
	budget := opts.budget
	if budget == "" {
		if stored := a.storedSetting(config.KeyBudget); stored != "" {
			a.Printf("Daily budget: already %s", budgetInWords(stored))
			return nil
		}
		if budget, err = a.proposeBudget(ctx, opts.asks()); err != nil {
			return err
		}
	}
	if opts.dryRun {
		a.Printf("Daily budget: would set %s", budgetInWords(budget))
		return nil
	}
	if err := a.config.Set(config.KeyBudget, budget); err != nil {
		return err
	}
	a.Printf("Daily budget: %s (`gemdeck budget` changes it)", budgetInWords(budget))
	return nil
}

func (a *app) proposeBudget(ctx context.Context, ask bool) (string, error) {
	// A limit in a variable does not reach every client.
	proposal := proposedBudget
	if current, err := a.config.Get(config.KeyBudget); err == nil && current.Source == config.FromEnvironment {
		proposal = current.Value
	}
	if !ask {
		return proposal, nil
	}
	var answer string
	field := huh.NewInput().Title("Daily budget, in USD").Placeholder(proposal).Value(&answer).
		Description("All your agents together stop at this. Enter accepts $" + proposal + "; \"off\" sets no limit.").
		Validate(func(typed string) error {
			_, err := a.parseBudget(cmp.Or(typed, proposal))
			return err
		})
	if err := a.Ask(ctx, field); err != nil {
		return "", err
	}
	return a.parseBudget(cmp.Or(answer, proposal))
}

// parseBudget returns an answer as the setting stores it.
func (a *app) parseBudget(answer string) (string, error) {
	budget, err := a.config.Check(config.KeyBudget, answer)
	if err != nil {
		return "", errors.New("give US dollars with no comma, such as 5 or 0.50, or " + config.Off)
	}
	return budget, nil
}

// budgetInWords spells a valid setting as every other view does.
func budgetInWords(setting string) string {
	if amount, err := usage.ParseMoney(setting); err == nil {
		return amount.String()
	}
	return setting
}

package cli

import (
	"cmp"
	"context"

	"charm.land/huh/v2"

	"github.com/gemdeck/gemdeck/usage"
)

// chooseBudget stores a budget, unless the owner has chosen one already and --budget gives no other.
func (s *setupPrompts) chooseBudget(ctx context.Context) (err error) {
	budget := s.budget
	if budget == "" {
		if stored, _ := s.steps.StoredBudget(); stored != "" { // run has reported its failure
			s.out.Printf("Daily budget: already %s", formatBudget(stored))
			return nil
		}
		if budget, err = s.askBudget(ctx); err != nil {
			return err
		}
	}
	if s.dryRun {
		s.out.Printf("Daily budget: would set %s", formatBudget(budget))
		return nil
	}
	if err := s.steps.SetBudget(budget); err != nil {
		return err
	}
	s.out.Printf("Daily budget: %s (`gemdeck budget` changes it)", formatBudget(budget))
	return nil
}

func (s *setupPrompts) askBudget(ctx context.Context) (string, error) {
	proposal := s.steps.ProposeBudget()
	if !s.asks() {
		return proposal, nil
	}
	var answer string
	field := huh.NewInput().Title("Daily budget, in USD").Placeholder(proposal).Value(&answer).
		Description("All your agents together stop at this. Enter accepts $" + proposal + "; \"off\" sets no limit.").
		Validate(func(typed string) error {
			_, err := s.steps.ParseBudget(cmp.Or(typed, proposal))
			return err
		})
	if err := s.out.Ask(ctx, field); err != nil {
		return "", err
	}
	return s.steps.ParseBudget(cmp.Or(answer, proposal))
}

// formatBudget spells a valid setting as every other view does.
func formatBudget(setting string) string {
	if amount, err := usage.ParseMoney(setting); err == nil {
		return amount.String()
	}
	return setting
}

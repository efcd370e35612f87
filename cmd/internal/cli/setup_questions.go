package cli

import (
	"cmp"
	"context"
	"strings"

	"charm.land/huh/v2"
	"github.com/spf13/cobra"

	"github.com/gemdeck/gemdeck/cmd/internal/config"
	"github.com/gemdeck/gemdeck/cmd/internal/exit"
	"github.com/gemdeck/gemdeck/cmd/internal/setup"
)

// An answerFlag answers one of setup's questions beforehand.
type answerFlag struct{ name, value string }

// addAnswerFlags returns the flags by the key of their question.
func addAnswerFlags(cmd *cobra.Command) map[string]*answerFlag {
	flags := map[string]*answerFlag{}
	for _, f := range []struct{ key, name, help string }{
		{config.KeyBudget, "budget", "daily limit in `USD`, or off (default: the stored one, else " + setup.DefaultBudget + ")"},
		{config.KeyMonthlyBudget, "monthly-budget", "monthly limit in `USD`, or off"},
		{config.KeyAskAbove, "ask-above", "calls dearer than this many `USD` wait for approval, or off"},
		{config.KeyTimezone, "timezone", "`zone` in which a day begins, such as Europe/Berlin or Local"},
		{config.KeyHistoryDays, "history-days", "keep prompts for this many `days`; 0 keeps none"},
	} {
		flags[f.key] = &answerFlag{name: f.name}
		cmd.Flags().StringVar(&flags[f.key].value, f.name, "", f.help)
	}
	return flags
}

// checkAnswers fails before anything has changed, if a flag or a stored limit is unusable.
func (s *setupPrompts) checkAnswers() (err error) {
	questions, unusable := s.steps.Questions()
	if unusable != nil && s.answers[config.KeyBudget].value == "" {
		return exit.Usagef("%v; correct it, or pass --budget", unusable)
	}
	for _, q := range questions {
		if flag := s.answers[q.Key]; flag.value != "" {
			if flag.value, err = s.steps.Check(q.Key, flag.value); err != nil {
				return exit.Usagef("--%s: %v", flag.name, err)
			}
		}
	}
	return nil
}

// answerQuestions stores an answer to each question that the owner has not answered yet, or that a flag answers.
// With nobody to ask, only the daily budget takes its proposal: a script must not come to wait for an approval.
func (s *setupPrompts) answerQuestions(ctx context.Context) (err error) {
	var unset []string
	questions, _ := s.steps.Questions() // checkAnswers has reported its failure
	for i := range questions {
		questions, _ = s.steps.Questions()
		q := questions[i]
		answer := s.answers[q.Key].value
		switch {
		case answer != "":
		case q.Stored != "":
			s.out.Printf("%s: already %s", q.Title, q.Spell(q.Stored))
			continue
		case s.asks():
			if answer, err = s.askQuestion(ctx, q); err != nil {
				return err
			}
		case q.Key == config.KeyBudget:
			answer = q.Proposal
		default:
			if q.Yes == "" {
				unset = append(unset, "--"+s.answers[q.Key].name+" "+q.Proposal)
			}
			continue
		}
		if s.dryRun {
			s.out.Printf("%s: would set %s", q.Title, q.Spell(answer))
			continue
		}
		if err := s.steps.Answer(q.Key, answer); err != nil {
			return err
		}
		s.out.Printf("%s: %s", q.Title, q.Spell(answer))
	}
	if len(unset) > 0 {
		s.out.Printf("Proposed too, and not set without your word: %s", strings.Join(unset, " "))
	}
	return nil
}

func (s *setupPrompts) askQuestion(ctx context.Context, q setup.Question) (answer string, err error) {
	var field huh.Field = huh.NewInput().Title(q.Title).Placeholder(q.Proposal).Value(&answer).
		Description(q.Help + " Enter accepts " + q.Spell(q.Proposal) + ".").
		Validate(func(typed string) error {
			_, err := s.steps.Check(q.Key, cmp.Or(typed, q.Proposal))
			return err
		})
	if q.Yes != "" {
		field = huh.NewSelect[string]().Title(q.Help).Options(huh.NewOption("No", q.Proposal), huh.NewOption("Yes", q.Yes)).Value(&answer)
	}
	if err := s.out.Ask(ctx, field); err != nil {
		return "", err
	}
	return s.steps.Check(q.Key, cmp.Or(answer, q.Proposal))
}

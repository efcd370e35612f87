package setup

import (
	"cmp"
	"errors"
	"os"
	"strings"

	"github.com/gemdeck/gemdeck/cmd/internal/config"
	"github.com/gemdeck/gemdeck/usage"
)

// DefaultBudget is proposed, in USD a day, to an owner who has chosen none.
const DefaultBudget = "5"

// fullDaysAMonth is how many days at the daily limit the proposed monthly one allows.
const fullDaysAMonth = 10

// A Question is a setting that every owner is asked about once.
type Question struct {
	Key, Title, Help string
	// Proposal is the answer to offer, and Stored the one that the owner has given already, or "".
	Proposal, Stored string
	// Yes, when set, makes it a question for yes or no. It is the answer for yes, and Proposal that for no.
	Yes string
}

// Questions lists them in order. A proposal may follow from an earlier answer, so read
// them again after each. Beside an error, which names an unusable setting, it still returns them all.
func (s Steps) Questions() ([]Question, error) {
	questions := []Question{
		{Key: config.KeyBudget, Title: "Daily budget", Proposal: s.proposeBudget(),
			Help: "The most that all your agents together may spend in a day, in US dollars, or off."},
		{Key: config.KeyMonthlyBudget, Title: "Monthly budget", Proposal: s.proposeMonthlyBudget(),
			Help: "The most that they may spend in a calendar month, in US dollars, or off."},
		{Key: config.KeyAskAbove, Title: "Ask above", Proposal: "1",
			Help: "A call that may cost more than this many US dollars waits for your approval. Off never asks."},
		{Key: config.KeyTimezone, Title: "Time zone", Proposal: computerZone(os.Getenv("TZ")),
			Help: "Where a day and a month begin, for the limits and for every total."},
		{Key: config.KeyHistoryDays, Title: "History", Proposal: "0", Yes: config.SuggestedHistoryDays,
			Help: "Keep prompts on this computer for " + config.SuggestedHistoryDays + " days, to find and remake pictures?"},
	}
	stored := s.Settings.Stored()
	var unusable error
	for i, q := range questions {
		entry, err := stored.Get(q.Key)
		if unusable = cmp.Or(unusable, err); entry.Source == config.FromFile {
			questions[i].Stored = entry.Value
		}
	}
	return questions, unusable
}

// proposeBudget offers a budget in a variable for storing, since it does not reach every client.
func (s Steps) proposeBudget() string {
	if current, _ := s.Settings.Get(config.KeyBudget); current.Source == config.FromEnvironment {
		return current.Value
	}
	return DefaultBudget
}

func (s Steps) proposeMonthlyBudget() string {
	daily, _ := s.Settings.Stored().Get(config.KeyBudget) // Questions reports the failure
	amount, err := usage.ParseMoney(cmp.Or(daily.Value, s.proposeBudget()))
	if err != nil || amount == 0 {
		return config.Off
	}
	return (fullDaysAMonth * amount).Decimal()
}

// computerZone names the zone of this computer's clock, or is "Local" where it has no name.
func computerZone(variable string) string {
	link, _ := os.Readlink("/etc/localtime")
	_, linked, _ := strings.Cut(link, "zoneinfo/")
	for _, name := range []string{strings.TrimPrefix(variable, ":"), strings.TrimPrefix(linked, "Etc/")} {
		if _, err := usage.ParseZone(name); name != "" && err == nil {
			return name
		}
	}
	return "Local"
}

// Check returns an answer as the setting stores it.
func (s Steps) Check(key, answer string) (string, error) {
	value, err := s.Settings.Check(key, answer)
	if err != nil && strings.HasSuffix(key, "_usd") {
		return "", errors.New("give US dollars with no comma, such as 5 or 0.50, or " + config.Off)
	}
	return value, err
}

// Answer checks an answer, and stores it for every process.
func (s Steps) Answer(key, answer string) error {
	value, err := s.Check(key, answer)
	if err != nil {
		return err
	}
	return s.Settings.Set(key, value)
}

// Spell words a valid answer as every other view does.
func (q Question) Spell(answer string) string {
	amount, err := usage.ParseMoney(answer)
	switch {
	case q.Yes != "" && answer == q.Proposal:
		return config.Off
	case q.Yes != "":
		return answer + " days"
	case err == nil:
		return amount.String()
	}
	return answer
}

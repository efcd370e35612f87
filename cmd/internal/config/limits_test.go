package config

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/gemdeck/gemdeck/usage"
)

func realDir(t *testing.T, name string) string {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	must(t, os.MkdirAll(filepath.Join(dir, name, ".git"), 0o700))
	return filepath.Join(dir, name)
}

func TestScopesKeepTheirLimitsAndPauses(t *testing.T) {
	s := user{file: "# mine\n[models]\ntext = 'a'\n"}.store(t)
	shop, agent := usage.Scope{Project: realDir(t, "My-Shop.v2 'é'")}, usage.AgentScope("Claude-Code.2")
	must(t, s.SetLimit(shop, usage.Month, new(20*usage.Dollar)))
	must(t, s.SetLimit(agent, usage.Day, new(usage.Cent)))
	must(t, s.SetLimit(usage.Scope{}, usage.Month, new(50*usage.Dollar)))
	must(t, s.SetPaused(shop, true))
	got := load(t, s)
	want := "[the $50.00 monthly limit the $0.01 daily limit of agent claude-code.2 the $20.00 monthly limit of project " + shop.Project + "]"
	if fmt.Sprint(got.Limits) != want || got.Paused || len(got.PausedScopes) != 1 || got.PausedScopes[0] != shop {
		t.Errorf("got %v and %v", got.Limits, got.PausedScopes)
	}

	must(t, s.SetLimit(shop, usage.Month, nil))
	must(t, s.SetLimit(agent, usage.Day, nil))
	must(t, s.SetLimit(usage.Scope{}, usage.Month, nil))
	must(t, s.SetPaused(shop, false))
	if text, _ := os.ReadFile(s.Path()); string(text) != "monthly_budget_usd = \"off\"\n# mine\n[models]\ntext = 'a'\n" || len(load(t, s).Limits) > 0 {
		t.Errorf("left %q", text)
	}
}

func TestAProjectIsTheSameHoweverItIsSpelt(t *testing.T) {
	shop := usage.Scope{Project: realDir(t, "Shop")}
	must(t, os.Mkdir(filepath.Join(shop.Project, "src"), 0o700))
	home := filepath.Dir(shop.Project)
	s := user{
		env:  env{"HOME": home, "USERPROFILE": home},
		file: "[Projects.'~/Shop/src/']\nDaily-Budget-USD = 1\n[Projects.'" + shop.Project + "']\ndaily_budget_usd = 2\n",
	}.store(t)
	if got := load(t, s).Limits; len(got) != 1 || got[0].Scope != shop || got[0].Amount != usage.Dollar {
		t.Errorf("got %v", got)
	}
	must(t, s.SetLimit(shop, usage.Day, new(3*usage.Dollar)))
	must(t, s.SetPaused(shop, true))
	if got := load(t, s); got.Limits[0].Amount != 3*usage.Dollar || len(got.PausedScopes) != 1 {
		t.Errorf("after raising it: %v, %v", got.Limits, got.PausedScopes)
	}
}

func TestAMistakeInAScopeRefusesSpending(t *testing.T) {
	for file, message := range map[string]string{
		"agents.codex.budget = 1":                  "has daily_budget_usd",
		"agents.daily_budget_usd = 1":              "agents.NAME",
		"projects.shop.daily_budget_usd = 1":       "full path",
		`agents.codex.monthly_budget_usd = "lots"`: "must be an amount",
	} {
		settings, _ := user{file: file}.store(t).Load()
		wantError(t, settings.LimitErr, message)
	}
}

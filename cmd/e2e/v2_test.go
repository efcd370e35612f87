package e2e

import (
	"path/filepath"
	"testing"
)

func TestSecondVersionsHomeOpens(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.restoreHome("v2")
	defer w.keepsFiles(filepath.Join(w.home(), "config.toml"))()

	w.wantRows(map[string][]string{
		"config list": {
			"daily_budget_usd 5", "monthly_budget_usd 60", "ask_above_usd 0.5", "notifications false", "history_days 90",
			"agents.codex.daily_budget_usd 1", "agents.codex.monthly_budget_usd 15", "agents.cursor.paused true",
			"projects.~/shop.paused true",
		},
		"budget": {
			"Limit $5.00 a day", "$60.00 a month", "agent codex $1.00 a day",
			filepath.Join(w.userHome, "blog") + " $0.04 a day", filepath.Join(w.userHome, "shop") + " $20.00 a month",
		},
		"stats --by-day --csv": {
			"day,2027-01-04,7,0.09235485,1135,2713,2,1,0.0204875,0",
			"project,/home/me/shop,4,0.07166675,1135,2713,0,0,0,0", "project,(not recorded),1,0.0002006,0,0,0,0,0,0",
		},
	})
}

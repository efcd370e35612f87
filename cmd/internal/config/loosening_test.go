package config

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"
)

// after is a new process, whose clock shows a time since path last changed.
func after(t *testing.T, s *Store, path string, elapsed time.Duration) *Store {
	t.Helper()
	changed, err := changeTime(path)
	must(t, err)
	fresh := New(s.home, s.workDir, s.getenv, s.hasKey)
	fresh.now = func() time.Time { return changed.Add(elapsed) }
	return fresh
}

func wantValue(t *testing.T, s *Store, name, want string) {
	t.Helper()
	if got, _ := s.Get(name); got.Value != want {
		t.Errorf("%s is %q, want %q", name, got.Value, want)
	}
}

func write(t *testing.T, path, content string) {
	t.Helper()
	must(t, os.WriteFile(path, []byte(content), 0o600))
}

func TestAnOutsideEditLoosensOnlyAfterTheDelay(t *testing.T) {
	art := t.TempDir()
	roots := func(dir string) string { return fmt.Sprintf("allowed_roots = ['%s']", dir) }
	tests := []struct{ before, edited, key, atOnce, later string }{
		{"daily_budget_usd = 5", "", KeyBudget, "5", ""},
		{"daily_budget_usd = 5", "daily_budget_usd = 6", KeyBudget, "5", "6"},
		{"daily_budget_usd = 5", "daily_budget_usd = 'off'", KeyBudget, "5", Off},
		{"daily_budget_usd = 5", "daily_budget_usd = 4", KeyBudget, "4", "4"},
		{"daily_budget_usd = 5\ntimezone = 'Asia/Tokyo'", "", "timezone", "Asia/Tokyo", "UTC"},
		{"daily_budget_usd = 5", "paused = true", KeyPaused, "true", "true"},
		{"paused = true", "paused = false", KeyPaused, "true", "false"},
		{"agents.codex.paused = true", "", "agents.codex.paused", "true", ""},
		{"agents.codex.monthly_budget_usd = 1", "", "agents.codex.monthly_budget_usd", "1", ""},
		{roots(art), "allowed_roots = []", KeyAllowedRoots, art, ""},
		{roots(art), roots(art + "2"), KeyAllowedRoots, art, art + "2"},
		{roots(art), roots(filepath.Join(art, "a")), KeyAllowedRoots, filepath.Join(art, "a"), filepath.Join(art, "a")},
		{"retries = 1", "", "retries", "2", "2"},
	}
	for _, tt := range tests {
		t.Run(tt.key, func(t *testing.T) {
			s := user{file: tt.before}.store(t)
			load(t, s)
			write(t, s.Path(), tt.edited)
			running := after(t, s, s.Path(), looseningDelay-time.Millisecond)
			wantValue(t, running, tt.key, tt.atOnce)
			running.now = after(t, s, s.Path(), looseningDelay).now
			wantValue(t, running, tt.key, tt.later)
		})
	}
}

func TestAnEditThatNobodySawIsNotDelayedAgain(t *testing.T) {
	s := user{}.store(t)
	must(t, s.Set(KeyBudget, "1"))
	write(t, s.Path(), "daily_budget_usd = 2")
	wantValue(t, after(t, s, s.Path(), time.Minute), KeyBudget, "2")
}

func TestGemdecksOwnChangeCountsAtOnceAndAlone(t *testing.T) {
	s := user{file: "daily_budget_usd = 1\npaused = true"}.store(t)
	load(t, s)
	write(t, s.Path(), "daily_budget_usd = 9\npaused = true")
	must(t, after(t, s, s.Path(), 0).Unset(KeyPaused))
	wantValue(t, after(t, s, s.Path(), 0), KeyPaused, "false")
	wantValue(t, after(t, s, s.Path(), 0), KeyBudget, "1")
	must(t, after(t, s, s.Path(), 0).Set(KeyBudget, "9"))
	wantValue(t, after(t, s, s.Path(), 0), KeyBudget, "9")
}

func TestABrokenFileDoesNotEraseTheLimit(t *testing.T) {
	s := user{file: "daily_budget_usd = 1"}.store(t)
	load(t, s)
	for _, half := range []string{"daily_bud", "daily_budget_usd = 'fi'", "daily_budget = 1"} {
		write(t, s.Path(), half)
		if settings, _ := after(t, s, s.Path(), time.Minute).Load(); settings.LimitErr == nil {
			t.Errorf("%q allows spending", half)
		}
	}
	write(t, s.Path(), "")
	wantValue(t, after(t, s, s.Path(), 0), KeyBudget, "1")
}

func TestAMissingFileHoldsItsLimitForTheDelay(t *testing.T) {
	for _, u := range []user{{file: "daily_budget_usd = 1"}, {dotEnv: "SECRET=s\nDAILY_BUDGET_USD=1"}} {
		s := u.store(t)
		load(t, s)
		path := s.Path()
		if u.file == "" {
			path = s.dotEnvPath(FromDotEnv)
		}
		must(t, os.Remove(path))
		// Other work keeps changing the folder.
		at := func(elapsed time.Duration) *Store {
			now := time.Date(2027, 1, 4, 12, 0, 0, 0, time.UTC).Add(elapsed)
			must(t, os.Chtimes(filepath.Dir(path), now, now))
			fresh := New(s.home, s.workDir, s.getenv, s.hasKey)
			fresh.now = func() time.Time { return now }
			return fresh
		}
		wantValue(t, at(0), KeyBudget, "1")
		wantValue(t, at(time.Minute), KeyBudget, "1") // it may have come back and gone again
		wantValue(t, at(time.Minute+4*time.Second), KeyBudget, "1")
		wantValue(t, at(time.Minute+5*time.Second), KeyBudget, "")
		if left, _ := os.ReadDir(filepath.Dir(s.memoPath(path))); len(left) > 0 {
			t.Errorf("left %v", left)
		}
	}
}

func TestAHomeThatCannotKeepAMemoStillDelays(t *testing.T) {
	s := user{file: "daily_budget_usd = 1"}.store(t)
	write(t, filepath.Dir(s.memoPath(s.Path())), "a file in the folder's place")
	load(t, s)
	write(t, s.Path(), "")
	s.now = after(t, s, s.Path(), 0).now
	wantValue(t, s, KeyBudget, "1")
}

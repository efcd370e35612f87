package tui

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/ansi/kitty"

	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/providers/simulator"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/engine"
	"github.com/gemdeck/gemdeck/server/imagegen"
	"github.com/gemdeck/gemdeck/server/jobs"
	"github.com/gemdeck/gemdeck/server/output"
	"github.com/gemdeck/gemdeck/usage"
)

func (w *world) draw(e *engine.Engine, path string) error {
	_, err := e.GenerateImage(context.Background(), call.Caller{Client: "codex"},
		imagegen.Request{Prompt: "a fox", Options: output.Options{OutputPath: path}})
	return err
}

func (w *world) wantRefused() {
	w.t.Helper()
	if err := w.draw(w.other, ""); err == nil || call.AsError(err).Code != call.BudgetExceeded {
		w.t.Errorf("the call gave %v, want it refused by the budget", err)
	}
}

func TestAnotherProcessShowsLive(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	u := w.open().sees("No calls yet", "No agents")
	release, done := w.stall(), make(chan error, 1)
	w.other.SawClient("codex", engine.Stdio)
	go func() { done <- w.draw(w.other, "fox.jpg") }()
	u.sees("1 running", "codex generate_image", "~$0.0", "● codex")
	release()
	check(<-done)
	u.sees("✓", "$0.03", "fox.jpg", "▄▄▄▄").seesNo("running")
	u.press("enter").sees("Call 1", "image output 1,120 $30.00 per 1M tokens", "Output")
}

func TestBudget(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	u := w.open().sees("No daily budget")
	u.press("b", "lots", "enter").sees("╭─ Budget", "✗")
	u.press("ctrl+u", "0.01", "enter").sees("spent of $0.01")
	w.wantRefused()
	u.sees("over daily limit")

	u.press("b", "enter").seesNo("╭─ Budget")
	w.wantSetting(budgetKey, "0.01")
	u.press("b", "off", "enter").sees("No daily budget")
	w.wantSetting(budgetKey, "off")
}

func TestAnAgentsOwnLimitNamesItsSource(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.record(settled("cursor", "generate_image", "gemini-nano-banana-2.1", 0, 2*usage.Dollar))
	agent := usage.Agent{ID: "a", Client: "codex", Transport: "stdio"}
	check(w.ledger.Heartbeat(t.Context(), agent))
	u := w.open().press("b", "3", "enter").sees("spent of $3.00", "codex stdio │") // its heartbeat tells of the limit before
	agent.Limit, agent.LimitSource = new(usage.Dollar), "DAILY_BUDGET_USD in .env"
	w.await("the agent's own limit", func() bool {
		check(w.ledger.Heartbeat(t.Context(), agent))
		return strings.Contains(screenText(u.last()), "codex stops at $1.00 a day, set by DAILY_BUDGET_USD in .env. All spending counts")
	})
}

func TestPauseAndResume(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	u := w.open()
	u.press("p").sees("PAUSED")
	w.wantRefused()
	u.press("p").seesNo("PAUSED")
	check(w.draw(w.other, ""))

	check(w.config.Set(pausedKey, "true")) // as `gemdeck budget pause` would
	u.sees("PAUSED")
}

// Bubble Tea drops the commands that it has not begun when it quits.
func TestQuittingLosesNoAction(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	m := newModel(t.Context(), w.opts)
	m.Update(tea.KeyPressMsg{Code: 'p', Text: "p"})
	m.stop()
	w.wantSetting(pausedKey, "true")
}

func TestKeysMoveBetweenTabs(t *testing.T) {
	t.Parallel()
	u := newWorld(t).open()
	for _, step := range [][2]string{
		{"tab", "╭─ Calls"}, {"l", "No outputs yet"}, {"right", "╭─ Projects"}, {"5", "No jobs"}, {"l", "╭─ Models"}, {"h", "No jobs"}, {"shift+tab", "╭─ Projects"},
		{"h", "╭─ Outputs"}, {"1", "╭─ Live"}, {"left", "╭─ Settings"}, {"?", "Everywhere"},
	} {
		u.press(step[0]).sees(step[1])
	}
	u.press("esc").seesNo("Everywhere").press("q").hasLeft()
}

func manyCalls(n int) (calls []usage.Call) {
	for i := range n {
		c := settled(fmt.Sprintf("agent-%03d", i), "generate_text", "gemini-3.8-flash", time.Duration(n-i)*time.Minute, usage.Money(1+(i+7)%n)*usage.Cent)
		calls = append(calls, c)
	}
	return calls
}

func TestCallsScrollPastTheWindow(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.record(manyCalls(3 * reach)...)
	u := w.open().press("2").sees("1 of 480").isOn("agent-479")
	const page = 25
	for row := 479 - page; row >= 0; row -= page {
		// A page at a time, the rows ahead are always read before the cursor gets to them.
		u.press("pgdown").isOn(fmt.Sprintf("agent-%03d", row))
		w.await("the next rows", func() bool {
			return u.ask(func(m *model) bool { return m.page().tab.(*callsTab).window.cancel == nil })
		})
	}
	u.press("g").isOn("agent-479").press("G").isOn("agent-000").sees("480 of 480").press("k").isOn("agent-001")

	w.record(settled("newcomer", "generate_text", "gemini-3.8-flash", 0, usage.Cent))
	u.sees("480 of 481").isOn("agent-001")
}

// ask puts a question to the model on its own goroutine.
func (u *user) ask(question func(*model) bool) bool {
	answer := make(chan bool, 1)
	u.send(reply(func() effect { answer <- question(u.model); return effect{} }))
	return <-answer
}

func TestCallsFilterSortAndExport(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.record(manyCalls(30)...)
	u := w.open().press("/", "nobody").sees("╭─ Calls /nobody", "Nothing matches")
	u.press("esc").sees("1 of 30").press("/", "AGENT-02", "enter").sees("1 of 10").isOn("agent-029")
	u.press("s").sees("Cost ▼").isOn("agent-022").press("r").sees("Cost ▲").isOn("agent-023")

	exported := func(pattern string) []byte {
		paths := must(filepath.Glob(filepath.Join(w.dir, "outputs", pattern)))
		if len(paths) != 1 {
			t.Fatalf("%s matches %q, want one file", pattern, paths)
		}
		return must(os.ReadFile(paths[0]))
	}
	u.press("e", "enter").sees("Saved 10 calls")
	if rows := strings.Split(strings.TrimSpace(string(exported("*.csv"))), "\n"); len(rows) != 11 || !strings.Contains(rows[1], "agent-023") {
		t.Errorf("the CSV is not the view: %q", rows)
	}
	u.press("e", "down", "enter").sees("Saved 10 calls")
	var records []struct{ Client string }
	if check(json.Unmarshal(exported("*.json"), &records)); len(records) != 10 || records[9].Client != "agent-022" {
		t.Errorf("the JSON is not the view: %v", records)
	}
}

func TestUnknownChargeIsCorrectedAndVoided(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.record(failed(settled("codex", "generate_image", "gemini-3-pro-image", 0, 14*usage.Cent), usage.Unknown, call.APIError))
	wantCost := func(want usage.Money) {
		t.Helper()
		if got := *must(w.ledger.Call(t.Context(), 1)).Cost; got != want {
			t.Errorf("the call counts as %v, want %v", got, want)
		}
	}
	u := w.open().press("2").isOn("no answer").press("enter").sees("never answered", "API_ERROR")
	u.press("c", "-1", "enter").sees("Correct the charge", "✗")
	u.press("ctrl+u", "$0.09", "enter").sees("now counts as $0.09")
	wantCost(9 * usage.Cent)

	u.sees("failed; its charge was corrected").press("esc").isOn("✗").isOn("service failed").press("x").sees("Void the charge?").press("enter").seesNo("Void the charge?")
	wantCost(9 * usage.Cent)
	u.press("x", "y").sees("now counts as $0.00")
	wantCost(0)
}

func TestOutputsOpenCopyAndMove(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	older := w.addPicture("older.png", 0)
	newer := w.addPicture("newer.png", 0)
	u := w.open().press("3").isOn("newer.png").sees("▄▄▄▄", "160×90 · PNG · 4.0 kB")
	u.press("y").sent(ansi.SetSystemClipboard(newer))
	if u.press("j", "o").sees("Opened"); <-w.opened != older {
		t.Error("the viewer was given another file")
	}
	u.press("enter").seesNo("Saved").press("h").sees("╭─ newer.png").press("esc").sees("Saved")
	u.press("/", "older", "enter").sees("1 of 1").isOn("older.png")

	check(os.Remove(older))
	u.press("o").sees("has been moved or deleted").sees("Moved or deleted").isOn("moved")
}

func TestReplacedFileIsRestored(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	path := w.addPicture("hero.png", 0)
	original := must(os.ReadFile(path))
	check(w.draw(w.other, path))
	w.open().press("3").sees("r restore").press("r").sees("Restore the earlier file?").press("y").sees("✓ Restored")
	if !bytes.Equal(must(os.ReadFile(path)), original) {
		t.Error("the original is not back")
	}
}

func TestKittyGetsPixels(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.addPicture("hero.png", 0)
	u := w.open()
	u.send(tea.TerminalVersionMsg{Name: "kitty(0.39.1)"})
	u.sees(string(kitty.Placeholder)).sent("a=T")
}

func TestModelBecomesDefault(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	u := w.open().press("6", "/", "3-pro-image", "enter").sees("1 of 1", "premium", "Per image")
	u.press("enter").sees("Make default", "confirming the price").press("enter").sees("default for image")
	w.wantSetting("models.image", "gemini-3-pro-image")
	u.press("esc", "s").sees("Typical ▲")
}

func TestJobIsWatchedCancelledAndOpened(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.config.change(func() { w.config.wait = 100 * time.Millisecond })
	release := w.stall()
	w.other.Run(t.Context(), call.Caller{Client: "cursor"}, jobs.Operation{Tool: "generate_image", Do: func(ctx context.Context, by call.Caller) (any, error) {
		return w.other.GenerateImage(ctx, by, imagegen.Request{Prompt: "a fox", Options: output.Options{OutputPath: "fox.jpg"}})
	}})
	w.await("the request", func() bool { return len(w.api.Calls()) == 1 })
	if job, call := must(w.ledger.Jobs(t.Context()))[0], must(w.ledger.Call(t.Context(), 1)); job.Started.After(call.At) {
		t.Errorf("the job began at %v, after its call at %v", job.Started, call.At)
	}
	u := w.open().press("5").isOn("Generating").press("x").sees("Cancel generate_image?").press("y").isOn("cancelling")

	release() // it had been sent, so it is still saved
	u.isOn("done").sees("╭─ fox.jpg", "▄▄▄▄").press("enter").sees("Cost $0.03", "o open", "esc back").press("o")
	if got := <-w.opened; got != filepath.Join(w.dir, "fox.jpg") {
		t.Errorf("opened %s", got)
	}
}

func TestFirstRunTakesAKey(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.config.change(func() { clear(w.config.credentials) })
	u := w.open().sees("Welcome to gemdeck", "No key yet")
	u.press("enter").paste("mistyped-secret").press("enter").sees("the key was refused").seesNo("mistyped")
	u.press("ctrl+u").paste(simulator.Key + "\n").press("enter").sees("works, and is stored").seesNo("No key yet")
	u.sees("Setup: Daily budget").press("lots", "enter").sees("✗").press("ctrl+u", "enter").sees("Setup: History").press("enter")
	u.sees("Setup: Your agents").press("down", "down", "space", "enter").sees("Registered codex+zed")
	w.wantSetting(budgetKey, "5")
	w.wantSetting(historyKey, "0")
	u.press("7").isOn("AI Studio ••••••••6789 keyring")
	for _, frame := range u.seen() {
		if strings.Contains(frame, simulator.Key) {
			t.Fatal("the key is on the screen")
		}
	}
}

func TestFirstRunOffersTheDemo(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.config.change(func() { clear(w.config.credentials) })
	u := w.open().sees("Watch the demo")
	if u.press("j", "enter").hasLeft(); !u.wantsDemo {
		t.Error("the dashboard left without asking for the demo")
	}
}

func TestCredentialsOfEachBackend(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	u := w.open().press("7").isOn("AI Studio ••••").press("t").sees("The gemini credential works")

	u.press("j").isOn("Vertex AI not set").press("enter", "enter").sees("the project id is missing")
	u.press("my-project", "tab", "europe-west4", "tab", "account.json", "enter").isOn("Vertex AI my-project · europe-west4")
	if got := must(w.config.Credential(t.Context(), providers.Vertex)); got.File != "account.json" {
		t.Errorf("stored %+v", got)
	}

	u.press("j").isOn("OpenRouter not set").press("enter").paste(simulator.Key).press("enter").isOn("OpenRouter ••••")
	u.press("x").sees("Remove the openrouter credential?").press("y").isOn("OpenRouter not set")

	w.config.change(func() {
		w.config.credentials[providers.Gemini] = call.Credential{Backend: providers.Gemini, Key: "revoked", Source: "keyring"}
	})
	u.press("g", "t").sees("✗")
}

func TestSettingsChangeAndNameTheirSource(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.config.change(func() { w.config.environment["retries"] = "1" })
	u := w.open().press("7", "/", "timezone", "enter").isOn("Time zone UTC default")
	u.press("enter", "Mars/Olympus", "enter").sees("unknown time zone")
	u.press("ctrl+u", "Asia/Tokyo", "enter").isOn("Time zone Asia/Tokyo config.toml").press("1").sees("Asia/Tokyo")
	u.press("7", "x", "y").isOn("Time zone UTC default")

	u.press("esc", "/", "output_dir", "enter", "enter", "pictures", "enter").isOn("Output folder pictures config.toml")
	u.press("esc", "/", "retries", "enter").isOn("Retries 1 RETRIES").press("enter", "3", "enter").sees("Saved, but RETRIES keeps it at 1")
	u.press("esc", "/", "models.text", "enter", "enter", "gemini-2.0-flash", "enter").sees("✗").press("esc")
	w.wantSetting("models.text", "")
	u.press("enter", "models/gemini-4-argon", "enter").sees("Text model: gemini-4-argon", "premium")

	u.press("esc", "/", "address", "enter", "y").sent(ansi.SetSystemClipboard(w.opts.Server.URL))
	u.press("esc", "/", "token", "enter", "y").seesNo(w.opts.Server.Token).sent(ansi.SetSystemClipboard(w.opts.Server.Token))
}

func TestQuitAsksDuringAPaidCall(t *testing.T) {
	t.Parallel()
	for _, agree := range []string{"y", "ctrl+c"} {
		w := newWorld(t)
		release, done := w.stall(), make(chan error, 1)
		go func() { done <- w.draw(w.opts.Engine, "fox.jpg") }()
		w.await("the request", func() bool { return len(w.api.Calls()) == 1 })
		u := w.open().press("q").sees("1 paid call still running").press("enter").seesNo("Quit?")
		u.press("ctrl+c").sees("Quit?").press(agree).hasLeft()
		release()
		check(<-done)
		must(os.Stat(filepath.Join(w.dir, "fox.jpg")))
	}
}

func TestDamagedLedgerLeavesSettingsInReach(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	home := t.TempDir()
	check(os.WriteFile(filepath.Join(home, "gemdeck.db"), bytes.Repeat([]byte("not a database "), 100), 0o600))
	w.opts.Engine = engine.New(engine.Options{Home: home, Config: w.config})
	t.Cleanup(func() { check(w.opts.Engine.Close()) })
	u := w.open().sees("Today's spending is unknown").press("2").sees("This cannot be shown").press("p").sees("PAUSED")

	u.press("G")
	w.await("the jump to fail", func() bool {
		return u.ask(func(m *model) bool { return m.page().tab.(*callsTab).window.cancel == nil })
	})
	check(os.Remove(filepath.Join(home, "gemdeck.db")))
	u.press("1", "2").sees("No calls yet")
}

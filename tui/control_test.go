package tui

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/imagegen"
	"github.com/gemdeck/gemdeck/server/jobs"
	"github.com/gemdeck/gemdeck/usage"
)

func spentIn(project, client string, cost usage.Money) usage.Call {
	c := settled(client, "generate_image", "gemini-nano-banana-2.1", 0, cost)
	c.Project = project
	return c
}

func (w *world) wantLimit(scope usage.Scope, period usage.Period, want usage.Money) {
	w.t.Helper()
	if got := must(w.config.Settings()).Limits.Find(scope, period); got == nil || got.Amount != want {
		w.t.Errorf("the %s limit of %v is %v, want %v", period.Adjective(), scope, got, want)
	}
}

// drawAsAgent makes a call as a server does, and returns once it has ended or become a job.
func (w *world) drawAsAgent(prompt string) {
	w.other.Run(w.t.Context(), call.Caller{Client: "cursor"}, jobs.Operation{Tool: "generate_image", Do: func(ctx context.Context, by call.Caller) (any, error) {
		return w.other.GenerateImage(ctx, by, imagegen.Request{Prompt: prompt})
	}})
}

func TestProjectsAndAgentsAreLimitedAndPaused(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.record(spentIn("/work/shop", "codex", 3*usage.Dollar), spentIn("/work/blog", "cursor", usage.Dollar))
	u := w.open().press("4").isOn("Everything").sees("$4.00 for 2 calls").press("j", "j").isOn("shop").sees("$3.00 for 1 call")
	u.press("b").sees("Limits of shop").press("3.50", "tab", "20 USD", "enter").isOn("$3.00/$3.50").sees("shop has spent $3.00 of its daily $3.50")
	w.wantLimit(usage.Scope{Project: "/work/shop"}, usage.Day, 350*usage.Cent)
	w.wantLimit(usage.Scope{Project: "/work/shop"}, usage.Month, 20*usage.Dollar)

	u.press("e", "enter").sees("Saved 1 call")
	if csv := string(must(os.ReadFile(must(filepath.Glob(filepath.Join(w.dir, "outputs", "*.csv")))[0]))); !strings.Contains(csv, "/work/shop") || strings.Contains(csv, "blog") {
		t.Errorf("the export is not the project's:\n%s", csv)
	}

	u.press("j").isOn("codex").press("p").sees("PAUSED codex.")
	w.wantRefused()
	w.wantSetting(pausedKey, "false")
	u.press("p").seesNo("PAUSED").press("P").sees("Press P to resume").press("P").seesNo("PAUSED")
	u.press("k", "enter").sees("Calls of shop", "$3.00 for 1 call").seesNo("cursor").press("esc").sees("cursor").seesNo("Calls of")
}

func TestOverviewPanelsTakeFocus(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.record(spentIn("/work/shop", "codex", 3*usage.Dollar), spentIn("/work/blog", "cursor", usage.Dollar))
	u := w.open().sees("Last 14 days", "peak $4.00").press("space", "space").isOn("codex")
	w.record(spentIn("/work/blog", "cursor", 9*usage.Dollar))
	u.sees("$10.00", "peak $13.00").isOn("codex") // though it is no longer the first
	u.press("b", "4", "enter").sees("The daily limit of codex is $4.00")
	w.wantLimit(usage.AgentScope("codex"), usage.Day, 4*usage.Dollar)
	u.press("esc", "[", "enter").sees("$13.00 for 3 calls")
}

func TestApprovalTakesADeliberateAnswer(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	check(w.config.Set("ask_above_usd", "0.01"))
	u := w.open()
	w.drawAsAgent("a fox")
	u.sees("APPROVAL", "cursor in "+filepath.Base(w.dir), "nano-banana-2.1", "up to $0.").sent("\a")
	if !u.ask(func(m *model) bool { return m.View().WindowTitle == "1 approval waiting · gemdeck" }) {
		t.Error("the title does not tell of the approval")
	}
	w.drawAsAgent("a heron")
	u.sees("2 APPROVALS").press("y", "n", "6", "!").sees("Approve this call?").press("enter", "space", "Y").click("y approve").paste("y").press("esc")
	if waiting := must(w.ledger.Approvals(t.Context())); len(waiting) != 2 {
		t.Fatalf("%d wait after stray keys", len(waiting))
	}

	u.press("!", "y", "y").sees("Approved").seesNo("APPROVALS")
	w.await("the approved call", func() bool { return len(w.api.Calls()) == 1 })
	u.press("!", "n").sees("Denied").seesNo("APPROVAL").press("1").sees("denied")
	if calls := w.api.Calls(); len(calls) != 1 || !strings.Contains(calls[0].Prompt, "a fox") {
		t.Errorf("sent %v", calls)
	}

	w.drawAsAgent("an owl")
	u.sees("APPROVAL").press("!").sees("Approve this call?")
	check(w.other.Decide(t.Context(), must(w.ledger.Approvals(t.Context()))[0].ID, false))
	u.sees("no longer waits").seesNo("y approve")
}

func TestAnAlertRingsAndStaysTextInTheTitle(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	raise := func(title string) {
		must(w.ledger.RaiseAlert(t.Context(), title, time.Now().Add(time.Hour), usage.Alert{Event: "limit_80", Title: title, Message: "Nearly spent"}))
	}
	wantTitle := func(u *user, want string) {
		t.Helper()
		u.ask(func(m *model) bool {
			if got := m.View().WindowTitle; got != want {
				t.Errorf("the title is %q, want %q", got, want)
			}
			return true
		})
	}
	raise("from before")
	u := w.open()
	wantTitle(u, "gemdeck")
	raise("80% of\a\x1b]0;shop\u009c")
	wantTitle(u.sees("ALERT Nearly spent"), "80% of]0;shop · gemdeck")
	wantTitle(u.press("j"), "gemdeck")
}

func TestAnyRunningCallIsCancelled(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	release, done := w.stall(), make(chan error, 1)
	go func() { done <- w.draw(w.other, "fox.jpg") }()
	w.await("the request", func() bool { return len(w.api.Calls()) == 1 })
	w.open().isOn("codex").press("enter").sees("running", "x cancel").press("x", "y").sees("Asked generate_image to stop")
	if asked := must(w.ledger.CancelledJobs(t.Context())); len(asked) != 1 {
		t.Errorf("cancelled %v", asked)
	}
	release()
	<-done
}

func TestAFailureGivesItsCauseAndTheKeysSource(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	stale := failed(spentIn("", "codex", usage.Cent), usage.Released, call.InvalidAPIKey)
	stale.Reason = usage.ReasonVariableKey.From("GEMINI_API_KEY")
	w.record(spentIn("", "cursor", usage.Dollar), stale)
	u := w.open()
	u.send(tea.WindowSizeMsg{Width: 80, Height: 24})
	u.isOn("key refused").press("enter").sees("The key from GEMINI_API_KEY was refused.", "Next Correct or remove GEMINI_API_KEY").press("esc")
	u.press("/", "failed today", "enter").sees("$0.00 for 1 call").isOn("key refused")
	u.press("7").isOn("••••").press("t").sees("works (keyring). codex has a key of its own")
}

func TestModelsSortByATypicalCallWithinTheirTask(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.record(spentIn("", "codex", 3*usage.Dollar))
	u := w.open().press("6").isOn("nano-banana-2.1 $0.034 $3.00 Everyday pictures").press("/", "video", "enter", "s", "G").isOn("veo-3.1-generate-001 $3.20 Not on")
	u.press("k", "k").isOn("omni-1.2-flash $0.56").press("k").isOn("veo-3.1-lite")
}

func TestWheelAndClick(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.record(manyCalls(30)...)
	w.addPicture("older.png", 0)
	w.addPicture("newer.png", 0)
	u := w.open().click("Calls").isOn("agent-029").wheel(tea.MouseWheelDown).isOn("agent-028").click("agent-020").isOn("agent-020")
	u.click("agent-020").sees("╭─ Call 21").click("Outputs").click("esc back").seesNo("╭─ Call 21").sees("╭─ Calls")
	u.click("Outputs").click("older.png").sees("2 of 2").wheel(tea.MouseWheelUp).sees("1 of 2")
	u.click("t grid").sees("t list").click("older").sees("2 of 2")

	listens := func(m *model) bool { return m.View().MouseMode != tea.MouseModeNone }
	if !u.ask(listens) {
		t.Error("the mouse is off by default")
	}
	u.press("7", "/", "mouse", "enter", "enter", "enter").isOn("Mouse no")
	if u.ask(listens) {
		t.Error("the setting leaves the mouse on")
	}
}

func TestProjectsWithOneFolderNameAreToldApart(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.record(spentIn("/acme/web/site", "codex", usage.Dollar), spentIn("/globex/web/site", "codex", usage.Dollar),
		spentIn("/own/site", "codex", usage.Dollar), spentIn("/own/blog", "codex", usage.Dollar))
	w.open().press("4").sees("acme/web/site", "globex/web/site", "own/site").seesNo("own/blog").
		press("j").isOn("acme/web/site").press("p").sees("PAUSED acme/web/site.")
}

package tui

import (
	"encoding/json"
	"fmt"
	"image/color"
	"io"
	"math/rand/v2"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"unicode"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/exp/golden"

	"github.com/gemdeck/gemdeck/providers/simulator"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/output"
	"github.com/gemdeck/gemdeck/usage"
)

// frozen runs a dashboard whose clock stands still, in a folder that needs no name. Each
// message is followed until all the work that it started has ended.
func frozen(t *testing.T, fill func(*world), use func(*user)) {
	defer t.Chdir(must(os.Getwd())) // back to the golden files
	t.Chdir(t.TempDir())
	api := httptest.NewServer(simulator.New(simulator.Options{}))
	defer api.Close()
	api.Config.SetKeepAlivesEnabled(false) // an idle connection would keep the bubble from ever being at rest
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(time.Until(time.Date(2027, 1, 4, 13, 14, 0, 0, time.UTC)))
		w := worldAt(t, "", api.URL)
		fill(w)
		r := &recorder{model: newModel(t.Context(), w.opts)}
		program := tea.NewProgram(r, tea.WithInput(nil), tea.WithOutput(io.Discard), tea.WithoutRenderer(),
			tea.WithoutSignalHandler(), tea.WithoutCatchPanics(), tea.WithColorProfile(colorprofile.TrueColor))
		go func() { must(program.Run()) }()
		defer time.Sleep(time.Second) // a cursor's last blink
		defer r.stop()
		defer program.Wait()
		defer program.Quit()
		synctest.Wait()
		use(&user{recorder: r, t: t, send: func(msg tea.Msg) {
			program.Send(msg)
			synctest.Wait()
		}})
	})
}

// busyFortnight fills every tab. Each name that a stranger chooses passes through disguise.
func busyFortnight(disguise func(string) string) func(*world) {
	return func(w *world) {
		ctx, day := w.t.Context(), 24*time.Hour
		claude, codex, banana, lite := disguise("claude-code"), disguise("codex"), disguise("gemini-nano-banana-2.1"), disguise("gemini-3.5-flash-lite")
		check(w.config.Set(budgetKey, "5"))
		shop, blog := "/home/me/"+disguise("shop"), "/home/me/"+disguise("blog")
		in := func(project string, c usage.Call) usage.Call { c.Project = project; return c }
		check(w.config.SetLimit(usage.Scope{}, usage.Month, new(50*usage.Dollar)))
		check(w.config.SetLimit(usage.Scope{Project: shop}, usage.Day, new(3*usage.Dollar)))
		check(w.config.SetLimit(usage.AgentScope(codex), usage.Month, new(20*usage.Dollar)))
		for ago := 13; ago > 0; ago-- {
			c := settled(codex, "generate_image", "gemini-3-pro-image", time.Duration(ago)*day, usage.Money(ago*37%11)*30*usage.Cent)
			c.Duration = 19 * time.Second
			w.record(in(pick(ago%3 == 0, shop, blog), c))
		}
		for i := range 12 {
			c := failed(settled(codex, "generate_image", banana, 6*time.Minute-time.Duration(i)*time.Second, 4*usage.Cent), usage.Refused, call.BudgetExceeded)
			c.Reason = usage.ReasonDailyLimit.From(disguise("DAILY_BUDGET_USD in .env"))
			w.record(in(blog, c))
		}
		w.record(
			in(shop, settled(claude, "generate_video", "gemini-omni-1.2-flash", 40*time.Minute, 104*usage.Cent)),
			failed(settled(codex, "generate_text", lite, 9*time.Minute, 2*usage.Cent), usage.Unknown, call.APIError),
			failed(settled(disguise("cursor"), "generate_image", "gemini-3-pro-image", 5*time.Minute, 14*usage.Cent), usage.Refused, call.ConfirmationRequired),
			settled(codex, "analyze_image", lite, 2*time.Minute, usage.Cent/10),
			in(shop, settled(claude, "generate_image", banana, time.Minute, 35*usage.Cent/10)),
		)
		w.addPicture(disguise("sketch")+".png", 0)
		hero := w.addPicture(disguise("hero")+".png", 30)
		check(w.ledger.Heartbeat(ctx, usage.Agent{ID: "a", Client: claude, Project: shop, Transport: "stdio", Limit: new(5 * usage.Dollar)}))
		check(w.ledger.Heartbeat(ctx, usage.Agent{ID: "b", Client: codex, Project: blog, Transport: "http", Limit: new(3 * usage.Dollar), LimitSource: disguise("DAILY_BUDGET_USD in .env")}))

		check(w.ledger.StartJob(ctx, usage.Job{ID: "k3p9w2m7x4qa", Tool: "generate_image", Client: claude, Started: time.Now().Add(-time.Minute)}))
		check(w.ledger.FinishJob(ctx, usage.Job{ID: "k3p9w2m7x4qa", Tool: "generate_image", State: usage.JobDone, Result: must(json.Marshal(map[string]any{
			"model": banana, "cost_usd": 0.035, "text": disguise("Here it is."), "warnings": []string{disguise("it was cropped")},
			"images": []output.File{{Path: hero, Width: 160, Height: 90, Format: "png"}},
		}))}, ""))
		check(w.ledger.StartJob(ctx, usage.Job{ID: "b5n8r1t6y2zc", Tool: "generate_video", Client: codex, Progress: disguise("Rendering")}))
		check(w.ledger.StartJob(ctx, usage.Job{ID: "c7d2f4h8j1mv", Tool: "generate_video", Client: claude, Project: shop}))
		check(w.ledger.AskApproval(ctx, usage.Job{ID: "c7d2f4h8j1mv", Tool: "generate_video", Model: disguise("gemini-omni-1.2-flash"), Estimate: new(313 * usage.Cent)}))
		held := must(w.ledger.Hold(ctx, nil, nil, []usage.Charge{{
			Group: "b5n8r1t6y2zc", Project: blog, Client: codex, Tool: "generate_video", Model: "gemini-omni-1.2-flash", Backend: "gemini", Estimate: new(56 * usage.Cent),
		}}))
		check(w.ledger.MarkSent(ctx, held[0]))
		time.Sleep(8 * time.Second)
	}
}

func asIs(name string) string { return name }

func TestScreens(t *testing.T) {
	pin := func(name string, fill func(*world), width, height int, keys ...string) {
		t.Run(fmt.Sprintf("%s-%dx%d", name, width, height), func(t *testing.T) {
			var screen string
			frozen(t, fill, func(u *user) {
				u.send(tea.WindowSizeMsg{Width: width, Height: height})
				screen = ansi.Strip(u.press(keys...).last())
			})
			golden.RequireEqual(t, screen+"\n")
		})
	}
	busy := busyFortnight(asIs)
	for name, keys := range map[string]string{"overview": "1", "calls": "2", "outputs": "3", "projects": "4j", "jobs": "5jj", "models": "6", "settings": "7"} {
		pin(name, busy, 80, 24, keys)
		pin(name, busy, 160, 50, keys)
	}
	pin("grid", busy, 80, 24, "3t")
	pin("compare", busy, 80, 24, "3 j =")
	pin("call", busy, 80, 24, "j", "enter")
	pin("approval", busy, 80, 24, "3!")
	pin("limits", busy, 80, 24, "4jb")
	pin("refusal", busy, 80, 24, "2jjj", "enter")
	pin("calls", busy, 140, 24, "2jjj")
	pin("overview", busy, 120, 36, "[j")
	pin("overview", busy, minWidth, minHeight)
	pin("help", busy, 80, 24, "2?")
	pin("vertex", busy, 80, 24, "7j", "enter")
	pin("backend", func(w *world) { check(w.config.Set(backendKey, "openrouter")) }, 80, 24, "7jjj", "enter")
	pin("welcome", func(w *world) { w.config.change(func() { clear(w.config.credentials) }) }, 80, 24)
	pin("empty", func(*world) {}, 80, 24)
	pin("viewer", func(w *world) { w.opts.Server.Problem = "Port 3333 is taken." }, 80, 24, "5")
	pin("demo", func(w *world) { w.opts.Demo = true }, 80, 24, "3")
	pin("small", busy, 40, 10)
}

func TestColours(t *testing.T) {
	for name, terminal := range map[string]tea.Msg{
		"dark":  tea.BackgroundColorMsg{Color: color.Black},
		"light": tea.BackgroundColorMsg{Color: color.White},
		"none":  tea.ColorProfileMsg{Profile: colorprofile.ASCII},
	} {
		t.Run(name, func(t *testing.T) {
			var screen string
			frozen(t, busyFortnight(asIs), func(u *user) {
				u.send(tea.WindowSizeMsg{Width: 80, Height: 24})
				u.send(terminal)
				screen = u.last()
			})
			golden.RequireEqual(t, screen+"\n")
		})
	}
}

// Whatever the names, keys and size, a frame fits the terminal and holds no sequence but its own colours.
func TestEveryFrameFitsAndIsInert(t *testing.T) {
	hostile := func(name string) string {
		return "画像の生成👩‍💻❤️\x1b[2J\x1b]0;x\a\r\n\t\u009b\u202e" + name + strings.Repeat("长e\u0301", 12)
	}
	keys := strings.Fields("1 2 3 4 5 6 7 4 ! ] ] [ 1 2 3 5 j j k G g enter enter esc esc esc ? / b c s r x o tab pgdown 画 3 3 t v = u T")
	colours := regexp.MustCompile("\x1b\\[[0-9;]*m")
	frozen(t, busyFortnight(hostile), func(u *user) {
		u.Open = func(string) error { return fmt.Errorf("%s", hostile("no viewer")) }
		random := rand.New(rand.NewPCG(1, 2))
		var room tea.WindowSizeMsg
		for step := range 400 {
			if step%4 == 0 {
				room = tea.WindowSizeMsg{Width: minWidth + random.IntN(60), Height: minHeight + random.IntN(16)}
				if step%40 == 0 {
					room = []tea.WindowSizeMsg{{Width: 250, Height: 70}, {Width: 1, Height: 1}, {Width: minWidth, Height: minHeight}}[step/40%3]
				}
				u.send(room)
			}
			if step%3 == 0 {
				u.send(tea.MouseClickMsg{X: random.IntN(room.Width), Y: random.IntN(max(1, room.Height-1)), Button: tea.MouseLeft}) // not the footer, which can quit
			}
			frame := colours.ReplaceAllString(u.press(keys[random.IntN(len(keys))]).last(), "")
			lines := strings.Split(frame, "\n")
			if len(lines) > room.Height || room.Height >= minHeight && len(lines) != room.Height {
				u.t.Fatalf("%d lines in %v:\n%s", len(lines), room, frame)
			}
			for _, line := range lines {
				width, boxed := ansi.StringWidth(line), strings.IndexAny(line, "╭│╰") == 0
				if width > room.Width || boxed && width != room.Width || width != ansi.StringWidthWc(line) {
					u.t.Fatalf("%q is %d wide in %v:\n%s", line, width, room, frame)
				}
				if strings.ContainsFunc(line, func(r rune) bool { return unicode.In(r, unicode.Cc, unicode.Cf) }) {
					u.t.Fatalf("%q holds a control character", line)
				}
			}
		}
	})
}

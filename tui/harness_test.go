package tui

import (
	"cmp"
	"context"
	"errors"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/exp/teatest/v2"

	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/providers/simulator"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/engine"
	"github.com/gemdeck/gemdeck/usage"
)

// patience is how long a test waits for what must happen. It is no measure of speed.
const patience = time.Minute

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// memoryConfig is a Config without files. The real one is tested with the command.
type memoryConfig struct {
	apiURL, outputDir string
	wait              time.Duration

	mu                  sync.Mutex
	stored, environment map[string]string
	credentials         map[providers.Backend]call.Credential
	// limits and paused are those that no key above gives.
	limits usage.Limits
	paused []usage.Scope
}

func (c *memoryConfig) List() ([]Setting, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	list := []Setting{
		{Key: budgetKey, Label: "Daily limit", Help: "Most to spend in a day"}, {Key: pausedKey, Label: "Paused", Value: "false", Help: "Refuse every paid call"},
		{Key: "timezone", Label: "Time zone", Value: "UTC", Help: "Where the day starts"}, {Key: backendKey, Label: "Backend", Value: "gemini", Help: "The default backend"},
		{Key: "models.text", Label: "Text model", Help: "Default model for text"}, {Key: "models.image", Label: "Image model", Help: "Default model for images"},
		{Key: "output_dir", Label: "Output folder", Value: c.outputDir, Help: "Folder for files"}, {Key: "retries", Label: "Retries", Value: "0", Help: "Times to repeat"},
		{Key: historyKey, Label: "Days of history", Value: "0", Help: "Days to keep prompts"},
		{Key: "ask_above_usd", Label: "Ask above", Help: "Ask first"}, {Key: "mouse", Label: "Mouse", Value: "true", Help: "Wheel and click"},
	}
	for i, s := range list {
		list[i].Origin = defaultOrigin
		if value, ok := c.environment[s.Key]; ok {
			list[i].Value, list[i].Origin = value, strings.ToUpper(s.Key)
		} else if value, ok := c.stored[s.Key]; ok {
			list[i].Value, list[i].Origin = value, storedOrigin
		}
	}
	return list, nil
}

func (c *memoryConfig) value(key string) string {
	return configSnapshot{entries: must(c.List())}.entry(key).Value
}

func (c *memoryConfig) Settings() (call.Settings, error) {
	s := call.Settings{
		Paused: c.value(pausedKey) == "true", Zone: must(time.LoadLocation(c.value("timezone"))),
		Backend: providers.Backend(c.value(backendKey)), OutputDir: c.value("output_dir"),
		BaseURLs: map[providers.Backend]string{providers.Gemini: c.apiURL, providers.Vertex: c.apiURL, providers.OpenRouter: c.apiURL + simulator.OpenRouterPath},
		Models:   map[call.Task]call.Default{},
	}
	if limit, err := usage.ParseMoney(c.value(budgetKey)); err == nil {
		s.Limits = usage.Limits{{Period: usage.Day, Amount: limit, Source: configSnapshot{entries: must(c.List())}.entry(budgetKey).Origin}}
	}
	s.HistoryDays = must(strconv.Atoi(c.value(historyKey)))
	if amount, err := usage.ParseMoney(c.value("ask_above_usd")); err == nil {
		s.AskAbove = &amount
	}
	s.NoMouse = c.value("mouse") == "false"
	c.change(func() { s.Wait = c.wait })
	c.change(func() { s.Limits, s.PausedScopes = slices.Concat(s.Limits, c.limits), slices.Clone(c.paused) })
	for _, task := range call.Tasks() {
		if id := c.value(modelPrefix + string(task)); id != "" {
			s.Models[task] = call.Default{Model: id, Source: storedOrigin, ByOwner: true}
		}
	}
	return s, nil
}

func (c *memoryConfig) Set(key, value string) (err error) {
	switch {
	case key == budgetKey && value != "off":
		_, err = usage.ParseMoney(value)
	case key == "timezone":
		_, err = time.LoadLocation(value)
	}
	if err == nil {
		c.change(func() { c.stored[key] = value })
	}
	return err
}

func (c *memoryConfig) SetLimit(scope usage.Scope, period usage.Period, amount *usage.Money) error {
	if limit := (usage.Limit{Scope: scope, Period: period}); limit.IsOverallDaily() {
		if amount == nil {
			return c.Set(budgetKey, noLimit)
		}
		return c.Set(budgetKey, amount.Decimal())
	}
	c.change(func() {
		c.limits = slices.DeleteFunc(c.limits, func(l usage.Limit) bool { return l.Scope == scope && l.Period == period })
		if amount != nil {
			c.limits = append(c.limits, usage.Limit{Scope: scope, Period: period, Amount: *amount, Source: storedOrigin})
		}
	})
	return nil
}

func (c *memoryConfig) SetPaused(scope usage.Scope, paused bool) error {
	if scope == (usage.Scope{}) {
		return c.Set(pausedKey, strconv.FormatBool(paused))
	}
	c.change(func() {
		if c.paused = slices.DeleteFunc(c.paused, func(s usage.Scope) bool { return s == scope }); paused {
			c.paused = append(c.paused, scope)
		}
	})
	return nil
}

func (c *memoryConfig) NextQuestion() (*Question, error) {
	for _, q := range []Question{{Key: budgetKey, Title: "Daily budget", Proposal: "5"}, {Key: historyKey, Title: "History", Proposal: "0", Yes: "90"}} {
		if (configSnapshot{entries: must(c.List())}).entry(q.Key).Origin == defaultOrigin {
			return &q, nil
		}
	}
	return nil, nil
}

func (c *memoryConfig) Answer(key, answer string) error { return c.Set(key, answer) }

func (c *memoryConfig) Clients() ([]Client, error) {
	return []Client{{"codex", "Codex", true}, {"cursor", "Cursor", false}, {"zed", "Zed", false}}, nil
}

func (c *memoryConfig) Register(ids []string) (string, error) {
	return "Registered " + strings.Join(ids, "+"), nil
}

func (c *memoryConfig) Unset(key string) error {
	c.change(func() { delete(c.stored, key) })
	return nil
}

func (c *memoryConfig) change(edit func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	edit()
}

func (c *memoryConfig) Credential(_ context.Context, backend providers.Backend) (call.Credential, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return cmp.Or(c.credentials[backend], call.Credential{Backend: backend}), nil
}

func (c *memoryConfig) SignedIn() bool {
	return must(c.Credential(context.Background(), providers.Gemini)).Source != ""
}

func (c *memoryConfig) SignIn(_ context.Context, credential call.Credential) (string, []string, error) {
	if credential.Project == "" && credential.Key != simulator.Key {
		return "", nil, errors.New("the key was refused")
	}
	credential.Source = "keyring"
	c.change(func() { c.credentials[credential.Backend] = credential })
	return credential.Source, nil, nil
}

func (c *memoryConfig) SignOut(_ context.Context, backend providers.Backend) error {
	c.change(func() { delete(c.credentials, backend) })
	return nil
}

// A world is an owner with a key, a real engine and ledger, and the simulator.
type world struct {
	t      *testing.T
	dir    string
	api    *simulator.Simulator
	config *memoryConfig
	opts   Options
	// other is a second engine on the same home, as in another process. ledger is its own.
	other  *engine.Engine
	ledger *usage.Ledger
	opened chan string
}

func newWorld(t *testing.T) *world {
	api := simulator.New(simulator.Options{SmallPictures: true})
	server := httptest.NewServer(api)
	t.Cleanup(server.Close)
	w := worldAt(t, t.TempDir(), server.URL)
	w.api = api
	return w
}

func worldAt(t *testing.T, dir, apiURL string) *world {
	w := &world{t: t, dir: dir, opened: make(chan string, 100), config: &memoryConfig{
		apiURL: apiURL, outputDir: filepath.Join(dir, "outputs"), wait: 50 * time.Second,
		stored: map[string]string{}, environment: map[string]string{},
		credentials: map[providers.Backend]call.Credential{providers.Gemini: {Backend: providers.Gemini, Key: simulator.Key, Source: "keyring"}},
	}}
	process := func() *engine.Engine {
		e := engine.New(engine.Options{Home: filepath.Join(dir, "home"), WorkDir: dir, Config: w.config})
		t.Cleanup(func() { check(e.Close()) })
		return e
	}
	w.other = process()
	w.ledger = must(w.other.Ledger(t.Context()))
	w.opts = Options{
		Engine: process(), Config: w.config, Setup: w.config, Now: time.Now, Open: func(path string) error { w.opened <- path; return nil },
		Server: Server{Address: "127.0.0.1:3333", URL: "http://127.0.0.1:3333/mcp", Token: "TOKENTOKENTOKENTOKEN1234"},
	}
	return w
}

// stall keeps the simulator from answering until release is called, or the test ends.
func (w *world) stall() (release func()) {
	release = w.api.Stall()
	w.t.Cleanup(release)
	return release
}

func (w *world) await(what string, condition func() bool) {
	w.t.Helper()
	if !eventually(condition) {
		w.t.Fatalf("gave up waiting for %s", what)
	}
}

func (w *world) wantSetting(key, want string) {
	w.t.Helper()
	if got := w.config.value(key); got != want {
		w.t.Errorf("%s is %q, want %q", key, got, want)
	}
}

func eventually(condition func() bool) bool {
	for deadline := time.Now().Add(patience); !condition(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}

func settled(client, tool, model string, ago time.Duration, cost usage.Money) usage.Call {
	return usage.Call{
		Charge: usage.Charge{Client: client, Tool: tool, Model: model, Backend: "gemini", Estimate: new(2 * cost)},
		State:  usage.Settled, At: time.Now().Add(-ago), Duration: time.Second + time.Duration(cost)*200, Cost: &cost,
		Tokens: usage.Tokens{Input: 326, OutputImage: 1120}, Rates: map[string]float64{"input": 1.5, "output_image": 30},
	}
}

func failed(c usage.Call, state usage.State, code call.Code) usage.Call {
	c.State, c.ErrorCode, c.Tokens, c.Rates = state, string(code), usage.Tokens{}, nil
	if state != usage.Unknown {
		c.Cost, c.Duration = new(usage.Money(0)), 0
	}
	return c
}

func (w *world) record(calls ...usage.Call) { check(w.ledger.Backfill(w.t.Context(), calls)) }

// addPicture saves a picture of one colour, and lists it among the outputs.
func (w *world) addPicture(name string, call usage.CallID) string {
	img := image.NewRGBA(image.Rect(0, 0, 160, 90))
	draw.Draw(img, img.Rect, image.NewUniform(color.RGBA{200, 80, 40, 255}), image.Point{}, draw.Src)
	path := filepath.Join(w.dir, name)
	file := must(os.Create(path))
	check(errors.Join(png.Encode(file, img), file.Truncate(4000), file.Close()))
	check(w.ledger.AddOutputs(w.t.Context(), []usage.Output{{
		Call: call, Tool: "generate_image", Model: "gemini-nano-banana-2.1", Path: path, Format: "png", Width: 160, Height: 90, Bytes: 4000,
	}}))
	return path
}

// recorder is the model, noting each frame that it draws. A test that read the
// terminal's bytes would see only the cells that changed.
type recorder struct {
	*model
	mu sync.Mutex
	// frames are those since the last key, so that a slow test misses no passing notice.
	frames []string
}

// handled is received only once the messages before it have been dealt with.
type handled struct{}

func (r *recorder) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	if _, ok := msg.(handled); ok {
		return r, nil
	}
	_, cmd := r.model.Update(msg)
	r.mu.Lock()
	defer r.mu.Unlock()
	if _, isKey := msg.(tea.KeyPressMsg); isKey {
		r.frames = nil
	}
	r.frames = append(r.frames, r.screen)
	return r, cmd
}

func (r *recorder) seen() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return append([]string{""}, r.frames...)
}

func (r *recorder) last() string {
	frames := r.seen()
	return frames[len(frames)-1]
}

// A user works a running dashboard.
type user struct {
	*recorder
	t    *testing.T
	send func(tea.Msg)
	term *teatest.TestModel
}

// open starts the dashboard, and waits for its first frame.
func (w *world) open() *user {
	r := &recorder{model: newModel(w.t.Context(), w.opts)}
	term := teatest.NewTestModel(w.t, r, teatest.WithInitialTermSize(120, 30),
		teatest.WithProgramOptions(tea.WithColorProfile(colorprofile.TrueColor), tea.WithFPS(10)))
	w.t.Cleanup(func() {
		check(term.Quit())
		term.WaitFinished(w.t)
		r.stop()
	})
	u := &user{recorder: r, t: w.t, send: term.Send, term: term}
	u.sees("Overview")
	return u
}

// press takes the names of keys, and types any other text.
func (u *user) press(keys ...string) *user {
	named := map[string]tea.KeyPressMsg{
		"enter": {Code: tea.KeyEnter}, "esc": {Code: tea.KeyEscape}, "tab": {Code: tea.KeyTab},
		"up": {Code: tea.KeyUp}, "down": {Code: tea.KeyDown}, "left": {Code: tea.KeyLeft}, "right": {Code: tea.KeyRight},
		"pgdown": {Code: tea.KeyPgDown}, "shift+tab": {Code: tea.KeyTab, Mod: tea.ModShift},
		"space": {Code: tea.KeySpace, Text: " "}, "ctrl+c": {Code: 'c', Mod: tea.ModCtrl}, "ctrl+u": {Code: 'u', Mod: tea.ModCtrl},
	}
	for _, name := range keys {
		if msg, ok := named[name]; ok {
			u.send(msg)
			continue
		}
		for _, r := range name {
			u.send(tea.KeyPressMsg{Code: r, Text: string(r)})
		}
	}
	u.send(handled{})
	return u
}

// click clicks the first cell at which the screen shows the text.
func (u *user) click(text string) *user {
	u.t.Helper()
	u.sees(text)
	for y, line := range strings.Split(ansi.Strip(u.last()), "\n") {
		if before, _, found := strings.Cut(line, text); found {
			u.send(tea.MouseClickMsg{X: ansi.StringWidth(before), Y: y, Button: tea.MouseLeft})
			return u.press()
		}
	}
	u.t.Fatalf("nothing to click at %q:\n%s", text, ansi.Strip(u.last()))
	return u
}

func (u *user) wheel(button tea.MouseButton) *user {
	u.send(tea.MouseWheelMsg{Button: button})
	return u.press()
}

func (u *user) paste(text string) *user {
	u.send(tea.PasteMsg{Content: text})
	return u
}

// screenText is a frame's text, with each run of spaces as one.
func screenText(frame string) string { return strings.Join(strings.Fields(ansi.Strip(frame)), " ") }

// sees waits for a frame that holds all the texts.
func (u *user) sees(texts ...string) *user {
	u.t.Helper()
	holdsAll := func(frame string) bool {
		frame = screenText(frame)
		return !slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(frame, text) })
	}
	if !eventually(func() bool { return slices.ContainsFunc(u.seen(), holdsAll) }) {
		u.t.Fatalf("the screen never showed %q:\n%s", texts, ansi.Strip(u.last()))
	}
	return u
}

// seesNo waits until the text is off the screen.
func (u *user) seesNo(text string) *user {
	u.t.Helper()
	if !eventually(func() bool { return !strings.Contains(screenText(u.last()), text) }) {
		u.t.Fatalf("the screen still shows %q:\n%s", text, ansi.Strip(u.last()))
	}
	return u
}

// isOn waits until the highlighted row holds the text.
func (u *user) isOn(text string) *user {
	u.t.Helper()
	highlight := string(newTheme(true, colorprofile.TrueColor).selected)
	if !eventually(func() bool {
		return slices.ContainsFunc(strings.Split(u.last(), "\n"), func(line string) bool {
			return strings.Contains(line, highlight) && strings.Contains(screenText(line), text)
		})
	}) {
		u.t.Fatalf("the cursor is not on %q:\n%s", text, ansi.Strip(u.last()))
	}
	return u
}

// sent waits until the terminal has received the sequence.
func (u *user) sent(sequence string) {
	u.t.Helper()
	teatest.WaitFor(u.t, u.term.Output(), func(out []byte) bool { return strings.Contains(string(out), sequence) }, teatest.WithDuration(patience))
}

func (u *user) hasLeft() {
	u.t.Helper()
	u.term.WaitFinished(u.t, teatest.WithFinalTimeout(patience))
}

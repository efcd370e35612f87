package tui

import (
	"context"
	"slices"
	"time"

	"charm.land/bubbles/v2/key"
	"charm.land/bubbles/v2/spinner"
	"charm.land/bubbles/v2/textinput"
	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"

	"github.com/gemdeck/gemdeck/tui/preview"
)

// tab is one of the dashboard's pages.
type tab interface {
	// refresh reads the tab's data again. Slow queries may wait for callsChanged.
	refresh(now today, callsChanged bool) tea.Cmd
	// move follows a movement key, and reports whether it was one.
	move(msg tea.KeyPressMsg) (tea.Cmd, bool)
	// actions are the keys that work on what is selected, the most useful first.
	actions(now today) []action
	view(f *frame) []string
}

// searcher is a tab that can narrow its list to the rows that hold some words.
type searcher interface {
	search(filter string) effect
}

var (
	_ searcher = (*callsTab)(nil)
	_ searcher = (*outputsTab)(nil)
	_ searcher = (*projectsTab)(nil)
	_ searcher = (*modelsTab)(nil)
	_ searcher = (*jobsTab)(nil)
	_ searcher = (*settingsTab)(nil)

	_ scoped = (*overviewTab)(nil)
	_ scoped = (*projectsTab)(nil)
)

type page struct {
	tab
	name, filter string
}

// services are what the tabs share. None of them changes.
type services struct {
	Options
	*background
	keys    *keyMap
	changes chan struct{}
}

const (
	callsPage   = 1
	outputsPage = 2
	noticeTime  = 6 * time.Second
)

type model struct {
	*services
	today   feed[today]
	pages   []page
	current int

	dialogs []dialog // the last has the keyboard
	filter  textinput.Model
	notice  *outcome
	// unseenAlert is the title of an alert that came after the last key.
	unseenAlert string

	size     size
	terminal terminal
	theme    *theme
	gallery  *preview.Gallery
	spinning bool
	screen   string

	wantsDemo bool
}

// terminal is what the terminal has told of itself.
type terminal struct {
	light  bool
	colors colorprofile.Profile
}

type (
	spin         struct{}
	noticeExpiry struct{ notice *outcome }
)

func newModel(ctx context.Context, opts Options) *model {
	s := &services{Options: opts, background: newBackground(ctx), keys: newKeyMap(), changes: make(chan struct{}, 1)}
	m := &model{services: s, gallery: preview.NewGallery(s.Engine.Gate(), s.Engine.ThumbnailDir()), filter: textinput.New(), pages: []page{
		{name: "Overview", tab: newOverview(s)},
		{name: "Calls", tab: newCalls(s)},
		{name: "Outputs", tab: newOutputs(s)},
		{name: "Projects", tab: newProjects(s)},
		{name: "Jobs", tab: newJobs(s)},
		{name: "Models", tab: &modelsTab{services: s}},
		{name: "Settings", tab: &settingsTab{services: s}},
	}}
	m.terminal.colors = colorprofile.TrueColor
	m.today.value.settings.Zone = time.UTC
	m.today.onValue = m.onToday
	m.restyle()
	return m
}

func (m *model) Init() tea.Cmd {
	return tea.Batch(m.today.refresh(m.background, m.readToday), m.watch(), tea.RequestBackgroundColor, preview.Ask())
}

// Update also draws, because a frame decides which pictures to decode and whether to animate.
func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	result := m.handle(msg)
	m.dialogs = slices.DeleteFunc(m.dialogs, dialog.closed)
	if result.open != nil {
		m.dialogs = append(m.dialogs, result.open)
	}
	cmds := []tea.Cmd{result.cmd, m.gallery.Update(msg)}
	if result.visit != nil {
		cmds = append(cmds, m.goTo(*result.visit))
	}
	if animated := m.draw(); animated && !m.spinning {
		m.spinning = true
		cmds = append(cmds, m.after(spinner.MiniDot.FPS, spin{}))
	}
	return m, tea.Batch(append(cmds, m.gallery.EndFrame(m.screen))...)
}

func (m *model) View() tea.View {
	view := tea.View{Content: m.screen, AltScreen: true, WindowTitle: m.title()}
	if m.today.loaded && !m.today.value.settings.NoMouse {
		view.MouseMode = tea.MouseModeCellMotion
	}
	return view
}

func (m *model) handle(msg tea.Msg) effect {
	switch msg := msg.(type) {
	case tea.KeyPressMsg:
		m.notice, m.unseenAlert = nil, ""
		return m.press(msg)
	case tea.MouseClickMsg:
		m.unseenAlert = ""
		return m.click(msg.Mouse())
	case tea.MouseWheelMsg:
		return m.wheel(msg.Mouse())
	case tea.MouseMsg: // a release or a drag
	case reply:
		return msg()
	case changed:
		return effect{cmd: tea.Batch(m.today.refresh(m.background, m.readToday), m.nextChange())}
	case outcome:
		return effect{cmd: m.report(msg)}
	case noticeExpiry:
		if m.notice == msg.notice {
			m.notice = nil
		}
	case spin:
		m.spinning = false
	case tea.WindowSizeMsg:
		m.size = size{msg.Width, msg.Height}
		if m.CellSize != nil {
			m.gallery.SetCellSize(m.CellSize())
		}
	case tea.BackgroundColorMsg:
		m.terminal.light = !msg.IsDark()
		m.restyle()
	case tea.ColorProfileMsg:
		m.terminal.colors = msg.Profile
		m.restyle()
	default:
		return m.typeIn(msg) // a paste, or a cursor's blink
	}
	return effect{}
}

func (m *model) restyle() {
	m.theme = newTheme(!m.terminal.light, m.terminal.colors)
	m.filter.Prompt = "/"
	m.filter.SetStyles(m.theme.input)
}

func (m *model) page() *page { return &m.pages[m.current] }

func (m *model) onToday(previous today) effect {
	m.today.value.limitSince = previous.limitSince
	if previous.entries != nil && previous.entry(budgetKey) != m.today.value.entry(budgetKey) {
		m.today.value.limitSince = m.Now()
	}
	now := m.today.value
	cmds := []tea.Cmd{m.page().refresh(now, !now.sameCalls(previous)), m.alert(previous)}
	for _, d := range m.dialogs {
		if details, ok := d.(*textDialog); ok && details.reload != nil {
			cmds = append(cmds, details.reload())
		} else if approval, ok := d.(*approvalDialog); ok {
			approval.follow(now)
		}
	}
	result := effect{cmd: tea.Batch(cmds...)}
	if first := previous.entries == nil; first && m.Setup != nil && !now.signedIn && now.entries != nil && len(now.recent) == 0 {
		result.open = m.welcome()
	}
	return result
}

// report shows how an action ended, and what it changed. A failure stays until the next key.
func (m *model) report(result outcome) tea.Cmd {
	if result != (outcome{}) {
		m.notice = &result
	}
	reload := tea.Batch(m.today.refresh(m.background, m.readToday), m.page().refresh(m.today.value, true))
	if result.err != nil || result.message == "" {
		return reload
	}
	return tea.Batch(reload, m.after(noticeTime, noticeExpiry{m.notice}))
}

func (m *model) press(msg tea.KeyPressMsg) effect {
	switch {
	case key.Matches(msg, m.keys.interrupt):
		return m.quit()
	case len(m.dialogs) > 0 || m.filter.Focused():
		if a, ok := match(msg, m.actions()); ok {
			return a.run()
		}
		return m.typeIn(msg)
	case key.Matches(msg, m.keys.numberedTab):
		return m.show(int(msg.String()[0] - '1'))
	}
	if a, ok := match(msg, m.actions()); ok {
		return a.run()
	}
	if cmd, moved := m.page().move(msg); moved {
		return effect{cmd: cmd}
	}
	switch {
	case key.Matches(msg, m.keys.nextTab, m.keys.right):
		return m.show(m.current + 1)
	case key.Matches(msg, m.keys.previousTab, m.keys.left):
		return m.show(m.current - 1)
	}
	return effect{}
}

// typeIn gives a message to whatever is taking text.
func (m *model) typeIn(msg tea.Msg) effect {
	if n := len(m.dialogs); n > 0 {
		return effect{cmd: m.dialogs[n-1].update(msg)}
	}
	if !m.filter.Focused() {
		return effect{}
	}
	var cmd tea.Cmd
	m.filter, cmd = m.filter.Update(msg)
	return effect{cmd: tea.Batch(cmd, m.search(m.filter.Value()).cmd)}
}

// actions are the keys that work right now, apart from those that move or type.
func (m *model) actions() []action {
	if n := len(m.dialogs); n > 0 {
		top := m.dialogs[n-1]
		return append(top.actions(m.keys), action{m.keys.back, func() effect { top.close(); return effect{} }})
	}
	clearFilter := action{withHelp(m.keys.back, "clear filter"), func() effect {
		m.filter.Blur()
		return m.search("")
	}}
	if m.filter.Focused() {
		return []action{{withHelp(m.keys.enter, "keep"), func() effect { m.filter.Blur(); return effect{} }}, clearFilter}
	}
	list, global := m.page().actions(m.today.value), m.globalActions()
	if m.page().filter != "" {
		list = append(list, clearFilter)
	}
	if _, ok := m.page().tab.(scoped); ok { // b and p matter most there, and the footer must have room for them
		return slices.Insert(append(list, global[2:]...), min(1, len(list)), global[:2]...)
	}
	return append(list, global...)
}

func (m *model) globalActions() []action {
	list := m.spendingActions()
	if len(m.today.value.approvals) > 0 {
		list = append(list, on("!", "approval", m.reviewOldest))
	}
	return append(list,
		action{m.keys.filter, m.startFilter},
		action{m.keys.help, func() effect { return effect{open: m.helpDialog()} }},
		action{m.keys.quit, m.quit})
}

func (m *model) goTo(v visit) tea.Cmd {
	shown := m.show(v.page).cmd
	calls, ok := m.page().tab.(*callsTab)
	if !ok {
		return shown
	}
	m.page().filter = v.filter
	return tea.Batch(shown, calls.showOnly(v.scope, v.filter))
}

func (m *model) show(index int) effect {
	m.current = (index + len(m.pages)) % len(m.pages)
	return effect{cmd: m.page().refresh(m.today.value, true)}
}

// startFilter begins typing a filter. The Overview's calls are searched on their own tab.
func (m *model) startFilter() (result effect) {
	if _, ok := m.page().tab.(searcher); !ok {
		result = m.show(callsPage)
	}
	m.filter.SetValue(m.page().filter)
	m.filter.CursorEnd()
	return effect{cmd: tea.Batch(result.cmd, m.filter.Focus())}
}

func (m *model) search(filter string) effect {
	list, ok := m.page().tab.(searcher)
	if !ok || filter == m.page().filter {
		return effect{}
	}
	m.page().filter = filter
	return list.search(filter)
}

// quit asks first while this process has paid calls out. Asked twice, it leaves.
func (m *model) quit() effect {
	const title = "Quit?"
	leave := func() effect { return effect{cmd: tea.Quit} }
	running := m.Engine.InFlight()
	asked := slices.ContainsFunc(m.dialogs, func(d dialog) bool { f, ok := d.(*form); return ok && f.title == title })
	if running == 0 || asked || m.Demo {
		return leave()
	}
	return effect{open: confirm(title, plural(running, "paid call")+" still running. What was sent is finished and saved "+
		"before gemdeck exits, and agents lose this server.", "Quit", leave)}
}

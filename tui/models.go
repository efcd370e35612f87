package tui

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
	"charm.land/huh/v2"

	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/models"
	"github.com/gemdeck/gemdeck/usage"
)

type modelsTab struct {
	*services
	list feed[models.List]
	// spent is this month's, by bare model id.
	spent   feed[map[string]usage.Totals]
	filter  string
	byPrice bool
	cursor  cursor
	// firstLine is the first in view, headings counted.
	firstLine int
}

func (m *modelsTab) refresh(now today, callsChanged bool) tea.Cmd {
	list := m.list.refresh(m.background, m.readModels)
	if !callsChanged {
		return list
	}
	return tea.Batch(list, m.spent.refresh(m.background, fromLedger(m.Engine, func(ctx context.Context, l *usage.Ledger) (map[string]usage.Totals, error) {
		stats, err := l.Stats(ctx, usage.StatsQuery{Month: thisMonth, Zone: now.settings.Zone})
		spent := map[string]usage.Totals{}
		for _, row := range stats.ByModel { // OpenRouter has its own spelling of an id
			id := providers.BareModelID(row.Name)
			spent[id] = usage.Totals{Calls: spent[id].Calls + row.Calls, Cost: spent[id].Cost + row.Cost, Unpriced: spent[id].Unpriced + row.Unpriced}
		}
		return spent, err
	})))
}

func (s *services) readModels(ctx context.Context) (models.List, error) {
	list, err := s.Engine.ListModels(ctx, models.ListRequest{})
	if err != nil {
		return models.List{}, err
	}
	return *list, nil
}

func (m *modelsTab) search(filter string) effect {
	m.filter, m.cursor = filter, cursor{}
	return effect{}
}

func (m *modelsTab) rows() []models.Info {
	rows := slices.DeleteFunc(slices.Clone(m.list.value.Models), func(info models.Info) bool {
		return !matches(m.filter, info.ID, info.Purpose, models.Groups()[info.Group()].Title, list(info.Capabilities), list(info.Backends), string(info.Status))
	})
	price := func(info models.Info) usage.Money {
		if !m.byPrice {
			return 0
		}
		return *cmp.Or(info.Typical, new(usage.Money(math.MaxInt64)))
	}
	slices.SortStableFunc(rows, func(a, b models.Info) int { return cmp.Or(a.Group()-b.Group(), cmp.Compare(price(a), price(b))) })
	m.cursor.show(len(rows), m.cursor.page)
	return rows
}

func list[T ~string](items []T) string {
	names := make([]string, len(items))
	for i, item := range items {
		names[i] = strings.ReplaceAll(string(item), "_", " ")
	}
	return strings.Join(names, ", ")
}

// tasksOf lists the tasks that a model can do.
func tasksOf(info models.Info) []call.Task {
	return slices.DeleteFunc(call.Tasks(), func(task call.Task) bool { return !slices.Contains(info.Capabilities, task.Needs()) })
}

func (m *modelsTab) defaultFor(id string) []call.Task {
	return slices.DeleteFunc(call.Tasks(), func(task call.Task) bool { return m.list.value.Defaults[task].Model != id })
}

func (m *modelsTab) move(msg tea.KeyPressMsg) (tea.Cmd, bool) {
	return nil, m.cursor.move(msg, m.keys, len(m.rows()))
}

func (m *modelsTab) actions(today) []action {
	rows := m.rows()
	if len(rows) == 0 {
		return nil
	}
	var list []action
	if selected := rows[m.cursor.at]; len(tasksOf(selected)) > 0 {
		list = append(list, action{withHelp(m.keys.enter, "make default"), func() effect { return effect{open: m.makeDefault(selected)} }})
	}
	return append(list, on("s", pick(m.byPrice, "usual order", "sort by cost"), func() effect {
		m.byPrice, m.cursor = !m.byPrice, cursor{}
		return effect{}
	}), on("u", "update prices", m.updatePrices))
}

func (m *modelsTab) makeDefault(info models.Info) dialog {
	var options []huh.Option[call.Task]
	for _, task := range tasksOf(info) {
		options = append(options, huh.NewOption(fit(string(task), 9)+"now "+shortModel(m.list.value.Defaults[task].Model), task))
	}
	text := "Which task should use " + sanitize(info.ID) + "?"
	if info.Premium {
		text += " It is a premium model: as your default, agents can use it without confirming the price."
	}
	return choose("Make default", text, options, func(f *form, task call.Task) effect {
		return f.attempt(m.background, m.useModel(string(task), info.ID))
	})
}

// useModel makes a model the default for a task, if it can do the task.
func (s *services) useModel(task, id string) work {
	return func(ctx context.Context) (string, error) {
		choice, err := s.Engine.VetModel(ctx, models.SetRequest{Task: task, Model: id})
		if err != nil {
			return "", err
		}
		if choice.Premium {
			choice.Warnings = append(choice.Warnings, "It is a premium model, which agents can now use without confirming the price.")
		}
		message, err := s.store(modelPrefix+task, choice.Model)
		return strings.Join(append([]string{message}, choice.Warnings...), " "), err
	}
}

func (m *modelsTab) view(f *frame) []string {
	rows := m.rows()
	p := panel{title: f.listTitle("Models"), focused: true, footnote: m.cursor.position(f.theme, len(rows))}
	if len(rows) == 0 || m.list.err != nil {
		p.body = f.emptyList(f.room.inner(), m.list.progress, "No models", "")
		return f.panel(p, f.room)
	}
	below := size{f.room.w, min(pick(f.room.h > 36, 9, 7), f.room.h/2)}
	above := size{f.room.w, f.room.h - below.h}
	p.body = m.table(f, rows, above.inner())
	p.note = f.good.paint("●") + f.muted.paint(" default · ") + f.warn.paint("premium") + f.muted.paint(" · prices of "+m.list.value.PricesAsOf)

	if below.w < 120 {
		return append(f.panel(p, above), m.detailPanel(f, rows[m.cursor.at], below)...)
	}
	defaults := size{below.w * 2 / 5, below.h}
	below.w -= defaults.w
	return append(f.panel(p, above), joinColumns(m.detailPanel(f, rows[m.cursor.at], below), m.defaultsPanel(f, defaults))...)
}

// table lists the models under the headings of their groups.
func (m *modelsTab) table(f *frame, rows []models.Info, room size) []string {
	g := newGrid(room.w,
		column{width: 1}, column{title: "Model", width: pick(room.w < 100, 20, 25)},
		column{title: "Typical" + pick(m.byPrice, " ▲", ""), width: 9, right: true}, column{title: f.now.Format("January"), width: 9, right: true},
		column{title: "What for", width: max(8, min(room.w-52, 52)), most: 62},
		column{title: "Status", width: 15, optional: 1}, column{title: "Backends", width: 26, optional: 2})
	// A line is a model's index, or the complement of a group's.
	var lines []int
	var at int
	for i, info := range rows {
		if i == 0 || rows[i-1].Group() != info.Group() {
			lines = append(lines, ^info.Group())
		}
		if lines = append(lines, i); i == m.cursor.at {
			at = len(lines) - 1
		}
	}
	height := max(1, room.h-1)
	m.cursor.page, m.firstLine = height, max(0, at-height+1, min(m.firstLine, at-1, len(lines)-height))
	body := []string{g.header(f.theme)}
	for _, i := range lines[m.firstLine:min(len(lines), m.firstLine+height)] {
		if i < 0 {
			group := models.Groups()[^i]
			body = append(body, f.title.paint(group.Title)+f.muted.paint(" · typically "+group.Typical))
			continue
		}
		line := fit(m.row(f, g, rows[i]), room.w)
		if i == m.cursor.at {
			line = f.highlight(line)
		}
		body = append(body, f.clickable(line, m.cursor.clicked(f, i)))
	}
	return body
}

func (m *modelsTab) row(f *frame, g grid, info models.Info) string {
	mark, name, typical, spent := "", shortModel(info.ID), "unpriced", ""
	if len(m.defaultFor(info.ID)) > 0 {
		mark, name = f.good.paint("●"), f.strong.paint(name)
	}
	if info.Typical != nil {
		typical = info.Typical.String()
	}
	if total, used := m.spent.value[info.ID]; used {
		spent = total.Amount()
	}
	if !slices.Contains(info.Backends, f.settings.Backend) {
		return f.faint.paint(g.row("", shortModel(info.ID), typical, spent, "Not on "+f.settings.Backend.Descriptor().Title, "", list(info.Backends)))
	}
	return g.row(mark, name, pick(info.Premium, f.warn, f.money).paint(typical), spent, f.muted.paint(sanitize(info.Purpose)),
		f.lifecycle(info), f.muted.paint(list(info.Backends)))
}

func (f *frame) lifecycle(info models.Info) string {
	if info.ShutdownDate != "" {
		return f.warn.paint("ends " + info.ShutdownDate)
	}
	return f.muted.paint(string(info.Status))
}

func (m *modelsTab) detailPanel(f *frame, info models.Info, s size) []string {
	var rates []string
	for _, size := range slices.SortedFunc(maps.Keys(info.PerImage), func(a, b string) int {
		return cmp.Or(cmp.Compare(info.PerImage[a], info.PerImage[b]), cmp.Compare(a, b))
	}) {
		rates = append(rates, size+" "+f.money.paint(dollars(info.PerImage[size])))
	}
	perImage := joinWithDots(rates...)
	var perMillion, perSecond []string
	for _, name := range slices.Sorted(maps.Keys(info.Rates)) {
		price := " " + f.money.paint(dollars(info.Rates[name]))
		if resolution, ok := strings.CutPrefix(name, secondPrefix); ok {
			perSecond = append(perSecond, resolution+price)
		} else if !strings.HasPrefix(name, "cached") {
			perMillion = append(perMillion, strings.ReplaceAll(name, "_", " ")+price)
		}
	}
	var retirement, tier, usual string
	if info.ShutdownDate != "" {
		retirement = f.warn.paint(info.ShutdownDate)
		if info.Replacement != "" {
			retirement += ", for " + sanitize(info.Replacement)
		}
	}
	switch {
	case info.Premium:
		tier = f.warn.paint("premium")
	case info.FreeTier:
		tier = f.good.paint("has a free tier")
	}
	if tasks := m.defaultFor(info.ID); len(tasks) > 0 {
		usual = f.good.paint("default for " + list(tasks))
	}
	return f.panel(panel{title: sanitize(info.ID), note: joinWithDots(usual, tier, pick(info.Status == providers.Stable, "", f.muted.paint(string(info.Status)))), body: f.facts(s.inner().w,
		fact{"For", sanitize(info.Purpose)}, fact{"Ends", retirement}, fact{"Per image", perImage}, fact{"Per second", joinWithDots(perSecond...)},
		fact{"Per 1M", joinWithDots(perMillion...)}, fact{"Backends", list(info.Backends)}, fact{"Can", list(info.Capabilities)},
	)}, s)
}

func (m *modelsTab) defaultsPanel(f *frame, s size) []string {
	p := panel{title: "Defaults"}
	for _, task := range call.Tasks() {
		usual := m.list.value.Defaults[task]
		p.body = append(p.body, justify(f.muted.paint(fit(string(task), 9))+shortModel(usual.Model), f.muted.paint(usual.Source), s.inner().w))
	}
	return f.panel(p, s)
}

package tui

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
	"charm.land/huh/v2"

	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/models"
)

type modelsTab struct {
	*services
	list    feed[models.List]
	filter  string
	byPrice bool
	cursor  cursor
}

func (m *modelsTab) refresh(today, bool) tea.Cmd {
	return m.list.refresh(m.background, m.readModels)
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
		return !matches(m.filter, info.ID, list(info.Capabilities), list(info.Backends), string(info.Status))
	})
	if m.byPrice {
		slices.SortStableFunc(rows, func(a, b models.Info) int {
			priceA, unitA := a.OutputPrice()
			priceB, unitB := b.OutputPrice()
			return cmp.Or(cmp.Compare(unitA, unitB), cmp.Compare(priceA, priceB))
		})
	}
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
	return append(list, on("s", "sort", func() effect {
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
	below := size{f.room.w, min(7, f.room.h/2)}
	above := size{f.room.w, f.room.h - below.h}
	const priceWidth = 9
	room, heading := above.inner(), "Output"
	if m.byPrice {
		heading += " ▲"
	}
	g := newGrid(room.w,
		column{width: 1}, column{title: "Model", width: 25, most: 28},
		column{title: "Tasks", width: 13, most: 13, optional: 2},
		column{title: "Input/1M", width: 8, right: true},
		column{title: fitRight(heading, priceWidth), width: priceWidth + 9, most: priceWidth + 9},
		column{title: "Status", width: 15, most: 15, optional: 1},
		column{title: "Backends", width: 26, optional: 3})
	room.h--
	p.body = append([]string{g.header(f.theme)}, m.cursor.rows(f.theme, room, len(rows), func(i int) string {
		info := rows[i]
		mark, name, input, price := "", shortModel(info.ID), "", ""
		if len(m.defaultFor(info.ID)) > 0 {
			mark, name = f.good.paint("●"), f.strong.paint(name)
		}
		if rate := info.Rates["input"]; rate > 0 {
			input = dollars(rate)
		}
		usd, unit := info.OutputPrice()
		if info.Rates != nil {
			price = dollars(usd)
		}
		color := f.money
		if info.Premium {
			color = f.warn
		}
		return g.row(mark, name, f.muted.paint(list(tasksOf(info))), f.money.paint(input), fitRight(color.paint(price), priceWidth)+f.muted.paint(unit),
			f.lifecycle(info), f.muted.paint(list(info.Backends)))
	})...)
	p.note = f.good.paint("●") + f.muted.paint(" default · ") + f.warn.paint("premium") + f.muted.paint(" · prices of "+m.list.value.PricesAsOf)

	if below.w < 120 {
		return append(f.panel(p, above), m.detailPanel(f, rows[m.cursor.at], below)...)
	}
	defaults := size{below.w * 2 / 5, below.h}
	below.w -= defaults.w
	return append(f.panel(p, above), joinColumns(m.detailPanel(f, rows[m.cursor.at], below), m.defaultsPanel(f, defaults))...)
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
	return f.panel(panel{title: sanitize(info.ID), note: joinWithDots(usual, tier), body: f.facts(s.inner().w,
		fact{"Ends", retirement}, fact{"Per image", perImage}, fact{"Per second", joinWithDots(perSecond...)},
		fact{"Per 1M", joinWithDots(perMillion...)}, fact{"Can", list(info.Capabilities)}, fact{"Backends", list(info.Backends)},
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

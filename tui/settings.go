package tui

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	tea "charm.land/bubbletea/v2"
	"charm.land/huh/v2"

	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/models"
)

type settingsTab struct {
	*services
	credentials feed[[]credential]
	models      feed[models.List]
	entries     []Setting
	filter      string
	cursor      cursor
}

// item is one row of the Settings tab.
type item struct {
	section, name, value, origin, help string
	// absent values are drawn quietly.
	absent  bool
	actions []action
}

func (s *settingsTab) refresh(now today, _ bool) tea.Cmd {
	s.entries = now.entries
	return tea.Batch(s.credentials.refresh(s.background, s.readCredentials), s.models.refresh(s.background, s.readModels))
}

func (s *settingsTab) search(filter string) effect {
	s.filter, s.cursor = filter, cursor{}
	return effect{}
}

func (s *settingsTab) items() []item {
	items := slices.Concat(s.credentialItems(), s.serverItems())
	for _, entry := range s.entries {
		items = append(items, s.settingItem(entry))
	}
	order := []string{"Credentials", "Spending", "Files", "MCP server", "Models", "Advanced"}
	slices.SortStableFunc(items, func(a, b item) int { return slices.Index(order, a.section) - slices.Index(order, b.section) })
	items = slices.DeleteFunc(items, func(it item) bool { return !matches(s.filter, it.section, it.name, it.origin, it.help) })
	s.cursor.show(len(items), s.cursor.page)
	return items
}

func (s *settingsTab) serverItems() []item {
	copyKey := func(text, what string) []action {
		return []action{{bind("y", "copy", "y", "enter"), func() effect { return copyText(text, what) }}}
	}
	origin := "this dashboard"
	if s.Server.Problem != "" {
		origin = "not hosted here"
	}
	items := []item{{
		section: "MCP server", name: "address", value: s.Server.URL, origin: origin, actions: copyKey(s.Server.URL, s.Server.URL),
		help: "Where agents reach gemdeck over Streamable HTTP. `gemdeck setup` connects them over stdio, which needs no address.",
	}}
	if s.Server.Token != "" {
		items = append(items, item{
			section: "MCP server", name: "token", value: mask(s.Server.Token), actions: copyKey(s.Server.Token, "the token"),
			help: "HTTP clients send it as `Authorization: Bearer <token>`. `gemdeck token` prints it.",
		})
	}
	return items
}

func (s *settingsTab) settingItem(entry Setting) item {
	it := item{section: "Advanced", name: entry.Key, value: cmp.Or(entry.Value, "not set"), absent: entry.Value == "", origin: entry.Origin, help: entry.Help + "."}
	switch entry.Key {
	case budgetKey, pausedKey, "timezone":
		it.section = "Spending"
	case backendKey:
		it.section = "Credentials"
	case "output_dir", "allowed_roots":
		it.section = "Files"
	case "port":
		it.section, it.help = "MCP server", it.help+" A change applies from the next start."
	}
	if task, ok := strings.CutPrefix(entry.Key, modelPrefix); ok {
		it.value = cmp.Or(entry.Value, s.models.value.Defaults[call.Task(task)].Model)
		it.section, it.help = "Models", it.help+" The Models tab compares them."
	}
	it.actions = []action{{withHelp(s.keys.enter, "change"), func() effect { return effect{open: s.edit(entry)} }}}
	if entry.Origin == storedOrigin {
		it.actions = append(it.actions, on("x", "reset", func() effect {
			return effect{open: confirm("Reset "+sanitize(entry.Key)+"?", "It is "+sanitize(entry.Value)+" now. This removes it from "+storedOrigin+".", "Reset",
				func() effect { return s.do(func(context.Context) (string, error) { return s.store(entry.Key, "") }) })}
		}))
	}
	if entry.Value != "" {
		it.actions = append(it.actions, on("y", "copy", func() effect { return copyText(entry.Value, entry.Value) }))
	}
	return it
}

func (s *services) edit(entry Setting) dialog {
	save := func(f *form, value string) effect {
		if task, ok := strings.CutPrefix(entry.Key, modelPrefix); ok && value != "" {
			return f.attempt(s.background, s.useModel(task, value))
		}
		return f.attempt(s.background, func(context.Context) (string, error) { return s.store(entry.Key, value) })
	}
	title, text := sanitize(entry.Key), sanitize(entry.Help)+"."
	switch {
	case entry.Key == budgetKey:
		return s.editBudget(entry)
	case entry.Key == backendKey:
		var options []huh.Option[string]
		for _, backend := range providers.Backends() {
			options = append(options, huh.NewOption(string(backend), string(backend)).Selected(string(backend) == entry.Value))
		}
		return choose(title, text, options, save)
	case entry.Value == "true":
		return choose(title, text, huh.NewOptions("false", "true"), save)
	case entry.Value == "false":
		return choose(title, text, huh.NewOptions("true", "false"), save)
	}
	input := newInput().Placeholder(sanitize(entry.Value))
	if entry.Origin == storedOrigin {
		input.Value(&entry.Value)
	}
	return ask(title, text+" Leave it empty for the default.", input, save)
}

func (s *services) editBudget(entry Setting) dialog {
	text := "The most that all agents together may spend in a day, in US dollars. 0 blocks every paid call, and off removes the limit."
	return ask("Daily budget", text, newInput().Placeholder(cmp.Or(entry.Value, "off")), func(f *form, answer string) effect {
		if answer == "" { // a stray enter must not remove the limit
			f.close()
			return effect{}
		}
		return f.attempt(s.background, func(context.Context) (string, error) { return s.store(budgetKey, answer) })
	})
}

// store writes a setting, or removes it when value is empty, and says what is then in force.
func (s *services) store(key, value string) (message string, err error) {
	if value == "" {
		err = s.Config.Unset(key)
	} else {
		err = s.Config.Set(key, value)
	}
	if err != nil {
		return "", err
	}
	switch now := readConfig(s.Config).entry(key); {
	case now.Origin != storedOrigin && now.Origin != defaultOrigin:
		return "Saved, but " + now.Origin + " keeps " + key + " at " + now.Value + ".", nil
	case now.Value == "":
		return key + " is no longer set.", nil
	default:
		return key + " is now " + now.Value + ".", nil
	}
}

func (s *services) setPaused(paused bool) effect {
	message := "Spending has resumed."
	if paused {
		message = "Every gemdeck process has paused. Calls already sent will finish."
	}
	return s.do(func(context.Context) (string, error) {
		return message, s.Config.Set(pausedKey, strconv.FormatBool(paused))
	})
}

func (s *settingsTab) move(msg tea.KeyPressMsg) (tea.Cmd, bool) {
	return nil, s.cursor.move(msg, s.keys, len(s.items()))
}

func (s *settingsTab) actions(today) []action {
	if items := s.items(); len(items) > 0 {
		return items[s.cursor.at].actions
	}
	return nil
}

func (s *settingsTab) view(f *frame) []string {
	items := s.items()
	p := panel{title: f.listTitle("Settings"), focused: true, footnote: s.cursor.position(f.theme, len(items))}
	if len(items) == 0 {
		p.body = f.emptyList(f.room.inner(), progress{loaded: true}, "", "")
		return f.panel(p, f.room)
	}
	below := size{f.room.w, 4}
	above := size{f.room.w, f.room.h - below.h}
	room := above.inner()
	g := newGrid(room.w, column{width: 11, optional: 1}, column{title: "Setting", width: 18, most: 23},
		column{title: "Value", width: 26, most: 60}, column{title: "From", width: 14, most: 30})
	room.h--
	p.body = append([]string{g.header(f.theme)}, s.cursor.rows(f.theme, room, len(items), func(i int) string {
		it, section := items[i], ""
		if i == s.cursor.top || items[i-1].section != it.section {
			section = f.title.paint(it.section)
		}
		value, origin := fitEnd(sanitize(it.value), g[2].width), f.money.paint(sanitize(it.origin))
		if it.absent {
			value = f.muted.paint(value)
		}
		if it.origin == defaultOrigin {
			origin = f.muted.paint(it.origin)
		}
		return g.row(section, sanitize(it.name), value, origin)
	})...)
	selected := items[s.cursor.at]
	return append(f.panel(p, above), f.panel(panel{
		title: sanitize(selected.name), note: f.muted.paint(sanitize(selected.origin)), body: wrap(sanitize(selected.help), below.inner().w),
	}, below)...)
}

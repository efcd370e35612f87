package tui

import (
	"cmp"
	"context"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
	"charm.land/huh/v2"

	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/models"
	"github.com/gemdeck/gemdeck/usage"
)

type settingsTab struct {
	*services
	credentials feed[[]credential]
	models      feed[models.List]
	now         today
	filter      string
	cursor      cursor
}

// item is one row of the Settings tab.
type item struct {
	section, name, value, origin, help string
	// key is its name in config.toml or on the command line.
	key string
	// absent values are drawn quietly, and those that warn in amber.
	absent, warns bool
	actions       []action
}

func (s *settingsTab) refresh(now today, _ bool) tea.Cmd {
	s.now = now
	return tea.Batch(s.credentials.refresh(s.background, s.readCredentials), s.models.refresh(s.background, s.readModels))
}

func (s *settingsTab) search(filter string) effect {
	s.filter, s.cursor = filter, cursor{}
	return effect{}
}

func (s *settingsTab) items() []item {
	items := slices.Concat(s.credentialItems(), s.serverItems())
	for _, entry := range s.now.entries {
		items = append(items, s.settingItem(entry))
	}
	order := []string{"Credentials", "Spending", "Alerts", "Privacy", "Files", "MCP server", "Models", "Advanced"}
	slices.SortStableFunc(items, func(a, b item) int { return slices.Index(order, a.section) - slices.Index(order, b.section) })
	items = slices.DeleteFunc(items, func(it item) bool { return !matches(s.filter, it.section, it.name, it.key, it.origin, it.help) })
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
		section: "MCP server", name: "Address", value: s.Server.URL, origin: origin, actions: copyKey(s.Server.URL, s.Server.URL),
		help: "Where agents reach gemdeck over Streamable HTTP. `gemdeck setup` connects them over stdio, which needs no address.",
	}}
	if s.Server.Token != "" {
		items = append(items, item{
			section: "MCP server", name: "Token", value: mask(s.Server.Token), actions: copyKey(s.Server.Token, "the token"),
			help: "HTTP clients send it as `Authorization: Bearer <token>`. `gemdeck token` prints it.",
		})
	}
	if s.Setup != nil {
		items = append(items, item{
			section: "MCP server", name: "Connect agents", value: "press enter", absent: true,
			actions: []action{{withHelp(s.keys.enter, "set up"), func() effect { return effect{cmd: s.nextStep()} }}},
			help:    "The steps of `gemdeck setup`: the limits that you have not chosen yet, and then the clients to register with.",
		})
	}
	return items
}

// spell words a setting's value for a person.
func spell(entry Setting) string {
	amount, err := usage.ParseMoney(entry.Value)
	switch {
	case strings.HasSuffix(entry.Key, "_usd") && err == nil:
		return amount.String()
	case strings.HasSuffix(entry.Key, "_usd"):
		return noLimit
	case entry.Value == "true":
		return "yes"
	case entry.Value == "false":
		return "no"
	}
	return cmp.Or(entry.Value, "not set")
}

func (s *settingsTab) settingItem(entry Setting) item {
	it := item{section: "Advanced", key: entry.Key, name: entry.Label, value: spell(entry), absent: entry.Value == "", origin: entry.Origin, help: entry.Help + "."}
	for _, kind := range []string{" of project ", " of agent "} { // whose it is must not be what is cut off
		if setting, whose, scoped := strings.Cut(entry.Label, kind); scoped {
			it.name = s.now.names.project(whose) + ": " + strings.ToLower(setting)
		}
	}
	switch entry.Key[strings.LastIndex(entry.Key, ".")+1:] { // a project's or an agent's goes with everyone's
	case budgetKey, "monthly_budget_usd", "ask_above_usd", pausedKey, "timezone":
		it.section = "Spending"
	case "notifications", "on_alert":
		it.section = "Alerts"
	case "history_days", "no_usage_log":
		it.section = "Privacy"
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
			return effect{open: confirm("Reset "+sanitize(entry.Label)+"?", "It is "+sanitize(spell(entry))+" now. This removes it from "+storedOrigin+".", "Reset",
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
	title, text := sanitize(entry.Label), sanitize(entry.Help)+"."
	yes, no := huh.NewOption("Yes", "true"), huh.NewOption("No", "false")
	switch {
	case entry.Key == backendKey:
		return choose(title, text, backendOptions(providers.Backend(entry.Value)), func(f *form, backend providers.Backend) effect { return save(f, string(backend)) })
	case entry.Value == "true":
		return choose(title, text, []huh.Option[string]{no, yes}, save)
	case entry.Value == "false":
		return choose(title, text, []huh.Option[string]{yes, no}, save)
	case strings.HasSuffix(entry.Key, "_usd"):
		return ask(title, text, newInput().Placeholder(spell(entry)), func(f *form, answer string) effect {
			if answer == "" { // a stray enter must not remove a limit
				f.close()
				return effect{}
			}
			return save(f, answer)
		})
	}
	input := newInput().Placeholder(sanitize(entry.Value))
	if entry.Origin == storedOrigin {
		input.Value(&entry.Value)
	}
	return ask(title, text+" Leave it empty for the default.", input, save)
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
		return "Saved, but " + now.Origin + " keeps it at " + spell(now) + ".", nil
	case now.Value == "":
		return cmp.Or(now.Label, "It") + " is no longer set.", nil
	default:
		return now.Label + ": " + spell(now), nil
	}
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
	g := newGrid(room.w, column{width: 11, optional: 1}, column{title: "Setting", width: 23, most: 40},
		column{title: "Value", width: 22, most: 60}, column{title: "From", width: 14, most: 30})
	room.h--
	p.body = append([]string{g.header(f.theme)}, s.cursor.rows(f, room, len(items), func(i int) string {
		it, section := items[i], ""
		if i == s.cursor.top || items[i-1].section != it.section {
			section = f.title.paint(it.section)
		}
		value, origin := fitEnd(sanitize(it.value), g[2].width), f.money.paint(sanitize(it.origin))
		if it.absent {
			value = f.muted.paint(value)
		} else if it.warns {
			value = f.warn.paint("! ") + value
		}
		if it.origin == defaultOrigin {
			origin = f.muted.paint(it.origin)
		}
		return g.row(section, sanitize(it.name), value, origin)
	})...)
	selected := items[s.cursor.at]
	return append(f.panel(p, above), f.panel(panel{
		title: sanitize(selected.name), note: f.muted.paint(sanitize(selected.key)), body: wrap(sanitize(selected.help), below.inner().w),
	}, below)...)
}

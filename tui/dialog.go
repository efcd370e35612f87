package tui

import (
	"fmt"
	"strings"

	"charm.land/bubbles/v2/key"
	"charm.land/bubbles/v2/viewport"
	tea "charm.land/bubbletea/v2"
	"charm.land/huh/v2"
	"charm.land/lipgloss/v2"
)

// dialog is a box over the tab that has the keyboard until it is closed.
type dialog interface {
	actions(keys *keyMap) []action
	// update takes the messages that no action matched.
	update(msg tea.Msg) tea.Cmd
	view(f *frame) []string
	close()
	closed() bool
}

type closer struct{ done bool }

func (c *closer) close()       { c.done = true }
func (c *closer) closed() bool { return c.done }

// form asks a question. It drives its Huh fields directly: a whole huh.Form ends
// two messages after enter, and would swallow the keys typed in between.
type form struct {
	closer
	title, text string
	fields      []huh.Field
	focus       int
	// verb is what enter does.
	verb   string
	submit func() effect
	extra  []action
	// then, when set, follows an attempt that succeeds.
	then func() tea.Cmd

	busy bool
	err  error
}

const formWidth = 64

func newForm(title, text, verb string, fields ...huh.Field) *form {
	keys := huh.NewDefaultKeyMap()
	keys.Select.Filter.Unbind() // the lists are short
	for _, field := range fields {
		field.WithKeyMap(keys)
	}
	fields[0].Focus() // its command only starts the cursor blinking
	return &form{title: title, text: text, verb: verb, fields: fields}
}

// step moves the focus among the fields.
func (f *form) step(by int) effect {
	f.fields[f.focus].Blur()
	f.focus = (f.focus + by + len(f.fields)) % len(f.fields)
	f.fields[f.focus].Focus()
	return effect{}
}

func newInput() *huh.Input { return huh.NewInput().Prompt("› ") }

func typed(input *huh.Input) string { return strings.TrimSpace(input.GetValue().(string)) }

// ask is a form for a line of text.
func ask(title, text string, input *huh.Input, submit func(f *form, answer string) effect) *form {
	f := newForm(title, text, "save", input)
	f.submit = func() effect { return submit(f, typed(input)) }
	return f
}

// choose is a form for one of a few options.
func choose[T comparable](title, text string, options []huh.Option[T], submit func(f *form, choice T) effect) *form {
	list := huh.NewSelect[T]().Options(options...)
	f := newForm(title, text, "choose", list)
	f.submit = func() effect {
		choice, ok := list.Hovered()
		if !ok {
			return effect{}
		}
		return submit(f, choice)
	}
	return f
}

// confirm is a form that starts on no.
func confirm(title, text, verb string, yes func() effect) *form {
	buttons := huh.NewConfirm().Affirmative(verb).Negative("Back").WithButtonAlignment(lipgloss.Left)
	f := newForm(title, text, "choose", buttons)
	answer := func(agreed bool) effect {
		if f.close(); agreed {
			return yes()
		}
		return effect{}
	}
	f.submit = func() effect { return answer(buttons.GetValue().(bool)) }
	f.extra = []action{
		on("y", strings.ToLower(verb), func() effect { return answer(true) }),
		{bind("", "", "n"), func() effect { return answer(false) }},
	}
	return f
}

// attempt runs w with the form still open, so that a refused answer can be corrected.
func (f *form) attempt(b *background, w work) effect {
	f.busy, f.err = true, nil
	return b.act(w, func(result outcome) tea.Msg {
		return reply(func() effect {
			if f.busy = false; result.err != nil && !f.closed() {
				f.err = result.err
				return effect{}
			}
			var next tea.Cmd
			if f.then != nil && !f.closed() {
				next = f.then()
			}
			f.close()
			return effect{cmd: tea.Batch(next, func() tea.Msg { return result })}
		})
	})
}

func (f *form) actions(keys *keyMap) []action {
	if f.busy {
		return nil
	}
	list := []action{{withHelp(keys.enter, f.verb), f.submit}}
	if len(f.fields) > 1 {
		list = append(list,
			action{bind("tab", "next field", "tab", "down"), func() effect { return f.step(1) }},
			action{bind("", "", "shift+tab", "up"), func() effect { return f.step(-1) }})
	}
	return append(list, f.extra...)
}

func (f *form) update(msg tea.Msg) tea.Cmd {
	if f.busy {
		return nil
	}
	_, cmd := f.fields[f.focus].Update(msg)
	return cmd
}

func (f *form) view(fr *frame) []string {
	box := size{w: min(formWidth, fr.room.w-2)}
	width := box.inner().w - 2
	lines := append([]string{""}, wrap(f.text, width)...)
	lines = append(lines, "")
	question := len(lines)
	for _, field := range f.fields {
		lines = append(lines, strings.Split(field.WithTheme(fr.theme).WithWidth(width).View(), "\n")...)
	}
	lines = append(lines, "")
	switch {
	case f.busy:
		lines = append(lines, fr.spinner()+fr.muted.paint(" Working…"))
	case f.err != nil:
		lines = append(lines, wrap(fr.bad.paint("✗ "+sanitize(f.err.Error())), width)...)
	}
	// Where room is short the question goes first, and then the end of the error.
	height := fr.room.inner().h
	lines = lines[min(question, max(0, len(lines)-height)):]
	lines = lines[:min(len(lines), height)]
	for i := range lines {
		lines[i] = " " + lines[i]
	}
	box.h = len(lines) + 2
	return fr.panel(panel{title: f.title, focused: true, body: lines}, box)
}

// textDialog shows text, which scrolls when it is long.
type textDialog struct {
	closer
	title   string
	content func(f *frame, width int) []string
	// offers, when set, returns the keys that act on what is shown.
	offers func() []action
	// reload, when set, reads what is shown again after a change.
	reload func() tea.Cmd
	scroll viewport.Model
}

const sheetWidth = 76

func newTextDialog(title string, content func(f *frame, width int) []string) *textDialog {
	return &textDialog{title: title, content: content, scroll: viewport.New()}
}

func (s *textDialog) actions(keys *keyMap) []action {
	dismiss := action{key.NewBinding(key.WithKeys("q", "?", "enter")), func() effect { s.close(); return effect{} }}
	list := []action{
		dismiss,
		{withoutHelp(keys.first), func() effect { s.scroll.GotoTop(); return effect{} }},
		{withoutHelp(keys.last), func() effect { s.scroll.GotoBottom(); return effect{} }},
	}
	if s.offers != nil {
		list = append(s.offers(), list...)
	}
	return list
}

func (s *textDialog) update(msg tea.Msg) (cmd tea.Cmd) {
	s.scroll, cmd = s.scroll.Update(msg)
	return cmd
}

func (s *textDialog) view(f *frame) []string {
	box := size{w: min(sheetWidth, f.room.w-2)}
	lines := s.content(f, box.inner().w)
	box.h = min(len(lines)+2, f.room.h)
	s.scroll.SetWidth(box.inner().w)
	s.scroll.SetHeight(box.inner().h)
	s.scroll.SetContentLines(lines)
	p := panel{title: s.title, focused: true, body: strings.Split(s.scroll.View(), "\n")}
	if len(lines) > box.inner().h {
		p.footnote = f.muted.paint(fmt.Sprintf("↑↓ %.0f%%", 100*s.scroll.ScrollPercent()))
	}
	return f.panel(p, box)
}

package tui

import (
	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"

	"github.com/gemdeck/gemdeck/usage"
)

// keyMap holds the keys that mean the same on every tab.
type keyMap struct {
	up, down, left, right, pageUp, pageDown, first, last key.Binding
	nextTab, previousTab, numberedTab                    key.Binding
	filter, enter, back, budget, pause, help, quit       key.Binding
	// interrupt quits even while text is being typed.
	interrupt key.Binding
}

func newKeyMap() *keyMap {
	return &keyMap{
		up:          bind("↑ k", "up", "up", "k"),
		down:        bind("↓ j", "down", "down", "j"),
		left:        bind("← h", "previous tab", "left", "h"),
		right:       bind("→ l", "next tab", "right", "l"),
		pageUp:      bind("pgup", "page up", "pgup", "ctrl+u", "ctrl+b"),
		pageDown:    bind("pgdn", "page down", "pgdown", "ctrl+d", "ctrl+f"),
		first:       bind("g", "first", "home", "g"),
		last:        bind("G", "last", "end", "G"),
		nextTab:     bind("tab", "next tab", "tab"),
		previousTab: bind("⇧tab", "previous tab", "shift+tab"),
		numberedTab: bind("1-7", "go to tab", "1", "2", "3", "4", "5", "6", "7"),
		filter:      bind("/", "filter", "/"),
		enter:       bind("enter", "open", "enter"),
		back:        bind("esc", "back", "esc"),
		budget:      bind("b", "budget", "b"),
		pause:       bind("p", "pause", "p"),
		help:        bind("?", "help", "?"),
		quit:        bind("q", "quit", "q"),
		interrupt:   bind("ctrl+c", "quit", "ctrl+c"),
	}
}

func bind(shown, meaning string, keys ...string) key.Binding {
	return key.NewBinding(key.WithKeys(keys...), key.WithHelp(shown, meaning))
}

// withHelp is the same key with other words in the help.
func withHelp(b key.Binding, help string) key.Binding {
	b.SetHelp(b.Help().Key, help)
	return b
}

// withoutHelp is the same key, left out of the help.
func withoutHelp(b key.Binding) key.Binding { return key.NewBinding(key.WithKeys(b.Keys()...)) }

// action is a key that works right now. Both the dispatch of keys and the help
// read the same list of actions, so they cannot disagree.
type action struct {
	key.Binding
	run func() effect
}

// effect is what an action leads to: a dialog, another tab, background work, or several.
type effect struct {
	open  dialog
	visit *visit
	cmd   tea.Cmd
}

// visit leads to a tab. On Calls it selects a scope's calls that pass a filter.
type visit struct {
	page   int
	scope  usage.Scope
	filter string
}

func showCalls(scope usage.Scope, filter string) effect {
	return effect{visit: &visit{callsPage, scope, filter}}
}

// on makes an action of a key that is shown as it is typed.
func on(name, help string, run func() effect) action {
	return action{bind(name, help, name), run}
}

func match(msg tea.KeyPressMsg, actions []action) (action, bool) {
	for _, a := range actions {
		if key.Matches(msg, a.Binding) {
			return a, true
		}
	}
	return action{}, false
}

func bindings(actions []action) []key.Binding {
	var out []key.Binding
	for _, a := range actions {
		if a.Help().Key != "" {
			out = append(out, a.Binding)
		}
	}
	return out
}

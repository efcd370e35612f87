package tui

import (
	"image/color"

	"charm.land/bubbles/v2/help"
	"charm.land/bubbles/v2/textinput"
	"charm.land/huh/v2"
	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/ansi"
)

// ink is a text style reduced to its escape sequence. A frame paints hundreds of
// one-line cells, for which Lip Gloss's layout pass would be most of the cost.
type ink string

func (i ink) paint(text string) string {
	if text == "" || i == "" {
		return text
	}
	return string(i) + text + ansi.ResetStyle
}

// theme holds the colours for a light or a dark terminal. Body text keeps the
// terminal's own colour, and no meaning rests on colour alone.
type theme struct {
	strong, muted, faint, accent, title, good, warn, bad, money ink
	// selected is the ground of the row under the cursor.
	selected, activeTab, badge ink

	help  help.Styles
	input textinput.Styles
	form  *huh.Styles
}

func newTheme(dark bool, colors colorprofile.Profile) *theme {
	hasTints := colors >= colorprofile.ANSI256 // among 16 colours, a tint becomes the background itself
	pick := func(onLight, onDark string) color.Color {
		return lipgloss.LightDark(dark)(lipgloss.Color(onLight), lipgloss.Color(onDark))
	}
	var (
		accent = pick("#5a3fd6", "#a594ff")
		muted  = pick("#646a7c", "#9096ab")
		faint  = pick("#c2c6d4", "#454a60")
		good   = pick("#147a4b", "#5fd7a0")
		warn   = pick("#a15c00", "#f2c265")
		bad    = pick("#c62844", "#ff7b8e")
		money  = pick("#0b6f93", "#6fd0ee")
		ground = pick("#e9e5fc", "#302c4f")
		onFill = pick("#ffffff", "#16161e")
	)
	plain := ansi.Style{}
	text := func(c color.Color) ink { return ink(plain.ForegroundColor(c).String()) }
	fill := func(c color.Color) ink {
		if !hasTints {
			return ink(plain.Bold().Reverse(true).String())
		}
		return ink(plain.Bold().ForegroundColor(onFill).BackgroundColor(c).String())
	}
	t := &theme{
		strong: ink(plain.Bold().String()), title: ink(plain.Bold().ForegroundColor(accent).String()),
		muted: text(muted), faint: text(faint), accent: text(accent),
		good: text(good), warn: text(warn), bad: text(bad), money: text(money),
		selected: ink(plain.BackgroundColor(ground).String()), activeTab: fill(accent), badge: fill(warn),
	}
	if !hasTints {
		t.selected, t.muted, t.faint = ink(plain.Reverse(true).String()), "", ink(plain.Faint().String())
	}

	style := lipgloss.NewStyle()
	keyStyle, quiet, rule := style.Foreground(accent).Bold(true), style.Foreground(muted), style.Foreground(faint)
	t.help = help.Styles{
		FullKey: keyStyle, FullDesc: style, FullSeparator: rule,
	}

	t.input.Focused.Prompt, t.input.Cursor.Color = keyStyle, accent

	t.form = huh.ThemeBase(dark)
	field := &t.form.Focused
	field.Base = style
	field.SelectSelector = keyStyle.SetString("▌ ")
	field.MultiSelectSelector = field.SelectSelector
	field.SelectedOption = keyStyle
	field.TextInput = huh.TextInputStyles{Cursor: keyStyle, Prompt: keyStyle, Placeholder: quiet}
	field.BlurredButton = style.Padding(0, 2).MarginRight(1).Background(ground)
	field.FocusedButton = field.BlurredButton.Bold(true).Foreground(accent).Background(onFill).Reverse(true)
	field.Title = style.Bold(true)
	t.form.Blurred = *field
	t.form.Blurred.Title, t.form.Blurred.TextInput.Prompt = quiet, rule
	return t
}

// Theme implements [huh.Theme].
func (t *theme) Theme(bool) *huh.Styles { return t.form }

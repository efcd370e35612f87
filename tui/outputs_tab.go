package tui

import (
	"context"
	"slices"

	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"

	"github.com/gemdeck/gemdeck/usage"
)

// outputsTab is the library of what was made, as a list or a grid of thumbnails.
type outputsTab struct {
	*services
	query  usage.OutputQuery
	window feed[outputWindow]
	notes  feed[outputNotes]
	cursor cursor // among all outputs
	// columns is how many tiles the last frame had in a row of the grid.
	columns        int
	isGrid, zoomed bool
	marked         []outputRow
	// compared and versions each take the place of the list while they are set.
	compared *comparison
	versions *versionsView
	// trashed has the ids of each trashing, for undo.
	trashed      [][]int64
	lastTrashing <-chan struct{}
}

// outputWindow is the outputs around the cursor.
type outputWindow struct {
	rows          []outputRow
	offset, total int
}

// outputReach is how many outputs are read on each side of the cursor.
const outputReach = 140

func (s outputWindow) at(i int) (outputRow, bool) {
	if i -= s.offset; i >= 0 && i < len(s.rows) {
		return s.rows[i], true
	}
	return outputRow{}, false
}

// variations returns the outputs of the call that made output i, and which of them it is.
func (s outputWindow) variations(i int) (all []outputRow, index int) {
	i -= s.offset
	first, last, group := i, i, s.rows[i].Group
	for group != "" && first > 0 && s.rows[first-1].Group == group {
		first--
	}
	for group != "" && last+1 < len(s.rows) && s.rows[last+1].Group == group {
		last++
	}
	return s.rows[first : last+1], i - first
}

func newOutputs(s *services) *outputsTab {
	o := &outputsTab{services: s}
	o.window.onValue = func(previous outputWindow) effect {
		now := o.window.value
		if selected, ok := previous.at(o.cursor.at); ok && (o.cursor.at > 0 || o.zoomed) {
			if i := slices.IndexFunc(now.rows, selected.is); i >= 0 {
				o.cursor.at, o.cursor.top = now.offset+i, o.cursor.top+now.offset+i-o.cursor.at
			}
		}
		o.cursor.show(now.total, o.cursor.page)
		return effect{cmd: o.readNotes()}
	}
	return o
}

func (o outputRow) is(other outputRow) bool { return o.ID == other.ID }

func (o *outputsTab) queryWindow() query[outputWindow] {
	q, library := o.query, o.Engine.History()
	q.Offset, q.Limit = max(0, o.cursor.at-outputReach), 2*outputReach
	return func(ctx context.Context) (outputWindow, error) {
		ledger, err := library.Ledger(ctx)
		if err != nil {
			return outputWindow{}, err
		}
		rows, total, err := ledger.FindOutputs(ctx, q)
		return outputWindow{locateOutputs(ctx, library.NewFinder(ledger), rows), q.Offset, total}, err
	}
}

func (o *outputsTab) refresh(today, bool) tea.Cmd {
	return tea.Batch(o.window.refresh(o.background, o.queryWindow()), o.readVersions())
}

func (o *outputsTab) search(filter string) effect {
	o.query.Words = filter
	return o.startOver()
}

func (o *outputsTab) startOver() effect {
	o.cursor, o.zoomed, o.compared, o.versions = cursor{}, false, nil, nil
	return effect{cmd: o.window.replace(o.background, o.queryWindow())}
}

// selected is the output that keys act on.
func (o *outputsTab) selected() (outputRow, bool) {
	switch {
	case o.versions != nil:
		return o.versions.selected()
	case o.compared != nil:
		return o.compared.rows[o.compared.cursor.at], true
	}
	return o.window.value.at(o.cursor.at)
}

func (o *outputsTab) move(msg tea.KeyPressMsg) (tea.Cmd, bool) {
	s, moved := o.window.value, false
	switch {
	case o.versions != nil:
		moved = o.versions.cursor.move(o.sideways(msg), o.keys, len(o.versions.list.value))
	case o.compared != nil:
		moved = o.compared.cursor.move(o.sideways(msg), o.keys, len(o.compared.rows))
	case o.zoomed:
		moved = o.cursor.move(o.sideways(msg), o.keys, s.total)
	case o.isGrid:
		moved = o.moveInGrid(msg)
	default:
		moved = o.cursor.move(msg, o.keys, s.total)
	}
	if !moved {
		return nil, false
	}
	margin := min(max(o.cursor.page, outputReach/2), outputReach-1)
	_, haveBefore := s.at(max(0, o.cursor.at-margin))
	_, haveAfter := s.at(min(s.total-1, o.cursor.at+margin))
	if haveBefore && haveAfter {
		return o.readNotes(), true
	}
	return o.window.refresh(o.background, o.queryWindow()), true
}

// sideways lets left and right step through a list.
func (o *outputsTab) sideways(msg tea.KeyPressMsg) tea.KeyPressMsg {
	switch {
	case key.Matches(msg, o.keys.left):
		return tea.KeyPressMsg{Code: tea.KeyUp}
	case key.Matches(msg, o.keys.right):
		return tea.KeyPressMsg{Code: tea.KeyDown}
	}
	return msg
}

func toggle(flag *bool) func() effect { return func() effect { *flag = !*flag; return effect{} } }

func (o *outputsTab) actions(now today) []action {
	selected, ok := o.selected()
	list := o.viewActions(selected, ok)
	switch {
	case ok:
		list = append(list, o.outputActions(selected)...)
	case o.offersHistory(now):
		list = append(list, on("H", "keep history", func() effect { return effect{open: o.offerHistory()} }))
	}
	if len(o.trashed) > 0 {
		list = slices.Insert(list, min(1, len(list)), on("u", "undo", o.undoTrash))
	}
	return append(list, on("T", pick(o.query.Trashed, "leave trash", "show trash"), func() effect {
		o.query.Trashed, o.marked = !o.query.Trashed, nil
		return o.startOver()
	}))
}

func pick[T any](condition bool, yes, no T) T {
	if condition {
		return yes
	}
	return no
}

// viewActions lead from one view of the outputs to another.
func (o *outputsTab) viewActions(selected outputRow, ok bool) []action {
	back := func(leave func()) action {
		return action{o.keys.back, func() effect { leave(); return effect{cmd: o.readNotes()} }}
	}
	layout := on("t", pick(o.isGrid, "list", "grid"), toggle(&o.isGrid))
	switch {
	case o.versions != nil:
		return []action{back(func() { o.versions = nil })}
	case o.compared != nil:
		return []action{back(func() { o.compared = nil })}
	case !ok: // the key may come before the outputs do
		return []action{{withoutHelp(layout.Binding), layout.run}}
	}
	versions := on("v", "versions", func() effect { return o.showVersions(selected) })
	if o.zoomed {
		return []action{{o.keys.back, toggle(&o.zoomed)}, {withoutHelp(o.keys.enter), toggle(&o.zoomed)}, versions}
	}
	list := []action{{withHelp(o.keys.enter, "enlarge"), toggle(&o.zoomed)}, layout, versions}
	rows := o.marked
	if len(rows) == 0 {
		rows, _ = o.window.value.variations(o.cursor.at)
	}
	if len(rows) > 1 {
		list = append(list, on("=", "compare", func() effect { o.compared = &comparison{rows: slices.Clone(rows)}; return effect{cmd: o.readNotes()} }))
	}
	list = append(list, on("space", "mark", func() effect {
		if slices.ContainsFunc(o.marked, selected.is) {
			o.marked = slices.DeleteFunc(o.marked, selected.is)
		} else {
			o.marked = append(o.marked, selected)
		}
		return effect{}
	}))
	if len(o.marked) > 0 {
		list = append(list, action{withHelp(o.keys.back, "unmark"), func() effect { o.marked = nil; return effect{} }})
	}
	return list
}

// outputActions work on an output in every view.
func (o *outputsTab) outputActions(selected outputRow) (list []action) {
	switch {
	case selected.Trash.Trashed:
		list = append(list, on("r", "put back", func() effect { return o.untrash([]int64{selected.ID}) }))
	case selected.kept:
		list = append(list, on("r", "restore", func() effect { return effect{open: o.restoreVersion(selected)} }))
	case selected.Replaced != "":
		list = append(list, on("r", "restore earlier", func() effect { return effect{open: o.restoreReplaced(selected)} }))
	}
	list = append(list, o.fileActions(selected.openable())...)
	if selected.Entry != 0 && selected.Tool != "restore" {
		list = append(list, on("a", "again", func() effect { return o.again(selected) }))
		if selected.Model != "" {
			list = append(list, on("e", "edit prompt", func() effect { return o.editAndRun(selected) }))
		}
	}
	if notes := o.notesOf(selected); notes.prompt != "" {
		list = append(list, on("Y", "copy prompt", func() effect { return copyText(notes.prompt, "the prompt") }))
	}
	if !selected.Trash.Trashed {
		list = append(list, on("x", "trash", func() effect { return o.trash(selected) }))
	}
	if selected.Call != 0 {
		list = append(list, on("c", "call", func() effect { return o.openCall(selected.Call) }))
	}
	return list
}

const (
	historyKey           = "history_days"
	suggestedHistoryDays = "90"
)

func (o *outputsTab) offersHistory(now today) bool {
	return o.query.Words != "" && now.settings.HistoryDays == 0 && !now.settings.NoUsageLog
}

func (o *outputsTab) offerHistory() dialog {
	return confirm("Keep a history?", "From now on, prompts and answers stay on this computer for "+suggestedHistoryDays+" days, so that you can "+
		"search them and make a picture again. Each agent can read those of its own project.", "Keep", func() effect {
		return o.do(func(context.Context) (string, error) {
			return "History is on, from the next call", o.Config.Set(historyKey, suggestedHistoryDays)
		})
	})
}

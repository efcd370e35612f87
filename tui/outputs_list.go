package tui

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
)

func (o *outputsTab) view(f *frame) []string {
	s := o.window.value
	selected, ok := o.selected()
	list := panel{title: f.listTitle(pick(o.query.Trashed, "Trash", "Outputs")), focused: true, footnote: o.cursor.position(f.theme, s.total)}
	if len(o.marked) > 0 {
		list.note = f.accent.paint(count(len(o.marked)) + " marked")
	}
	switch {
	case o.versions != nil:
		return o.viewVersions(f)
	case o.compared != nil:
		return o.viewComparison(f)
	case s.total == 0 || o.window.err != nil:
		list.body = o.viewEmpty(f)
	case o.zoomed && ok:
		list.title, list.note = selected.name(), f.muted.paint(joinWithDots(selected.dimensions(), shortModel(selected.Model), selected.Amount()))
		list.body = o.viewContent(f, selected, f.room.inner(), true)
	case o.isGrid:
		list.body = o.viewGrid(f, f.room.inner())
	default:
		left := size{min(f.room.w*2/5, 70), f.room.h}
		list.body = o.viewList(f, left.inner())
		return joinColumns(f.panel(list, left), o.outputPanel(f, size{f.room.w - left.w, f.room.h}, false))
	}
	return f.panel(list, f.room)
}

func (o *outputsTab) viewEmpty(f *frame) []string {
	room := f.room.inner()
	switch {
	case o.offersHistory(f.today) && o.window.loaded && o.window.err == nil:
		return f.empty(room, "Nothing matches "+strconv.Quote(sanitize(f.filter)),
			"Only names were searched, because history is off. To keep prompts for "+suggestedHistoryDays+" days from now on, press enter, then H.")
	case o.query.Trashed:
		return f.emptyList(room, o.window.progress, "The trash is empty", "Press T to go back.")
	}
	return f.emptyList(room, o.window.progress, "No outputs yet", "Ask an agent for a picture, or try `gemdeck generate \"a red fox\"` in another terminal.")
}

func (o *outputsTab) viewList(f *frame, room size) []string {
	s := o.window.value
	g := newGrid(room.w, column{title: "Saved", width: 8}, column{title: "File", width: 16, most: 70},
		column{title: "Size", width: 9, right: true, optional: 2}, column{title: "Cost", width: 8, right: true, optional: 1})
	room.h--
	return append([]string{g.header(f.theme)}, o.cursor.rows(f, room, s.total, func(i int) string {
		row, ok := s.at(i)
		if !ok {
			return ""
		}
		when := f.shortTime(row.At)
		if all, index := s.variations(i); index > 0 {
			when = fitRight(pick(index == len(all)-1, "╰", "├"), 8)
		}
		return g.row(f.muted.paint(when), o.label(f, row, g[1].width), f.muted.paint(row.dimensions()), f.money.paint(row.Amount()))
	})...)
}

// label is an output's name, with its mark and what has become of it.
func (o *outputsTab) label(f *frame, row outputRow, width int) string {
	var mark, state string
	if slices.ContainsFunc(o.marked, row.is) {
		mark, width = f.accent.paint("✓ "), width-2
	}
	switch {
	case row.file == "":
		state = " moved"
	case row.kept && !row.Trash.Trashed:
		state = " kept"
	}
	if state == "" {
		return mark + fitEnd(row.name(), width)
	}
	return mark + f.muted.paint(fitEnd(row.name(), width-len(state))) + pick(row.kept, f.muted, f.warn).paint(state)
}

// viewContent shows a picture, the start of a text, or what a recording is.
func (o *outputsTab) viewContent(f *frame, row outputRow, room size, sharp bool) []string {
	switch notes := o.notesOf(row); {
	case notes.excerpt != "":
		return exactly(paragraphs(notes.excerpt, room.w), room.h)
	case notes.length > 0:
		return exactly(f.empty(room, joinWithDots(row.kind(), formatDuration(notes.length)), "Press o to play it."), room.h)
	}
	return exactly(f.drawOutput(row, room, sharp), room.h)
}

// exactly cuts or pads lines to n.
func exactly(lines []string, n int) []string {
	return append(lines, make([]string, max(0, n-len(lines)))...)[:max(0, n)]
}

// outputPanel shows the selected output above its facts.
func (o *outputsTab) outputPanel(f *frame, s size, sharp bool) []string {
	row, ok := o.selected()
	if !ok {
		return f.panel(panel{}, s)
	}
	room, remark := s.inner(), ""
	switch {
	case row.changed:
		remark = f.warn.paint("The file has changed since it was saved.")
	case row.Trash.Trashed:
		remark = f.muted.paint("It is in the trash; r puts it back.")
	case row.kept:
		remark = f.muted.paint("This is the kept copy, which r restores.")
	case row.place() != row.Path:
		remark = f.muted.paint("It was saved as " + sanitize(filepath.Base(row.Path)) + ".")
	case row.Replaced != "":
		remark = f.muted.paint("It replaced a file, which r restores.")
	}
	facts := []string{remark}
	if f.settings.KeepsHistory() || row.Prompt != "" { // its room does not wait for the notes, or the picture would be drawn twice
		lines := pick(room.h < 20, 1, 3)
		facts = append(facts, exactly(o.promptLines(f, row, room.w, lines), lines)...)
	}
	facts = append(facts,
		justify(joinWithDots(row.dimensions(), strings.ToUpper(sanitize(row.Format)), humanize.Bytes(uint64(row.Bytes))), f.money.paint(row.Amount()), room.w),
		joinWithDots(sanitize(row.Tool), sanitize(row.Model), row.projectName()),
		f.muted.paint(fitEnd(sanitize(row.place()), room.w)),
	)
	room.h -= len(facts)
	return f.panel(panel{title: row.name(), body: append(o.viewContent(f, row, room, sharp), facts...)}, s)
}

func (o outputRow) projectName() string {
	if o.Project == "" {
		return ""
	}
	return "in " + sanitize(filepath.Base(o.Project))
}

// promptLines quotes an output's prompt in at most n lines.
func (o *outputsTab) promptLines(f *frame, row outputRow, width, n int) []string {
	notes := o.notesOf(row)
	prompt := cmp.Or(row.Prompt, notes.prompt)
	if prompt == "" {
		return nil
	}
	lines := wrap(fmt.Sprintf("%s“%s”", pick(notes.inherited, "From ", ""), sanitize(fmt.Sprintf("%.*s", (n+1)*width, prompt))), width)
	if len(lines) > n {
		lines = append(lines[:n-1], fit(strings.Join(lines[n-1:], " "), width))
	}
	for i, line := range lines {
		lines[i] = f.strong.paint(line)
	}
	return lines
}

package tui

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"
	"github.com/dustin/go-humanize"

	"github.com/gemdeck/gemdeck/tui/preview"
	"github.com/gemdeck/gemdeck/usage"
)

// outputRow is a saved file, and what has become of it.
type outputRow struct {
	usage.Output
	modified       time.Time
	moved, changed bool
}

func statOutputs(saved []usage.Output) []outputRow {
	list := make([]outputRow, len(saved))
	for i, o := range saved {
		info, err := os.Stat(o.Path)
		list[i] = outputRow{Output: o, moved: errors.Is(err, fs.ErrNotExist) || err == nil && !info.Mode().IsRegular()}
		if err == nil {
			list[i].modified, list[i].changed = info.ModTime(), info.Size() != o.Bytes
		}
	}
	return list
}

func (o outputRow) name() string { return sanitize(filepath.Base(o.Path)) }

func (o outputRow) dimensions() string {
	if o.Width == 0 {
		return ""
	}
	return fmt.Sprintf("%d×%d", o.Width, o.Height)
}

func (o outputRow) cost() string {
	switch {
	case o.Cost != nil:
		return o.Cost.String()
	case o.Call == 0:
		return "free"
	}
	return "unpriced"
}

// picture fills the room with an output, or with why it cannot be seen.
func (f *frame) picture(o outputRow, room size) []string {
	kind := strings.ToUpper(sanitize(o.Format))
	switch {
	case o.moved:
		return f.empty(room, f.warn.paint("Moved or deleted"), "The file is no longer where gemdeck saved it.")
	case o.Width == 0 || kind == "MP4" || kind == "SVG":
		return f.empty(room, kind+" file", "Press o to open it.")
	}
	picture, err := f.gallery.Get(preview.Request{Path: o.Path, Modified: o.modified, Cols: room.w, Rows: room.h})
	switch {
	case errors.Is(err, preview.ErrTooLarge):
		return f.empty(room, "Too large to preview", "Press o to open it.")
	case err != nil:
		return f.empty(room, f.warn.paint("No preview"), sanitize(err.Error()))
	}
	lines := make([]string, (room.h-len(picture.Lines))/2, room.h)
	for _, line := range picture.Lines {
		lines = append(lines, spaces((room.w-picture.Width)/2)+line)
	}
	return lines
}

func (s *services) fileActions(path string) []action {
	return []action{
		on("o", "open", func() effect { return s.openFile(path) }),
		on("y", "copy path", func() effect { return copyText(path, path) }),
	}
}

func (s *services) openFile(path string) effect {
	return s.do(func(context.Context) (string, error) {
		if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
			return "", fmt.Errorf("%s has been moved or deleted", path)
		}
		return "Opened " + path, s.Open(path)
	})
}

// copyText asks the terminal to copy, which also works over SSH.
func copyText(text, what string) effect {
	return effect{cmd: tea.Batch(tea.SetClipboard(text), func() tea.Msg { return outcome{message: "Copied " + what} })}
}

type outputsTab struct {
	*services
	filter string
	window feed[outputWindow]
	cursor cursor // among all outputs
	zoomed bool
}

// outputWindow is the outputs around the cursor.
type outputWindow struct {
	rows          []outputRow
	offset, total int
}

func (s outputWindow) at(i int) (outputRow, bool) {
	if i -= s.offset; i >= 0 && i < len(s.rows) {
		return s.rows[i], true
	}
	return outputRow{}, false
}

func newOutputs(s *services) *outputsTab {
	o := &outputsTab{services: s}
	o.window.onValue = func(previous outputWindow) effect {
		now := o.window.value
		if selected, ok := previous.at(o.cursor.at); ok && o.cursor.at > 0 {
			if i := slices.IndexFunc(now.rows, func(row outputRow) bool { return row.ID == selected.ID }); i >= 0 {
				o.cursor.at, o.cursor.top = now.offset+i, o.cursor.top+now.offset+i-o.cursor.at
			}
		}
		o.cursor.show(now.total, o.cursor.page)
		return effect{}
	}
	return o
}

func (o *outputsTab) queryWindow() query[outputWindow] {
	filter, offset := o.filter, max(0, o.cursor.at-reach)
	return fromLedger(o.Engine, func(ctx context.Context, l *usage.Ledger) (outputWindow, error) {
		rows, total, err := l.FindOutputs(ctx, filter, offset, 2*reach)
		return outputWindow{statOutputs(rows), offset, total}, err
	})
}

func (o *outputsTab) refresh(today, bool) tea.Cmd {
	return o.window.refresh(o.background, o.queryWindow())
}

func (o *outputsTab) search(filter string) effect {
	o.filter, o.cursor, o.zoomed = filter, cursor{}, false
	return effect{cmd: o.window.replace(o.background, o.queryWindow())}
}

func (o *outputsTab) move(msg tea.KeyPressMsg) (tea.Cmd, bool) {
	s := o.window.value
	switch {
	case o.zoomed && key.Matches(msg, o.keys.left):
		msg = tea.KeyPressMsg{Code: tea.KeyUp}
	case o.zoomed && key.Matches(msg, o.keys.right):
		msg = tea.KeyPressMsg{Code: tea.KeyDown}
	}
	if !o.cursor.move(msg, o.keys, s.total) {
		return nil, false
	}
	_, haveBefore := s.at(max(0, o.cursor.at-reach/2))
	_, haveAfter := s.at(min(s.total-1, o.cursor.at+reach/2))
	if haveBefore && haveAfter {
		return nil, true
	}
	return o.window.refresh(o.background, o.queryWindow()), true
}

func (o *outputsTab) actions(today) []action {
	selected, ok := o.window.value.at(o.cursor.at)
	if !ok {
		return nil
	}
	zoom := func() effect { o.zoomed = !o.zoomed; return effect{} }
	list := []action{{withHelp(o.keys.enter, "enlarge"), zoom}}
	if o.zoomed {
		list = []action{{o.keys.back, zoom}, {withoutHelp(o.keys.enter), zoom}}
	}
	list = append(list, o.fileActions(selected.Path)...)
	if selected.Replaced != "" {
		list = append(list, on("r", "restore", func() effect { return effect{open: o.restore(selected)} }))
	}
	if selected.Call != 0 {
		list = append(list, on("c", "call", func() effect { return o.openCall(selected.Call) }))
	}
	return list
}

func (o *outputsTab) restore(selected outputRow) dialog {
	return confirm("Restore the earlier file?", "This puts back the "+selected.name()+" that this output replaced. "+
		"What is there now is kept, and can be restored in its turn.", "Restore", func() effect {
		return o.do(func(ctx context.Context) (string, error) {
			_, err := o.Engine.Restore(ctx, selected.Output)
			return "Restored " + selected.Path, err
		})
	})
}

func (o *outputsTab) view(f *frame) []string {
	s := o.window.value
	list := panel{title: f.listTitle("Outputs"), focused: true, footnote: o.cursor.position(f.theme, s.total)}
	if s.total == 0 || o.window.err != nil {
		list.body = f.emptyList(f.room.inner(), o.window.progress, "No outputs yet",
			"Ask an agent for a picture, or try `gemdeck generate \"a red fox\"` in another terminal.")
		return f.panel(list, f.room)
	}
	selected, ok := s.at(o.cursor.at)
	if o.zoomed && ok {
		list.title, list.note = selected.name(), f.muted.paint(joinWithDots(selected.dimensions(), shortModel(selected.Model), selected.cost()))
		list.body = f.picture(selected, f.room.inner())
		return f.panel(list, f.room)
	}
	left := size{min(f.room.w*2/5, 70), f.room.h}
	room := left.inner()
	g := newGrid(room.w, column{title: "Saved", width: 8}, column{title: "File", width: 16, most: 70},
		column{title: "Size", width: 9, right: true, optional: 2}, column{title: "Cost", width: 8, right: true, optional: 1})
	room.h--
	list.body = append([]string{g.header(f.theme)}, o.cursor.rows(f.theme, room, s.total, func(i int) string {
		row, ok := s.at(i)
		if !ok {
			return ""
		}
		name := fitEnd(row.name(), g[1].width)
		if row.moved {
			name = f.muted.paint(fitEnd(row.name(), g[1].width-6)) + f.warn.paint(" moved")
		}
		return g.row(f.muted.paint(f.shortTime(row.At)), name, f.muted.paint(row.dimensions()), f.money.paint(row.cost()))
	})...)
	right := size{f.room.w - left.w, f.room.h}
	if !ok {
		return joinColumns(f.panel(list, left), f.panel(panel{}, right))
	}
	return joinColumns(f.panel(list, left), f.outputPanel(selected, right))
}

func (f *frame) outputPanel(o outputRow, s size) []string {
	room, remark := s.inner(), ""
	switch {
	case o.changed:
		remark = f.warn.paint("The file has changed since it was saved.")
	case o.Replaced != "":
		remark = f.muted.paint("It replaced a file, which r restores.")
	}
	facts := []string{
		remark,
		justify(joinWithDots(o.dimensions(), strings.ToUpper(sanitize(o.Format)), humanize.Bytes(uint64(o.Bytes))), f.money.paint(o.cost()), room.w),
		joinWithDots(sanitize(o.Tool), sanitize(o.Model)),
		f.muted.paint(fitEnd(sanitize(o.Path), room.w)),
	}
	room.h -= len(facts)
	body := append(f.picture(o, room), make([]string, room.h)...)
	return f.panel(panel{title: o.name(), body: append(body[:room.h], facts...)}, s)
}

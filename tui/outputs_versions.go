package tui

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"

	tea "charm.land/bubbletea/v2"

	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/usage"
)

// dashboardClient names the dashboard in the ledger.
const dashboardClient = "dashboard"

// versionsView is an output among those that led to it and came of it, oldest first.
type versionsView struct {
	of     outputRow
	list   feed[[]outputRow]
	cursor cursor
}

func (v *versionsView) selected() (outputRow, bool) {
	if v.cursor.at < len(v.list.value) {
		return v.list.value[v.cursor.at], true
	}
	return v.of, true
}

func (o *outputsTab) showVersions(of outputRow) effect {
	v := &versionsView{of: of}
	v.list.onValue = func(previous []outputRow) effect {
		if previous == nil {
			v.cursor.at = max(0, slices.IndexFunc(v.list.value, of.is))
		}
		return effect{cmd: o.readNotes()}
	}
	o.versions = v
	return effect{cmd: o.readVersions()}
}

func (o *outputsTab) readVersions() tea.Cmd {
	if o.versions == nil {
		return nil
	}
	id, library := o.versions.of.ID, o.Engine.History()
	return o.versions.list.refresh(o.background, fromLedger(o.Engine, func(ctx context.Context, l *usage.Ledger) ([]outputRow, error) {
		versions, err := l.Versions(ctx, id)
		finder := library.NewFinder(l)
		finder.Thorough = true
		return locateOutputs(ctx, finder, versions), err
	}))
}

func (o *outputsTab) viewVersions(f *frame) []string {
	v := o.versions
	left, rows := size{min(f.room.w*2/5, 70), f.room.h}, v.list.value
	room := left.inner()
	list := panel{title: "Versions of " + v.of.name(), focused: true, footnote: v.cursor.position(f.theme, len(rows))}
	if len(rows) == 0 {
		list.body = f.emptyList(room, v.list.progress, "No versions", "")
	} else {
		g := newGrid(room.w, column{title: "#", width: 3, right: true}, column{title: "Saved", width: 8, optional: 1}, column{title: "Step", width: 14, most: 70})
		room.h--
		list.body = append([]string{g.header(f.theme)}, v.cursor.rows(f, room, len(rows), func(i int) string {
			step := sanitize(fmt.Sprintf("%.*s", room.w, cmp.Or(rows[i].Prompt, rows[i].Tool)))
			return g.row(f.muted.paint(count(i+1)), f.muted.paint(f.shortTime(rows[i].At)), step)
		})...)
	}
	return joinColumns(f.panel(list, left), o.outputPanel(f, size{f.room.w - left.w, f.room.h}, true))
}

// restoreVersion puts a kept version in the place of its file, which among the versions is followed through a rename.
func (o *outputsTab) restoreVersion(version outputRow) dialog {
	path := version.Path
	if o.versions != nil {
		for _, later := range o.versions.list.value {
			if later.ID > version.ID && later.Path == path && filepath.Ext(later.place()) == filepath.Ext(path) {
				path = later.place()
			}
		}
	}
	return confirm("Restore this version?", "This puts it back as "+sanitize(path)+". What is there now is kept, and can be restored in its turn.",
		"Restore", func() effect {
			return o.do(func(ctx context.Context) (string, error) {
				_, err := o.Engine.RestoreVersions(ctx, call.Caller{Client: dashboardClient, Root: version.Project}, path, version.Output)
				return "Restored " + path, err
			})
		})
}

func (o *outputsTab) restoreReplaced(selected outputRow) dialog {
	return confirm("Restore the earlier file?", "This puts back the "+selected.name()+" that this output replaced. "+
		"What is there now is kept, and can be restored in its turn.", "Restore", func() effect {
		return o.do(func(ctx context.Context) (string, error) {
			_, err := o.Engine.Restore(ctx, selected.Output)
			return "Restored " + selected.Path, err
		})
	})
}

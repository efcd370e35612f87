package tui

import (
	"context"
	"io"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/gemdeck/gemdeck/server/files"
	"github.com/gemdeck/gemdeck/server/media"
	"github.com/gemdeck/gemdeck/usage"
)

// outputNotes are what is read only for the selected output.
type outputNotes struct {
	id int64
	// prompt is whole. For a local edit it is inherited: that of the nearest step before it with one.
	prompt    string
	inherited bool
	length    time.Duration
	excerpt   string
}

const excerptBytes = 4 << 10

func (o *outputsTab) notesOf(row outputRow) outputNotes {
	if o.notes.value.id == row.ID {
		return o.notes.value
	}
	return outputNotes{}
}

func (o *outputsTab) readNotes() tea.Cmd {
	row, ok := o.selected()
	if !ok {
		return nil
	}
	return o.notes.replace(o.background, fromLedger(o.Engine, func(ctx context.Context, l *usage.Ledger) (outputNotes, error) {
		notes := outputNotes{id: row.ID}
		notes.readFile(row)
		if row.Prompt != "" {
			entry, err := l.Entry(ctx, row.Entry)
			notes.prompt = entry.Prompt
			return notes, err
		}
		chain, err := l.Chain(ctx, row.Digest, nil)
		if i := slices.IndexFunc(chain, func(e usage.Entry) bool { return e.Prompt != "" }); i >= 0 {
			notes.prompt, notes.inherited = chain[i].Prompt, true
		}
		return notes, err
	}))
}

func (n *outputNotes) readFile(row outputRow) {
	if row.isPicture() {
		return
	}
	src, err := files.OpenFile(row.file)
	if err != nil {
		return // the row says that it is gone
	}
	defer src.Close()
	if row.isText() {
		start, _ := io.ReadAll(io.LimitReader(src.Data, excerptBytes))
		n.excerpt = strings.ToValidUTF8(string(start), "")
	} else {
		n.length = media.Examine(src.Data).Length
	}
}

package lists

import (
	"context"
	"io"

	"github.com/gemdeck/gemdeck/server/files"
	"github.com/gemdeck/gemdeck/server/output"
	"github.com/gemdeck/gemdeck/usage"
)

// A reply is a model's picture before it was finished. One that a kill kept
// from its place is among the rescued files, and need not be paid for again.
type reply struct {
	Content string
	Bytes   int64
	Call    usage.CallID
}

// Received notes the model's own picture, before [Receipt.Around] saves it.
func (r *Receipt) Received(picture *io.SectionReader, paidBy usage.CallID) {
	if content, err := files.Digest(picture); err == nil {
		r.Entry.Reply = &reply{content, picture.Size(), paidBy}
	}
}

// findRescued returns the path of a reply, or "" if it was not rescued.
func (l *List) findRescued(wanted reply) string {
	for _, kept := range l.rescued() {
		if kept.Bytes == wanted.Bytes && files.DigestAt(kept.Path) == wanted.Content {
			return kept.Path
		}
	}
	return ""
}

// finishRescued makes a row's picture of the reply that an earlier run paid for, and reports whether the row is then done.
func (l *List) finishRescued(ctx context.Context, row *Row, order *Order, paid reply) bool {
	path := l.findRescued(paid)
	if path == "" {
		return false
	}
	if l.env.DryRun {
		l.note(row, note{Status: unchanged})
		return true
	}
	file, err := files.OpenFile(path)
	if err != nil {
		return false
	}
	defer file.Close()
	picture := l.env.Out.NewSpool()
	defer picture.Discard()
	if _, err := io.Copy(picture, file.Data); err != nil {
		return false
	}
	receipt := l.Receipt(row)
	receipt.Entry.Reply = &paid
	item := receipt.Around(row.Call, row.Picture.OutputPath, func() output.Item { return order.Finish(ctx, picture, paid.Call) })
	if item.Err != nil {
		return false
	}
	receipt.Entry.Reply = nil
	receipt.write(row.Call, receipt.Entry, false) // from now on, deleting the picture asks for a new one
	l.note(row, note{Status: unchanged, Files: item.Files, Warnings: row.Call.Warnings()})
	return true
}

package lists

import (
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/files"
	"github.com/gemdeck/gemdeck/server/output"
)

// A Receipt lets any process record that a row's picture has been made. It survives as JSON.
type Receipt struct {
	Journal string
	Entry   entry
	// OtherSlots get the same entry. It counts in the one whose file comes to be there.
	OtherSlots []digest `json:",omitempty"`
}

// Receipt returns that of a row that is due.
func (l *List) Receipt(row *Row) *Receipt {
	e := entry{Slot: row.slot, Key: l.states[row.index].secret.digest(), Model: l.model, Cells: row.cells, Serial: row.serial}
	return &Receipt{l.journal.path, e, row.otherSlots}
}

// Around records the saving of a picture at path, so that a kill at any point leaves the
// row done exactly if its file is in place. A nil receipt only saves.
func (r *Receipt) Around(c *call.Call, path string, save func() output.Item) output.Item {
	if r == nil {
		return save()
	}
	before := r.Entry
	before.Unless = files.DigestAt(path)
	r.write(c, before, true)
	item := save()
	if before.Unless != "" && len(item.Files) > 0 && item.Files[0].Path == path {
		r.write(c, r.Entry, false) // the new picture may be the very same as the old
	}
	return item
}

func (r *Receipt) write(c *call.Call, e entry, durably bool) {
	entries := []entry{e}
	for _, e.Slot = range r.OtherSlots {
		entries = append(entries, e)
	}
	if err := appendTo(r.Journal, durably, entries...); err != nil {
		c.Warn("the list's progress could not be recorded, so the same call would pay for this again: %v", files.Describe(err))
	}
}

// LeaveTo notes that a job will make the rows that are due, even if this process dies. A later run waits for it.
func (l *List) LeaveTo(jobID string) error {
	if err := appendTo(l.journal.path, true, entry{Batch: jobID}); err != nil {
		return call.Errorf(call.FileWriteError, "the list's progress cannot be recorded, so nothing was sent: %v", files.Describe(err))
	}
	return nil
}

package batch

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/output"
)

// outcomesFile has a line for each finished row. It is never synced: a line
// that is lost only has its row saved again, from the same paid reply.
const outcomesFile = "outcomes.jsonl"

type outcome struct {
	Row   int
	Files []output.File `json:",omitempty"`
	Error *call.Error   `json:",omitempty"`

	// item is what this process made of the row. The model's words are only in it, and so never on disk.
	item *output.Item
}

func (p *Plan) readOutcomes() error {
	content, err := os.ReadFile(filepath.Join(p.dir, outcomesFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for line := range bytes.Lines(content) {
		if o := (outcome{}); json.Unmarshal(line, &o) == nil { // a kill can leave half a line
			p.outcomes[o.Row] = o
		}
	}
	return err
}

// Record notes what came of a row.
func (p *Plan) Record(row int, item output.Item) {
	o := outcome{Row: row, Files: item.Files, item: &item}
	if item.Err != nil {
		o.Error = call.AsError(item.Err)
	}
	line, _ := json.Marshal(o) // it holds only what JSON can express

	p.mu.Lock()
	defer p.mu.Unlock()
	p.outcomes[row] = o
	if file, err := os.OpenFile(filepath.Join(p.dir, outcomesFile), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600); err == nil {
		_, _ = file.Write(append([]byte{'\n'}, line...))
		_ = file.Close()
	}
}

// IsFinished reports whether a row has its outcome.
func (p *Plan) IsFinished(row int) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	_, finished := p.outcomes[row]
	return finished
}

// Finished counts the rows that have their outcome.
func (p *Plan) Finished() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(p.outcomes)
}

// Items returns what came of each row, with missing as the error of those that nothing came of.
func (p *Plan) Items(missing error) []output.Item {
	p.mu.Lock()
	defer p.mu.Unlock()
	items := make([]output.Item, len(p.Rows))
	for i := range items {
		switch o, finished := p.outcomes[i]; {
		case !finished:
			items[i].Err = missing
		case o.item != nil:
			items[i] = *o.item
		case o.Error != nil:
			items[i] = output.Item{Files: o.Files, Err: o.Error}
		default:
			items[i].Files = o.Files
		}
	}
	return items
}

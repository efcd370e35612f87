package history

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"sync"
	"time"

	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/files"
	"github.com/gemdeck/gemdeck/usage"
)

// slowAfter is when a call that is still running gets its entry. Its process may die,
// and the one that then finishes it has no prompt.
const slowAfter = 3 * time.Second

// A Draft is the entry of a running operation. A nil one records nothing.
type Draft struct {
	library *Library
	call    *call.Call
	early   *time.Timer

	mu                sync.Mutex
	entry             usage.Entry
	ended, savedEarly bool
}

// Begin returns the draft of a call whose relative paths start in folder, or nil if it is not to be kept.
func (l *Library) Begin(ctx context.Context, c *call.Call, folder string) *Draft {
	given := c.Caller.Arguments
	if !c.Settings.KeepsHistory() || given.Values["dry_run"] == true {
		return nil
	}
	values := scrubValue(given.Values).(map[string]any)
	arguments, _ := json.Marshal(values) // they came from JSON or from a command line
	prompt, _ := values[given.PromptName].(string)
	d := &Draft{library: l, call: c, entry: usage.Entry{
		Group: c.ID, KeepDays: c.Settings.HistoryDays, Project: c.Caller.Project, Folder: folder, Client: c.Caller.Client,
		Tool: c.Tool, Operation: given.Tool, Prompt: prompt, Arguments: string(arguments),
	}}
	d.early = time.AfterFunc(slowAfter, func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		if !d.ended {
			d.savedEarly = d.save(ctx) == nil // End tries again, and warns
		}
	})
	return d
}

// Watch returns scope, telling the draft of each input that it opens.
func (d *Draft) Watch(scope files.Scope) files.Scope {
	if d != nil {
		scope.Opened = d.addInput
	}
	return scope
}

func (d *Draft) addInput(source string, src *files.Source) {
	digest, err := files.Digest(src.Data)
	if err != nil {
		return // the operation will fail to read it too
	}
	in := usage.Input{Source: scrub(source), Content: usage.Content{Path: src.Path, Digest: digest, Bytes: src.Data.Size()}}
	d.mu.Lock()
	defer d.mu.Unlock()
	if !slices.Contains(d.entry.Inputs, in) {
		d.entry.Inputs = append(d.entry.Inputs, in)
	}
}

// End saves the entry with what the operation returned.
func (d *Draft) End(ctx context.Context, result call.Result, failure error) {
	if d == nil {
		return
	}
	d.early.Stop()
	d.mu.Lock()
	defer d.mu.Unlock()
	d.ended = true
	var bill *call.Bill
	if failure != nil {
		d.entry.Error, bill = scrub(call.AsError(failure).Message), call.AsError(failure).Bill
	} else {
		d.noteResult(result)
		bill = result.ReportPart().Bill
	}
	if d.entry.Cost = new(usage.Money); bill != nil {
		d.entry.Model, d.entry.Cost = bill.Model, bill.Cost
	}
	if bill != nil && bill.Reused { // the call that paid has the entry
		if d.entry.Cost = new(usage.Money); !d.savedEarly {
			return
		}
	}
	if err := d.save(context.WithoutCancel(ctx)); err != nil {
		d.call.Warn("this call is missing from the history: %v", err)
	}
}

// noteResult reads a result by the names that every tool gives its parts.
func (d *Draft) noteResult(result call.Result) {
	var parts struct {
		Text   string
		Images []struct{ Path, Source string }
		File   json.RawMessage
	}
	whole := call.MergeJSON(result)
	_ = json.Unmarshal(whole, &parts) // a part of another shape is left out
	if parts.Text == "" && parts.Images == nil && parts.File == nil {
		parts.Text = string(whole)
	}
	d.entry.Answer = scrub(parts.Text)

	madeInto := map[string]string{}
	for _, image := range parts.Images {
		if _, madeSeveral := madeInto[image.Source]; madeSeveral {
			image.Path = ""
		}
		madeInto[image.Source] = image.Path
	}
	for i, in := range d.entry.Inputs {
		d.entry.Inputs[i].MadeInto = madeInto[cmp.Or(in.Path, in.Source)]
	}
}

func (d *Draft) save(ctx context.Context) error {
	ledger, err := d.library.ledger(ctx)
	if err != nil {
		return err
	}
	return ledger.SaveEntries(ctx, d.entry)
}

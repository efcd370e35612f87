// Package lists runs one call over many rows: the prompts of a file, or each file of a folder.
// It remembers what has been made, so that the same call again pays only for what is missing or has changed.
//
// [OfPrompts] and [OfFiles] open a list, [List.Check] finds what is to be done and what is
// wrong, [List.Run] does it, and [List.Result] reports. The package itself sends nothing.
package lists

import (
	"context"
	"encoding/json"
	"iter"
	"sync"

	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/files"
	"github.com/gemdeck/gemdeck/server/imagegen"
	"github.com/gemdeck/gemdeck/server/input"
	"github.com/gemdeck/gemdeck/server/output"
	"github.com/gemdeck/gemdeck/usage"
)

// MaxRows is the length of the longest list.
const MaxRows = 10_000

// Env is what a list needs of its call.
type Env struct {
	Call *call.Call
	In   input.Loader
	Out  output.Writer
	// Home is gemdeck's own folder.
	Home   string
	DryRun bool
	// AwaitJob returns once a job of any process has ended.
	AwaitJob func(ctx context.Context, id string) error
	// Rescued lists the paid results that never reached their place.
	Rescued func() []files.Kept
}

// A Row is one request of a list. A line that asks for variations is a row for each.
type Row struct {
	// Call is the list's call, with warnings of the row's own.
	Call *call.Call
	// Picture is set in a list of prompts, and File in a list of files.
	Picture imagegen.Request
	File    string

	index int
	// number is the row's place as its author counts, and name that of its result.
	number int
	name   string
	// slot stands for where the result goes. cells and serial are set for a picture that was given no name.
	slot, cells digest
	serial      int
	// otherSlots are where the result may go instead, in another format.
	otherSlots []digest
	// question is all that decides the result, but for the model and the content of the inputs.
	question any
	inputs   []string
}

// An Order is a row that is ready to be sent.
type Order struct {
	Expected providers.Usage
	// Send pays for the row. It saves a picture within the receipt's [Receipt.Around].
	Send func(ctx context.Context, receipt *Receipt) (Made, error)
	// Finish saves the row's picture from a reply that an earlier run paid for.
	Finish func(ctx context.Context, reply *files.Spool, paidBy usage.CallID) output.Item
	// Close frees what the order holds.
	Close func()
}

// Prepare checks a row and loads its inputs.
type Prepare func(ctx context.Context, row *Row) (*Order, error)

// Made is what a row gave: files, or an answer.
type Made struct {
	Files  []output.File
	Answer json.RawMessage
}

// A List is one run of a list. Unless it is a dry run, no other has its destination until it is closed.
type List struct {
	env     Env
	journal *journal
	// rows reads the rows afresh each time, so that a long list takes no memory.
	rows iter.Seq2[*Row, error]
	// describe names a row in a message.
	describe func(*Row) string
	// checkInput, if set, may refuse a row's input.
	checkInput func(path string) error
	// dir is set for pictures, and answers for a list of files.
	dir     string
	answers *answerFile
	model   digest
	rescued func() []files.Kept

	mu       sync.Mutex
	states   []state
	notes    *files.Spool
	counts   map[status]int
	contents map[string]string // the digests of the first inputs, which many rows tend to share
	warned   map[string]bool
	streak   streak
	stopped  *call.Error
}

// state is all that is kept in memory of a row.
type state struct {
	secret secret
	isDue  bool
	note   span
}

// open takes the destination's turn, and waits for any batch that an earlier run left to fill it.
func open(ctx context.Context, env Env, destination string) (*List, error) {
	j, err := openJournal(ctx, env, destination)
	if err != nil {
		return nil, err
	}
	return &List{
		env: env, journal: j, rescued: sync.OnceValue(env.Rescued), notes: env.In.Scratch.NewSpool(),
		counts: map[status]int{}, contents: map[string]string{}, warned: map[string]bool{},
	}, nil
}

// Close lets another run have the destination.
func (l *List) Close() { l.journal.close() }

// withCall gives a row its own call.
func (l *List) withCall(row *Row) *Row {
	c := l.env.Call
	row.Call = &call.Call{ID: c.ID, Tool: c.Tool, Caller: c.Caller, Settings: c.Settings}
	row.Call.Caller.Progress = nil // the list speaks for its rows
	return row
}

// Due yields the rows that [List.Check] found to be missing or changed, in order.
func (l *List) Due() iter.Seq2[*Row, error] {
	return func(yield func(*Row, error) bool) {
		for row, err := range l.rows {
			if err != nil {
				yield(nil, err)
				return
			}
			if l.states[row.index].isDue && !yield(l.withCall(row), nil) {
				return
			}
		}
	}
}

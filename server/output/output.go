// Package output decides where results go and puts them there. It keeps the
// files that they replace, and rescues paid results that cannot be written.
package output

import (
	"context"
	"sync"

	"github.com/gemdeck/gemdeck/imaging"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/files"
	"github.com/gemdeck/gemdeck/usage"
)

// Store is where a process keeps its results.
type Store struct {
	home       string
	files      *files.Store
	gate       *imaging.Gate
	ledger     call.OpenLedger
	background func(chore func(context.Context))
	tidied     sync.Map // keys: the folders cleared of what dead processes left
}

// NewStore returns a store that keeps replaced and rescued files in home, lists
// what it saves in the ledger, and has background run its chores.
func NewStore(home string, gate *imaging.Gate, ledger call.OpenLedger, background func(chore func(context.Context))) *Store {
	return &Store{home: home, files: files.NewStore(home), gate: gate, ledger: ledger, background: background}
}

// Files returns the store of spools and kept files.
func (s *Store) Files() *files.Store { return s.files }

// Writer saves the results of one call.
type Writer struct {
	store *Store
	call  *call.Call
	scope files.Scope
	// original is the file being edited in place, and own recognises other content than media that may be replaced.
	original *files.Source
	own      func(old *files.Source) bool
	paid     bool
}

// Writer returns a writer for a call that may touch only scope.
func (s *Store) Writer(c *call.Call, scope files.Scope) Writer {
	return Writer{store: s, call: c, scope: scope}
}

// Owning returns a writer that may replace more than media: also a file that own recognises as gemdeck's work.
func (w Writer) Owning(own func(old *files.Source) bool) Writer {
	w.own = own
	return w
}

// Paid returns a writer whose previews wait behind no free work.
func (w Writer) Paid() Writer {
	w.paid = true
	return w
}

// NewSpool returns a place for content on its way to [Writer.Save]. The caller discards it.
func (w Writer) NewSpool() *files.Spool { return w.store.files.NewSpool() }

// NewReplySpool is [Writer.NewSpool] for what a model sends, which is rescued if this process dies.
func (w Writer) NewReplySpool() *files.Spool { return w.store.files.NewPaidSpool(w.call.ID) }

// Payer is the billed request that bought a result. It is nil for a free one.
type Payer struct {
	Call  usage.CallID
	Model string
}

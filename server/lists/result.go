package lists

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"

	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/files"
	"github.com/gemdeck/gemdeck/server/output"
)

// shownRows is how many pictures, and how many failures, a result lists. The manifest has them all.
const shownRows = 8

// Result is the totals of a run, and its first pictures and failures.
type Result struct {
	Total int `json:"total_count"`
	// Saved were paid for by this run, and Unchanged by an earlier one. Remaining were not sent.
	Saved     int `json:"saved_count"`
	Unchanged int `json:"unchanged_count"`
	Failures  int `json:"failed_count"`
	Remaining int `json:"remaining_count"`
	// Stopped says why some remain.
	Stopped *call.Error `json:"stopped,omitempty"`

	OutputDir string `json:"output_dir,omitempty"`
	// TextPath holds the answers, and Replaced the file that was there.
	TextPath     string `json:"text_path,omitempty"`
	Replaced     string `json:"replaced,omitempty"`
	ManifestPath string `json:"manifest_path,omitempty"`

	Images []output.File `json:"images,omitempty"`
	// Failed has the row's number for Index, and its name for Source.
	Failed []output.Failure `json:"failed,omitempty"`
	call.Report
	Picture *call.Picture `json:"-"`
}

// AttachedPicture gives [call.OutcomeOf] the preview.
func (r *Result) AttachedPicture() *call.Picture { return r.Picture }

type status string

const (
	saved     status = "saved"
	unchanged status = "unchanged"
	failed    status = "failed"
	remaining status = "remaining"
)

// A note is what came of a row. Without its answer, it is the row's entry in the manifest.
type note struct {
	Row      int             `json:"row"`
	Name     string          `json:"name"`
	Status   status          `json:"status"`
	Path     string          `json:"path,omitempty"`
	Files    []output.File   `json:"files,omitempty"`
	Error    *call.Error     `json:"error,omitempty"`
	Warnings []string        `json:"warnings,omitempty"`
	Answer   json.RawMessage `json:"answer,omitempty"`
}

func (l *List) note(row *Row, n note) {
	if n.Row, n.Name = row.number, filepath.ToSlash(row.name); n.Status == saved || n.Status == unchanged {
		if n.Path = row.Picture.OutputPath; row.Picture.OwnFormat && len(n.Files) > 0 {
			n.Path, n.Name = n.Files[0].Path, n.Name+filepath.Ext(n.Files[0].Path)
		}
	}
	encoded := call.MergeJSON(n)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.states[row.index].note = span{l.notes.Data().Size(), int64(len(encoded))}
	l.counts[n.Status]++
	_, _ = l.notes.Write(encoded) // a spool takes everything
}

// allNotes yields a note for each row, in order.
func (l *List) allNotes() iter.Seq2[note, error] {
	return func(yield func(note, error) bool) {
		for _, s := range l.states {
			var n note
			if err := json.NewDecoder(s.note.in(l.notes)).Decode(&n); !yield(n, err) {
				return
			}
		}
	}
}

// Result ends the run: it writes the answers and the manifest. It fails if no row has a result.
func (l *List) Result(ctx context.Context, opts output.Options) (*Result, error) {
	ctx = context.WithoutCancel(ctx)
	r := &Result{Total: len(l.states), Saved: l.counts[saved], Unchanged: l.counts[unchanged], Failures: l.counts[failed], OutputDir: l.dir}
	if r.Remaining = r.Total - r.Saved - r.Unchanged - r.Failures; l.env.DryRun {
		return r, nil
	}
	if r.Remaining > 0 {
		r.Stopped = l.stopped
		for row, err := range l.Due() {
			if err != nil {
				return nil, err
			}
			if l.states[row.index].note == (span{}) {
				l.note(row, note{Status: remaining})
			}
		}
	}
	if err := l.listFirst(r); err != nil {
		return nil, err
	}
	if err := l.writeManifest(r); err != nil {
		l.env.Call.Warn("the manifest could not be written: %v", files.Describe(err))
	}
	if r.Saved+r.Unchanged == 0 {
		return nil, r.failure()
	}
	if r.Failures+r.Remaining > 0 {
		l.env.Call.Warn("%d of %d are not done; the same call again pays only for those", r.Failures+r.Remaining, r.Total)
	}
	if l.answers != nil {
		file, err := l.answers.save(ctx, l.env.Out, l.allNotes())
		r.TextPath, r.Replaced = file.Path, file.Replaced
		return r, err
	}
	shown := &output.ImageResult{Images: r.Images}
	l.env.Out.Attach(ctx, shown, opts)
	r.Picture = shown.Picture
	return r, nil
}

func (l *List) listFirst(r *Result) error {
	for n, err := range l.allNotes() {
		if err != nil {
			return err
		}
		if len(r.Images) < shownRows {
			r.Images = append(r.Images, n.Files...)
		}
		if n.Error != nil && len(r.Failed) < shownRows {
			brief := &call.Error{Code: n.Error.Code, Message: fmt.Sprintf("%.600s", n.Error.Message)}
			r.Failed = append(r.Failed, output.Failure{Index: n.Row, Source: n.Name, Error: brief})
		}
	}
	return nil
}

// failure is the error of a run in which no row has a result.
func (r *Result) failure() error {
	if len(r.Failed) == 0 {
		return r.Stopped
	}
	first := r.Failed[0]
	return call.Errorf(cmp.Or(r.Stopped, first.Error).Code, "none of the %d was made: %d failed, and %d were not sent. %s: %v\nThe manifest is %s",
		r.Total, r.Failures, r.Remaining, first.Source, first.Error, cmp.Or(r.ManifestPath, "missing"))
}

// writeManifest saves every row's note, a line each, in the outputs folder.
func (l *List) writeManifest(r *Result) error {
	dir := l.env.Call.Settings.OutputDir
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	path := filepath.Join(dir, files.UniqueName()+"-manifest.json")
	err := files.WriteAtomic(path, 0o600, func(file io.Writer) error {
		w, before := bufio.NewWriter(file), `{"rows":[`
		for n, err := range l.allNotes() {
			if err != nil {
				return err
			}
			n.Answer = nil
			fmt.Fprintf(w, "%s\n%s", before, call.MergeJSON(n))
			before = ","
		}
		fmt.Fprint(w, "\n]}\n")
		return w.Flush()
	})
	if err == nil {
		r.ManifestPath = path
	}
	return err
}

package output

import (
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"

	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/files"
)

const (
	// maxResultBytes is as much as an agent's client shows without cutting it.
	maxResultBytes = 20_000
	// listBytes is what each list of an abridged result may take.
	listBytes = 2_500
)

// An Abridger is a result whose lists can grow past what an agent should read.
type Abridger interface {
	call.Result
	// Abridge cuts each list with [FirstEntries], and adds totals and the path of the whole result.
	Abridge(manifestPath string)
}

// Manifest is the part of an abridged result that says what was left out.
type Manifest struct {
	SavedCount  int   `json:"saved_count"`
	FailedCount int   `json:"failed_count"`
	TotalBytes  int64 `json:"total_bytes"`
	// Path is a JSON file that holds the whole result.
	Path string `json:"manifest_path"`
}

// FirstEntries returns as much of a list as an abridged result has room for, and at least one entry.
func FirstEntries[T any](list []T) []T {
	room := listBytes
	for i, entry := range list {
		encoded, _ := json.Marshal(entry) // results hold only what JSON can express
		if room -= len(encoded); room < 0 && i > 0 {
			return list[:i]
		}
	}
	return list
}

// Abridge shortens a finished result that would flood an agent, once all of it is saved in the outputs folder.
func (w Writer) Abridge(result call.Result) {
	long, ok := result.(Abridger)
	if !ok || !w.call.Caller.IsAgent {
		return
	}
	whole := call.OutcomeOf(result, nil).JSON
	if len(whole) <= maxResultBytes {
		return
	}
	content := w.NewSpool()
	defer content.Discard()
	_, _ = io.WriteString(content, string(whole)+"\n") // a spool takes everything
	path := filepath.Join(w.call.Settings.OutputDir, files.UniqueName()+"-manifest.json")
	if _, err := w.store.files.Save(content, path, files.Overwrite{}); err != nil {
		return // a long result is better than a part of one
	}
	long.Abridge(path)
	report := result.ReportPart()
	if first := FirstEntries(report.Warnings); len(first) < len(report.Warnings) {
		more := fmt.Sprintf("%d more warnings are in the manifest", len(report.Warnings)-len(first))
		report.Warnings = append(report.Warnings[:len(first)], more)
	}
}

// Abridge implements [Abridger].
func (r *ImageResult) Abridge(manifestPath string) {
	r.Manifest = &Manifest{SavedCount: len(r.Images), FailedCount: len(r.Failed), Path: manifestPath}
	for _, file := range r.Images {
		r.TotalBytes += file.Bytes
	}
	r.Images, r.Failed = FirstEntries(r.Images), FirstEntries(r.Failed)
}

// Package batch keeps on disk what to make of each picture in an economy batch,
// and what has been made, so that any process can finish it. It keeps no prompt.
package batch

import (
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gemdeck/gemdeck/imaging"
	"github.com/gemdeck/gemdeck/server/files"
	"github.com/gemdeck/gemdeck/server/imagegen"
	"github.com/gemdeck/gemdeck/server/input"
	"github.com/gemdeck/gemdeck/server/lists"
)

const (
	folder   = "batches"
	planFile = "plan.json"
)

// A Plan is the rows of one batch, in the order of its requests.
type Plan struct {
	Rows []Row

	dir string
	mu  sync.Mutex // guards the outcomes, and their file
	// outcomes has an entry for each row that is finished.
	outcomes map[int]outcome
}

// A Row is what to make of the reply to one request.
type Row struct {
	Finish imagegen.Finish
	// Variation is the row's place among those of its destination.
	Variation int
	// Base, Marks and AlphaFrom name the copies that stand for the open files of Finish.
	Base, Marks, AlphaFrom string `json:",omitempty"`
	// Original is the digest of the file that is edited in place, if one is.
	Original string `json:",omitempty"`
	// Receipt is set for the row of a list.
	Receipt *lists.Receipt `json:",omitempty"`
}

// Create begins the plan of a job, in gemdeck's home.
func Create(home, jobID string) (*Plan, error) {
	p := &Plan{dir: filepath.Join(home, folder, jobID), outcomes: map[int]outcome{}}
	return p, os.MkdirAll(p.dir, 0o700)
}

// Open reads the plan that a job committed, and how far it has got.
func Open(home, jobID string) (*Plan, error) {
	p := &Plan{dir: filepath.Join(home, folder, jobID), outcomes: map[int]outcome{}}
	content, err := os.ReadFile(filepath.Join(p.dir, planFile))
	if err != nil {
		return nil, err
	}
	return p, errors.Join(json.Unmarshal(content, &p.Rows), p.readOutcomes())
}

// Add appends a row for each of the order's variations.
func (p *Plan) Add(order *imagegen.Order, receipt *lists.Receipt) (err error) {
	row := Row{Finish: order.Finish, Receipt: receipt}
	row.Finish.Mask, row.Finish.AlphaFrom = nil, nil
	if mask := order.Finish.Mask; mask != nil {
		if row.Base, err = p.keep(mask.Base.Data); err == nil {
			row.Marks, err = p.keep(mask.Marks.Data)
		}
	}
	if from := order.Finish.AlphaFrom; from != nil && err == nil {
		row.AlphaFrom, err = p.keep(from)
	}
	if order.Out.InPlace() && err == nil {
		row.Original, err = digestOf(row.Destination())
	}
	for row.Variation = range row.Finish.To.Count {
		p.Rows = append(p.Rows, row)
	}
	return err
}

// keep copies a picture into the plan, since its file may be gone when the reply comes.
func (p *Plan) keep(data *io.SectionReader) (name string, err error) {
	if name, err = files.Digest(data); err != nil {
		return "", err
	}
	path := filepath.Join(p.dir, name)
	if _, err := os.Stat(path); err == nil {
		return name, nil
	}
	return name, files.WriteAtomic(path, 0o600, func(w io.Writer) error {
		_, err := io.Copy(w, io.NewSectionReader(data, 0, data.Size()))
		return err
	})
}

// Commit makes the rows durable.
func (p *Plan) Commit() error {
	return files.WriteAtomic(filepath.Join(p.dir, planFile), 0o600, func(w io.Writer) error { return json.NewEncoder(w).Encode(p.Rows) })
}

// Remove deletes the plan, and the pictures that it kept.
func (p *Plan) Remove() { _ = os.RemoveAll(p.dir) } // Sweep gets what is left

// Sweep removes the plans that killed processes left before their batch was sent.
func Sweep(home string, isRunning func(jobID string) bool) {
	const longestUpload = 24 * time.Hour
	entries, _ := os.ReadDir(filepath.Join(home, folder))
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > longestUpload && !isRunning(entry.Name()) {
			_ = os.RemoveAll(filepath.Join(home, folder, entry.Name())) // the next sweep tries again
		}
	}
}

// Finish returns a row's Finish with its files open. The caller calls done when it has used them.
func (p *Plan) Finish(row Row) (finish imagegen.Finish, done func(), err error) {
	var opened input.Pictures
	open := func(name string) (picture input.Picture) {
		if err != nil {
			return picture
		}
		if picture.Source, err = files.OpenFile(filepath.Join(p.dir, name)); err == nil {
			picture.Info, err = imaging.Probe(picture.Data)
			opened = append(opened, picture)
		}
		return picture
	}
	finish = row.Finish
	if row.Base != "" {
		finish.Mask = &imagegen.Mask{Base: open(row.Base), Marks: open(row.Marks)}
	}
	if row.AlphaFrom != "" {
		if from := open(row.AlphaFrom); err == nil {
			finish.AlphaFrom = from.Data
		}
	}
	return finish, opened.Close, err
}

// Destination is the path of the row's picture. One whose format is left to the model has no extension.
func (r Row) Destination() string { return r.Finish.To.Path(r.Variation, "") }

// OriginalChanged reports whether the file that the row edits in place is no longer what the model was sent.
func (r Row) OriginalChanged() bool {
	now, err := digestOf(r.Destination())
	return err != nil || now != r.Original
}

func digestOf(path string) (string, error) {
	file, err := files.OpenFile(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	return files.Digest(file.Data)
}

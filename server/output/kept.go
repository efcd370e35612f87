package output

import (
	"context"
	"io"
	"slices"
	"time"

	"github.com/gemdeck/gemdeck/imaging"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/files"
	"github.com/gemdeck/gemdeck/usage"
)

// keepReplacedFor is how long a replaced file is safe from pruning.
const keepReplacedFor = 30 * 24 * time.Hour

// Prunable lists the replaced files that are over 30 days old, and the rescued ones if asked.
func (s *Store) Prunable(now time.Time, withRescued bool) ([]files.Kept, error) {
	kept, err := s.files.Replaced()
	kept = slices.DeleteFunc(kept, func(file files.Kept) bool { return now.Sub(file.At) < keepReplacedFor })
	if err == nil && withRescued {
		var rescued []files.Kept
		rescued, err = s.files.Rescued()
		kept = append(kept, rescued...)
	}
	if err != nil {
		return nil, call.Errorf(call.FileWriteError, "%v", err)
	}
	return kept, nil
}

// Prune deletes files that Prunable listed, except those kept again since, and
// returns what it deleted. Nothing else deletes a kept file.
func (s *Store) Prune(kept []files.Kept) (deleted []files.Kept, err error) {
	for _, file := range kept {
		removed, err := s.files.Remove(file)
		if err != nil {
			return deleted, call.Errorf(call.FileWriteError, "%v", err)
		}
		if removed {
			deleted = append(deleted, file)
		}
	}
	return deleted, nil
}

// Restore puts back the file that an output replaced. What is there now is kept in its turn.
func (w Writer) Restore(ctx context.Context, saved usage.Output) (*ImageResult, error) {
	if saved.Replaced == "" {
		return nil, call.Invalid("%s replaced no file", saved.Path)
	}
	old, err := files.OpenFile(saved.Replaced)
	if err != nil {
		return nil, call.Invalid("the replaced file is no longer kept: %v", err)
	}
	defer old.Close()
	file := File{Path: saved.Path, Format: saved.Format}
	if info, err := imaging.Probe(old.Data); err == nil {
		file.Width, file.Height, file.Format = info.Width, info.Height, string(info.Format)
	}
	content := w.NewSpool()
	defer content.Discard()
	if _, err := io.Copy(content, io.NewSectionReader(old.Data, 0, old.Data.Size())); err != nil {
		return nil, call.Invalid("%v", files.Describe(err))
	}
	file, err = w.Save(ctx, content, file, true, nil)
	return &ImageResult{Images: []File{file}}, err
}

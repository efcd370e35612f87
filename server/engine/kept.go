package engine

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"time"

	"github.com/gemdeck/gemdeck/imaging"
	"github.com/gemdeck/gemdeck/server/files"
	"github.com/gemdeck/gemdeck/usage"
)

// keepReplacedFor is how long a replaced file is safe from pruning.
const keepReplacedFor = 30 * 24 * time.Hour

// Prunable lists the replaced files that are over 30 days old, and the rescued ones if asked.
func (e *Engine) Prunable(withRescued bool) ([]files.Kept, error) {
	kept, err := e.store.Replaced()
	kept = slices.DeleteFunc(kept, func(file files.Kept) bool { return time.Since(file.At) < keepReplacedFor })
	if err == nil && withRescued {
		var rescued []files.Kept
		rescued, err = e.store.Rescued()
		kept = append(kept, rescued...)
	}
	if err != nil {
		return nil, errorf(FileWriteError, "%v", err)
	}
	return kept, nil
}

// Prune deletes files that Prunable listed. Nothing else deletes a kept file.
func (e *Engine) Prune(kept []files.Kept) error {
	for _, file := range kept {
		if err := os.Remove(file.Path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return errorf(FileWriteError, "%v", files.Describe(err))
		}
	}
	return nil
}

// Restore puts back the file that an output replaced. What is there now is kept in its turn.
func (e *Engine) Restore(ctx context.Context, output usage.Output) (*ImageResult, error) {
	return perform(ctx, e, Caller{}, "restore", func(ctx context.Context, c *call) (*ImageResult, error) {
		if output.Replaced == "" {
			return nil, invalid("%s replaced no file", output.Path)
		}
		old, err := files.OpenFile(output.Replaced)
		if err != nil {
			return nil, invalid("the replaced file is no longer kept: %v", err)
		}
		defer old.Close()
		file := File{Path: output.Path, Format: output.Format}
		if info, err := imaging.Probe(old.Data); err == nil {
			file.Width, file.Height, file.Format = info.Width, info.Height, string(info.Format)
		}
		content := e.store.NewSpool()
		defer content.Discard()
		if _, err := io.Copy(content, io.NewSectionReader(old.Data, 0, old.Data.Size())); err != nil {
			return nil, invalid("%v", files.Describe(err))
		}
		file, err = c.save(ctx, content, file, true, nil)
		return &ImageResult{Images: []File{file}}, err
	})
}

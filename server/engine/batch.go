package engine

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/gemdeck/gemdeck/imaging"
	"github.com/gemdeck/gemdeck/server/files"
)

const maxBatch = 10_000

// BatchProcessRequest resizes or converts many pictures.
type BatchProcessRequest struct {
	// InputPath and each of InputPaths is a folder, a glob or one source.
	InputPath  string          `json:"input_path"`
	InputPaths []string        `json:"input_paths"`
	OutputDir  string          `json:"output_dir"`
	Operations BatchOperations `json:"operations"`
	// Quality may be given here, as for other operations, or in Operations.
	Quality   int   `json:"quality"`
	Overwrite *bool `json:"overwrite"`
	Preview   bool  `json:"preview"`
}

// BatchOperations is what happens to each picture and to its name.
type BatchOperations struct {
	Resize  *Resize `json:"resize"`
	Format  string  `json:"format"`
	Quality int     `json:"quality"`
	Prefix  string  `json:"prefix"`
	Suffix  string  `json:"suffix"`
}

// BatchProcess works on every core. One picture's failure does not stop the others.
func (e *Engine) BatchProcess(ctx context.Context, by Caller, req BatchProcessRequest) (*ImageResult, error) {
	return perform(ctx, e, by, "batch_process", func(ctx context.Context, c *call) (*ImageResult, error) {
		ops := req.Operations
		format, err := formatOf(ops.Format)
		if err == nil && ops.Resize != nil {
			_, err = ops.Resize.scaling(imaging.FitCover)
		}
		switch {
		case err != nil:
			return nil, err
		case req.OutputDir == "":
			return nil, invalid("output_dir is required")
		case strings.ContainsAny(ops.Prefix+ops.Suffix, `/\`):
			return nil, invalid("prefix and suffix cannot hold a slash; name the folder in output_dir")
		}
		if req.InputPath != "" {
			req.InputPaths = append([]string{req.InputPath}, req.InputPaths...)
		}
		sources, err := c.expand(req.InputPaths...)
		if err != nil {
			return nil, err
		}
		opts := OutputOptions{Quality: cmp.Or(ops.Quality, req.Quality), Overwrite: req.Overwrite, Preview: req.Preview}
		names := naming{dir: req.OutputDir, prefix: ops.Prefix, suffix: ops.Suffix, format: format}
		return c.runBatch(ctx, sources, names, opts, func(in picture, to pictureDestination) (File, error) {
			change, err := Transform{Resize: ops.Resize}.editOf(in, imaging.FitCover)
			if err != nil {
				return File{}, err
			}
			return c.saveEdited(ctx, in, to, change)
		})
	})
}

// expand lists the pictures that folders, globs and single sources stand for, each once.
func (c *call) expand(patterns ...string) ([]string, error) {
	var sources []string
	seen := map[string]bool{}
	for _, pattern := range patterns {
		found, err := c.scope.Expand(pattern, func(name string) bool {
			format, known := imaging.FormatOf(filepath.Ext(name))
			return known && format != imaging.SVG && format != imaging.ICO
		})
		if err != nil {
			return nil, invalid("%v", err)
		}
		if len(found) == 0 {
			return nil, invalid("no pictures found in %s; a folder's subfolders are searched only by a glob such as photos/**/*.jpg", pattern)
		}
		for _, source := range found {
			if !seen[source] {
				seen[source], sources = true, append(sources, source)
			}
		}
	}
	if len(sources) == 0 || len(sources) > maxBatch {
		return nil, invalid("a batch takes from 1 to %d pictures, not %d; give input_path a folder or a glob", maxBatch, len(sources))
	}
	return sources, nil
}

// naming says where a batch's results go. An empty dir is each
// input's own, and an empty format keeps its extension.
type naming struct {
	dir, prefix, suffix string
	format              imaging.Format
}

// paths gives each source a result of its own, which is no other source. Names
// that differ only in letter case count as one, as they do on macOS and Windows.
func (n naming) paths(sources []string) []string {
	owners := map[string]int{}
	for i, source := range sources {
		name := files.Identity(source)
		if _, shared := owners[name]; shared {
			i = -1 // neither may replace it
		}
		owners[name] = i
	}
	paths := make([]string, len(sources))
	numbered := map[string]int{}
	for i, source := range sources {
		name := fmt.Sprintf("image-%d", i+1)
		if filepath.IsAbs(source) {
			name = filepath.Base(source)
		}
		ext := filepath.Ext(name)
		stem := filepath.Join(cmp.Or(n.dir, filepath.Dir(source)), n.prefix+strings.TrimSuffix(name, ext)+n.suffix)
		if _, known := imaging.FormatOf(ext); n.format != "" || !known {
			ext = cmp.Or(n.format, imaging.PNG).Ext()
		}
		paths[i] = stem + ext
		for plain := files.Identity(paths[i]); ; {
			if owner, taken := owners[files.Identity(paths[i])]; !taken || owner == i {
				break
			}
			numbered[plain]++
			paths[i] = fmt.Sprintf("%s-%d%s", stem, numbered[plain]+1, ext)
		}
		owners[files.Identity(paths[i])] = i
	}
	return paths
}

// runBatch has work make one file of each source.
func (c *call) runBatch(ctx context.Context, sources []string, names naming, opts OutputOptions, work func(picture, pictureDestination) (File, error)) (*ImageResult, error) {
	if names.dir != "" {
		anyFile, err := c.planPictures(opts, names.dir, imaging.PNG, 1) // so that an unusable folder is one error
		if err != nil {
			return nil, err
		}
		names.dir = filepath.Dir(anyFile.stem)
	}
	one := func(source, path string) (file File, err error) {
		defer survive(&err)
		if err := ctx.Err(); err != nil {
			return file, err
		}
		in, err := c.openImage(ctx, source)
		if err != nil {
			return file, err
		}
		defer in.Close()
		to, err := c.planPictures(OutputOptions{OutputPath: path, Quality: opts.Quality, Overwrite: opts.Overwrite}, "", imaging.PNG, 1)
		if err != nil {
			return file, err
		}
		file, err = work(in, to)
		file.Source = in.Name
		return file, err
	}

	outcomes := make([]variation, len(sources))
	var finished atomic.Int32
	var workers errgroup.Group
	workers.SetLimit(runtime.GOMAXPROCS(0) + 1) // one more, to work while a file syncs
	for i, path := range names.paths(sources) {
		workers.Go(func() error {
			if file, err := one(sources[i], path); err != nil {
				outcomes[i].err = err
			} else {
				outcomes[i].files = []File{file}
			}
			c.progress("%d of %d finished", finished.Add(1), len(sources))
			return nil
		})
	}
	_ = workers.Wait() // each failure is in its outcome
	result, err := gather(outcomes)
	if err != nil {
		return nil, err
	}
	for i, failure := range result.Failed {
		if source := sources[failure.Index-1]; filepath.IsAbs(source) {
			result.Failed[i].Source = source
		}
	}
	c.attach(ctx, result, opts)
	return result, nil
}

package edit

import (
	"cmp"
	"context"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/gemdeck/gemdeck/imaging"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/input"
	"github.com/gemdeck/gemdeck/server/output"
)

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
	Trim    bool    `json:"trim"`
	Resize  *Resize `json:"resize"`
	Format  string  `json:"format"`
	Quality int     `json:"quality"`
	Prefix  string  `json:"prefix"`
	Suffix  string  `json:"suffix"`
}

// BatchProcess works on every core. One picture's failure does not stop the others.
func (e Editor) BatchProcess(ctx context.Context, req BatchProcessRequest) (*output.ImageResult, error) {
	ops := req.Operations
	format, err := formatOf(ops.Format)
	if err == nil && ops.Resize != nil {
		_, err = ops.Resize.scaling(imaging.FitCover)
	}
	switch {
	case err != nil:
		return nil, err
	case req.OutputDir == "":
		return nil, call.Invalid("output_dir is required")
	case strings.ContainsAny(ops.Prefix+ops.Suffix, `/\`):
		return nil, call.Invalid("prefix and suffix cannot hold a slash; name the folder in output_dir")
	}
	if req.InputPath != "" {
		req.InputPaths = append([]string{req.InputPath}, req.InputPaths...)
	}
	sources, err := e.in.Expand(req.InputPaths...)
	if err != nil {
		return nil, err
	}
	opts := output.Options{Quality: cmp.Or(ops.Quality, req.Quality), Overwrite: req.Overwrite, Preview: req.Preview}
	names := naming{dir: req.OutputDir, roots: e.globRoots(req.InputPaths...), prefix: ops.Prefix, suffix: ops.Suffix, format: format}
	return e.runBatch(ctx, sources, names, opts, func(e Editor, in input.Picture, to output.PictureDestination) (output.File, error) {
		in, edits, err := e.planTransform(ctx, in, Transform{Trim: ops.Trim, Resize: ops.Resize}, imaging.FitCover)
		if err != nil {
			return output.File{}, err
		}
		return e.saveEdited(ctx, in, to, edits[0])
	})
}

// globRoots returns the folder that each of the patterns that is a glob starts from.
func (e Editor) globRoots(patterns ...string) (roots []string) {
	for _, pattern := range patterns {
		if root := e.in.Scope.GlobRoot(pattern); root != "" {
			roots = append(roots, root)
		}
	}
	return roots
}

// runBatch has work make one file of each source.
func (e Editor) runBatch(ctx context.Context, sources []string, names naming, opts output.Options, work func(Editor, input.Picture, output.PictureDestination) (output.File, error)) (*output.ImageResult, error) {
	if names.dir != "" {
		anyFile, err := e.out.PlanPictures(opts, names.dir, imaging.PNG, 1) // so that an unusable folder is one error
		if err != nil {
			return nil, err
		}
		names.dir = filepath.Dir(anyFile.Stem)
		if sources = names.withoutResults(sources); len(sources) == 0 {
			return nil, call.Invalid("the only pictures found are in %s, where the results go", names.dir)
		}
	}
	one := func(source, path string) (file output.File, err error) {
		defer call.RecoverToError(&err)
		if err := ctx.Err(); err != nil {
			return file, err
		}
		return withInput(ctx, e, path, source, func(e Editor, in input.Picture) (output.File, error) {
			to, err := e.out.PlanPictures(output.Options{OutputPath: path, Quality: opts.Quality, Overwrite: opts.Overwrite}, "", imaging.PNG, 1)
			if err != nil {
				return output.File{}, err
			}
			file, err := work(e, in, to)
			file.Source = in.Name
			return file, err
		})
	}

	outcomes := make([]output.Item, len(sources))
	var finished atomic.Int32
	var workers errgroup.Group
	workers.SetLimit(runtime.GOMAXPROCS(0) + 1) // one more, to work while a file syncs
	for i, path := range names.paths(sources) {
		workers.Go(func() error {
			if file, err := one(sources[i], path); err != nil {
				outcomes[i].Err = err
			} else {
				outcomes[i].Files = []output.File{file}
			}
			e.call.Progress("%d of %d finished", finished.Add(1), len(sources))
			return nil
		})
	}
	_ = workers.Wait() // each failure is in its outcome
	result, err := output.Gather(outcomes)
	if err != nil {
		return nil, err
	}
	for i, failure := range result.Failed {
		if source := sources[failure.Index-1]; filepath.IsAbs(source) {
			result.Failed[i].Source = source
		}
	}
	e.out.Attach(ctx, result, opts)
	return result, nil
}

package output

import (
	"cmp"
	"errors"
	"fmt"
	"image"
	"os"
	"path/filepath"
	"strings"

	"github.com/gemdeck/gemdeck/imaging"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/files"
)

// MaxSide is the largest width or height that can be asked for.
const MaxSide = 16384

// Options are the arguments of every operation that writes pictures.
type Options struct {
	// OutputPath's extension decides the format. Without it the file gets a new name.
	OutputPath string `json:"output_path"`
	// Quality is 1 to 100, for lossy formats.
	Quality int `json:"quality"`
	// Overwrite defaults to true; the replaced file is kept.
	Overwrite *bool `json:"overwrite"`
	Preview   bool  `json:"preview"`
	Inline    bool  `json:"inline"`
}

// Destination names the files of one call.
type Destination struct {
	// Stem is the path without extension. ext is empty when the content decides it.
	Stem, Ext string
	Count     int
	Overwrite bool
}

// Path returns the name of file i, counted from 0, for content whose own extension is ext.
func (d Destination) Path(i int, ext string) string {
	ext = cmp.Or(d.Ext, ext)
	if d.Count > 1 {
		return fmt.Sprintf("%s-%d%s", d.Stem, i+1, ext)
	}
	return d.Stem + ext
}

// plan names count files and checks that they can be written, before anything is
// paid for. A path that names a folder, or none, gets a new name there, in dir,
// or in the outputs folder. A path without an extension gets usualExt.
func (w Writer) plan(path, dir, usualExt string, count int, overwrite *bool) (Destination, error) {
	d := Destination{Count: count, Overwrite: overwrite == nil || *overwrite}
	scope := w.scope
	var err error
	if dir == "" {
		dir = w.call.Settings.OutputDir
	} else if dir, err = scope.Resolve(dir); err == nil {
		scope.Base = dir
	}
	namesFolder := path != "" && os.IsPathSeparator(path[len(path)-1])
	namesStdout := path == "-"
	if path != "" && err == nil {
		path, err = scope.Resolve(path)
	}
	if err != nil {
		return d, unwritable(err)
	}
	switch info, err := os.Stat(path); {
	case namesFolder, err == nil && info.IsDir() && filepath.Ext(path) != usualExt:
		dir, path = path, ""
	case namesStdout, err == nil && !info.IsDir() && !info.Mode().IsRegular(), filepath.Dir(path) == "/dev":
		return d, unwritable(errors.New("results are written to files, not to a pipe or a device"))
	}
	if path == "" {
		d.Stem = filepath.Join(dir, files.UniqueName())
	} else {
		d.Stem, d.Ext = strings.TrimSuffix(path, filepath.Ext(path)), cmp.Or(filepath.Ext(path), usualExt)
	}
	for i := range count {
		if err := w.CheckWritable(d.Path(i, usualExt), d.Overwrite); err != nil {
			return d, err
		}
	}
	return d, nil
}

// CheckWritable refuses a path that the call could not save at.
func (w Writer) CheckWritable(path string, overwrite bool) error {
	err := w.checkReach(path) // each name on its own: name-2.png may be a link that name.png is not
	if err == nil {
		err = w.store.files.Check(path, files.Overwrite{Allowed: overwrite, Own: w.own})
	}
	if err != nil {
		return unwritable(err)
	}
	return nil
}

// checkReach refuses a path outside the allowed roots, or among gemdeck's own files.
func (w Writer) checkReach(path string) error {
	if _, err := w.scope.Resolve(path); err != nil {
		return err
	}
	return w.store.files.CheckOutsideHome(path, w.call.Settings.OutputDir)
}

// PlanFile names and checks one file. A path without an extension gets usualExt.
func (w Writer) PlanFile(path, usualExt string, overwrite *bool) (Destination, error) {
	return w.plan(path, "", usualExt, 1, overwrite)
}

// PictureDestination is a destination with the format that its extension asks for.
type PictureDestination struct {
	Destination
	// Format is empty when the picture keeps its own.
	Format  imaging.Format
	Quality int
}

// Nth returns the destination of file i alone.
func (d PictureDestination) Nth(i int) PictureDestination {
	if d.Count > 1 {
		d.Stem, d.Count = fmt.Sprintf("%s-%d", d.Stem, i+1), 1
	}
	return d
}

// Keeps reports whether a file in this format can be saved as it is.
func (d PictureDestination) Keeps(own imaging.Format) bool {
	return (d.Format == "" || d.Format == own) && (d.Quality == 0 || own.Lossless())
}

// KeepAlpha makes an unnamed picture a PNG, and refuses a format without transparency.
func (d *PictureDestination) KeepAlpha() error {
	if d.Format = cmp.Or(d.Format, imaging.PNG); !d.Format.KeepsAlpha() {
		return call.Invalid("%s files cannot be transparent; end output_path in .png or .webp", d.Ext)
	}
	return nil
}

// PlanPictures is plan for pictures. A path without an extension gets that of usual.
func (w Writer) PlanPictures(opts Options, dir string, usual imaging.Format, count int) (PictureDestination, error) {
	if opts.Quality < 0 || opts.Quality > 100 {
		return PictureDestination{}, call.Invalid("quality must be from 1 to 100, not %d", opts.Quality)
	}
	d, err := w.plan(opts.OutputPath, dir, usual.Ext(), count, opts.Overwrite)
	to := PictureDestination{Destination: d, Quality: opts.Quality}
	if err != nil || d.Ext == "" {
		return to, err
	}
	var known bool
	if to.Format, known = imaging.FormatOf(d.Ext); !known {
		return to, call.Invalid("output_path ends in %s, which is not an image format; use an extension such as .png, .jpg or .webp", d.Ext)
	}
	if err := to.Format.Writable(); err != nil {
		return to, call.Invalid("%v", err)
	}
	return to, nil
}

func unwritable(err error) error {
	return call.Errorf(call.FileWriteError, "%v; choose another output_path", err)
}

// CheckSize refuses a size that is too large for the destination's format.
func (d PictureDestination) CheckSize(size image.Point) error {
	if err := d.Format.CheckSize(size.X, size.Y); err != nil {
		return call.Invalid("%v", err)
	}
	return nil
}

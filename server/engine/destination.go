package engine

import (
	"cmp"
	"errors"
	"fmt"
	"image"
	"os"
	"path/filepath"
	"strings"

	"github.com/gemdeck/gemdeck/imaging"
	"github.com/gemdeck/gemdeck/server/files"
)

// OutputOptions are the arguments of every operation that writes pictures.
type OutputOptions struct {
	// OutputPath's extension decides the format. Without it the file gets a new name.
	OutputPath string `json:"output_path"`
	// Quality is 1 to 100, for lossy formats.
	Quality int `json:"quality"`
	// Overwrite defaults to true; the replaced file is kept.
	Overwrite *bool `json:"overwrite"`
	Preview   bool  `json:"preview"`
	Inline    bool  `json:"inline"`
}

// destination names the files of one call.
type destination struct {
	// stem is the path without extension. ext is empty when the content decides it.
	stem, ext string
	count     int
	overwrite bool
}

// path returns the name of file i, counted from 0, for content whose own extension is ext.
func (d destination) path(i int, ext string) string {
	ext = cmp.Or(d.ext, ext)
	if d.count > 1 {
		return fmt.Sprintf("%s-%d%s", d.stem, i+1, ext)
	}
	return d.stem + ext
}

// plan names count files and checks that they can be written, before anything is
// paid for. A path that names a folder, or none, gets a new name there, in dir,
// or in the outputs folder. A path without an extension gets usualExt.
func (c *call) plan(path, dir, usualExt string, count int, overwrite *bool) (destination, error) {
	d := destination{count: count, overwrite: overwrite == nil || *overwrite}
	scope := c.scope
	var err error
	if dir == "" {
		dir = c.settings.OutputDir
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
		d.stem = filepath.Join(dir, files.UniqueName())
	} else {
		d.stem, d.ext = strings.TrimSuffix(path, filepath.Ext(path)), cmp.Or(filepath.Ext(path), usualExt)
	}
	for i := range count {
		if err := c.checkWritable(d.path(i, usualExt), d.overwrite); err != nil {
			return d, err
		}
	}
	return d, nil
}

func (c *call) checkWritable(path string, overwrite bool) error {
	// Each name is confined on its own: name-2.png may be a link that name.png is not.
	_, err := c.scope.Resolve(path)
	if err == nil {
		err = c.engine.store.Check(path, overwrite)
	}
	if err != nil {
		return unwritable(err)
	}
	return nil
}

// pictureDestination is a destination with the format that its extension asks for.
type pictureDestination struct {
	destination
	// format is empty when the picture keeps its own.
	format  imaging.Format
	quality int
}

// keeps reports whether a file in this format can be saved as it is.
func (d pictureDestination) keeps(own imaging.Format) bool {
	return (d.format == "" || d.format == own) && (d.quality == 0 || own.Lossless())
}

// keepAlpha makes an unnamed picture a PNG, and refuses a format without transparency.
func (d *pictureDestination) keepAlpha() error {
	if d.format = cmp.Or(d.format, imaging.PNG); !d.format.KeepsAlpha() {
		return invalid("%s files cannot be transparent; end output_path in .png or .webp", d.ext)
	}
	return nil
}

// planPictures is plan for pictures. A path without an extension gets that of usual.
func (c *call) planPictures(opts OutputOptions, dir string, usual imaging.Format, count int) (pictureDestination, error) {
	if opts.Quality < 0 || opts.Quality > 100 {
		return pictureDestination{}, invalid("quality must be from 1 to 100, not %d", opts.Quality)
	}
	d, err := c.plan(opts.OutputPath, dir, usual.Ext(), count, opts.Overwrite)
	to := pictureDestination{destination: d, quality: opts.Quality}
	if err != nil || d.ext == "" {
		return to, err
	}
	var known bool
	if to.format, known = imaging.FormatOf(d.ext); !known {
		return to, invalid("output_path ends in %s, which is not an image format; use an extension such as .png, .jpg or .webp", d.ext)
	}
	if err := to.format.Writable(); err != nil {
		return to, invalid("%v", err)
	}
	return to, nil
}

func unwritable(err error) error {
	return errorf(FileWriteError, "%v; choose another output_path", err)
}

// holds refuses a size that is too large for the destination's format.
func (d pictureDestination) holds(size image.Point) error {
	if err := d.format.CheckSize(size.X, size.Y); err != nil {
		return invalid("%v", err)
	}
	return nil
}

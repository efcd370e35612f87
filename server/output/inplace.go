package output

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/gemdeck/gemdeck/imaging"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/files"
)

// ErrChanged is the error for a free edit in place of a file that something else wrote meanwhile. It can be done again.
var ErrChanged = files.ErrChanged

// Editing returns the writer for a result at destination that is made from sources. If one of
// them is the file there, this is an edit in place: it waits for its turn, and
// saving keeps the file's metadata. Call it before opening the sources, and done after saving.
func (w Writer) Editing(ctx context.Context, destination string, sources ...string) (_ Writer, done func(), err error) {
	i := slices.IndexFunc(sources, func(source string) bool { return w.Names(destination, source) })
	if i < 0 {
		return w, func() {}, nil
	}
	path, _ := w.scope.Find(sources[i])
	endTurn, err := w.store.files.TakeTurn(ctx, path)
	if err == nil {
		w.original, err = files.OpenFile(path)
	}
	if err != nil {
		endTurn()
		return w, nil, cmp.Or(ctx.Err(), call.Invalid("%v", err))
	}
	endTurn = sync.OnceFunc(endTurn)
	w.call.HoldsTurn(endTurn)
	done = func() {
		w.original.Close()
		endTurn()
	}
	// A destination without an extension may yet turn out to be another file, so saving checks too.
	if err := w.checkSingle(); err != nil && filepath.Ext(destination) != "" {
		done()
		return w, nil, err
	}
	return w, done, nil
}

// Names reports whether a destination, as it was typed, is the file that a source names.
func (w Writer) Names(destination, source string) bool {
	from, err := w.scope.Find(source)
	to, badDestination := w.scope.Resolve(destination)
	if err != nil || badDestination != nil {
		return false
	}
	if filepath.Ext(to) == "" { // it may get the source's
		to += filepath.Ext(from)
	}
	return sameFile(from, to)
}

// sameFile is false for hard links, since replacing one leaves the other.
func sameFile(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return errors.Join(errA, errB) == nil && os.SameFile(first, second) && files.Identity(a) == files.Identity(b)
}

// checkSingle refuses to replace a file with one of its pages or frames, or with a drawing of it.
func (w Writer) checkSingle() error {
	switch info, _ := imaging.Probe(w.original.Data); { // what is no picture is refused as an input
	case info.Animated:
		return call.Invalid("%s is animated, and only its first frame would be left; choose another output_path", w.original.Name)
	case info.Pages > 1:
		return call.Invalid("%s has %d pages, and only the first would be left; choose another output_path", w.original.Name, info.Pages)
	case info.IsVector():
		return call.Invalid("%s is vector art, and only pixels would be left; choose another output_path, such as a .png", w.original.Name)
	}
	return nil
}

// InPlace reports whether [Writer.Editing] found that the result replaces one of its inputs.
func (w Writer) InPlace() bool { return w.original != nil }

// replacesOriginal is false for the other files that an edit in place may write.
func (w Writer) replacesOriginal(path string) bool {
	return w.InPlace() && sameFile(w.original.Path, path)
}

// withMetadata returns an edit's content with the original's metadata, and names what it cannot have.
func (w Writer) withMetadata(edited *io.SectionReader) (merged *io.SectionReader, lost []string) {
	if sameContent(edited, w.original.Data) {
		return edited, nil
	}
	merged, lost, err := imaging.KeepMetadata(edited, w.original.Data)
	if err != nil {
		return edited, []string{"metadata"}
	}
	return merged, lost
}

func sameContent(a, b *io.SectionReader) bool {
	if a.Size() != b.Size() {
		return false
	}
	first, errA := files.Digest(a)
	second, errB := files.Digest(b)
	return errors.Join(errA, errB) == nil && first == second
}

// SavedSize returns how large content will be at path, which in place is with the metadata.
func (w Writer) SavedSize(content *files.Spool, path string) int64 {
	if !w.replacesOriginal(path) {
		return content.Data().Size()
	}
	merged, _ := w.withMetadata(content.Data())
	return merged.Size()
}

// saveInPlace saves over the file that was edited.
func (w Writer) saveInPlace(edited *files.Spool, file File, overwrite files.Overwrite, paid bool) (File, error) {
	merged, lost := w.withMetadata(edited.Data())
	content := w.NewSpool()
	defer content.Discard()
	var err error
	if file.Bytes, err = io.Copy(content, merged); err != nil {
		return file, files.Describe(err)
	}
	overwrite.Original = w.original
	file.Replaced, err = w.store.files.Save(content, file.Path, overwrite)
	if errors.Is(err, ErrChanged) && paid {
		overwrite.Original = nil
		if file.Replaced, err = w.store.files.Save(content, file.Path, overwrite); err == nil {
			w.call.Warn("%s changed while it was being edited, and the result lacks that change, which is kept at %s", file.Path, file.Replaced)
		}
	}
	if err == nil && len(lost) > 0 {
		w.call.Warn("%s lost its %s; the original is kept at %s", file.Path, strings.Join(lost, ", "), file.Replaced)
	}
	return file, err
}

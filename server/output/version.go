package output

import (
	"context"
	"io"
	"path/filepath"
	"strings"
	"time"

	"github.com/gemdeck/gemdeck/imaging"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/files"
	"github.com/gemdeck/gemdeck/usage"
)

// PutBack returns files to what a call saved in them, if gemdeck has replaced every one of them since and kept it.
func (w Writer) PutBack(ctx context.Context, saved files.Outputs, since time.Time) bool {
	replaced, _ := w.store.files.Replaced() // what cannot be listed is not found
	copies := map[string]string{}           // by digest
	for _, kept := range replaced {
		if !kept.At.Before(since.Add(-time.Second)) { // a file system's clock is coarse
			copies[files.DigestAt(kept.Path)] = kept.Path
		}
	}
	for _, digest := range saved {
		if digest == "" || copies[digest] == "" {
			return false
		}
	}
	for path, digest := range saved {
		file, err := w.putBack(ctx, copies[digest], path)
		if err != nil {
			return false
		}
		if file.Replaced != "" {
			w.call.Warn("%s had been replaced since, and has the result again; what was there is kept at %s", path, file.Replaced)
		}
	}
	return true
}

func (w Writer) putBack(ctx context.Context, from, path string) (File, error) {
	kept, err := files.OpenFile(from)
	if err != nil {
		return File{}, err
	}
	defer kept.Close()
	file := File{Path: path, Format: strings.ToLower(strings.TrimPrefix(filepath.Ext(path), "."))}
	if info, err := imaging.Probe(kept.Data); err == nil {
		file.Format, file.Width, file.Height = string(info.Format), info.Width, info.Height
	}
	if w.store.files.Wrote(kept) { // a text, which replaces only another of gemdeck's
		w = w.Owning(w.store.files.Wrote)
	}
	return w.saveCopy(ctx, kept, file)
}

// SaveVersion copies an earlier output, which is now at from, to path. What is there is kept in its turn.
func (w Writer) SaveVersion(ctx context.Context, from string, version usage.Output, path string) (File, error) {
	ext := filepath.Ext(version.Path)
	if version.Width == 0 { // it may be text, which then takes the place of its own later version
		w = w.Owning(func(old *files.Source) bool { return old.Path == version.Path })
	}
	to, err := w.PlanFile(path, ext, nil)
	if err != nil {
		return File{}, err
	}
	file := File{Path: to.Path(0, ext), Format: version.Format, Width: version.Width, Height: version.Height, Bytes: version.Bytes}
	if !strings.EqualFold(filepath.Ext(file.Path), ext) {
		return file, call.Invalid("%s must end in %s, as this version does", file.Path, ext)
	}
	if there := files.DigestAt(file.Path); there != "" && there == version.Digest {
		return file, nil
	}
	old, err := files.OpenFile(from)
	if err != nil {
		return file, call.Invalid("%v", err)
	}
	defer old.Close()
	return w.saveCopy(ctx, old, file)
}

func (w Writer) saveCopy(ctx context.Context, old *files.Source, file File) (File, error) {
	content := w.NewSpool()
	defer content.Discard()
	if _, err := io.Copy(content, old.Data); err != nil {
		return file, call.Invalid("%v", files.Describe(err))
	}
	return w.Save(ctx, content, file, true, nil)
}

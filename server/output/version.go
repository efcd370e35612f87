package output

import (
	"context"
	"io"
	"path/filepath"
	"strings"

	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/files"
	"github.com/gemdeck/gemdeck/usage"
)

// savedDigest reads the spool, since another call may have replaced the file already.
// An edit in place has its turn, and has gained metadata.
func (w Writer) savedDigest(content *files.Spool, file File) string {
	if w.replacesOriginal(file.Path) {
		return files.DigestAt(file.Path)
	}
	digest, err := files.Digest(content.Data())
	if err != nil {
		return ""
	}
	return digest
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
	content := w.NewSpool()
	defer content.Discard()
	if _, err := io.Copy(content, old.Data); err != nil {
		return file, call.Invalid("%v", files.Describe(err))
	}
	return w.Save(ctx, content, file, true, nil)
}

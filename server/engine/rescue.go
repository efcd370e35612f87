package engine

import (
	"context"
	"io"
	"path/filepath"

	"github.com/gemdeck/gemdeck/imaging"
	"github.com/gemdeck/gemdeck/server/files"
)

// rescue keeps a paid result that cannot be put at file.Path, and returns the error that says where it is.
func (c *call) rescue(ctx context.Context, content *files.Spool, file File, paidBy *hold, cause error) error {
	kept, err := c.keepRescued(ctx, content, file, paidBy)
	if err != nil {
		return errorf(FileWriteError, "cannot write %s (%v), nor a rescue copy (%v); free some disk space", file.Path, cause, err)
	}
	return errorf(FileWriteError, "cannot write %s (%v). The paid result is saved at %s; use that instead of repeating the call", file.Path, cause, kept)
}

// salvage keeps the media that arrived whole before a reply broke, and adds their places to its failure.
// They do not get the name asked for, since only the rest of the reply could tell a draft from a final.
func (c *call) salvage(ctx context.Context, broken *answer, paidBy *hold, failure error) error {
	for _, spool := range broken.spools {
		file, whole := wholeResult(spool.Data())
		if !whole {
			continue
		}
		if kept, err := c.keepRescued(ctx, spool, file, paidBy); err == nil {
			failure = errorf(AsError(failure).Code, "%v. A result had arrived whole, and is saved at %s; look at it before repeating the call", failure, kept)
		}
	}
	return failure
}

func (c *call) keepRescued(ctx context.Context, content *files.Spool, file File, paidBy *hold) (path string, err error) {
	if file.Path, err = c.engine.store.Rescue(content.Data(), filepath.Base(file.Path)); err == nil {
		file.Bytes = content.Data().Size()
		c.recordOutput(ctx, file, paidBy)
	}
	return file.Path, err
}

// wholeResult describes a picture or a speech, and reports whether all of it is there.
func wholeResult(data *io.SectionReader) (File, bool) {
	if wav, _ := files.ParseWAV(data); wav.Whole {
		return File{Path: "speech.wav", Format: "wav"}, true
	}
	_, info, err := imaging.Decode(data)
	return File{Path: "picture" + info.Format.Ext(), Width: info.Width, Height: info.Height, Format: string(info.Format)}, err == nil
}

// tidy clears up after killed processes, in the home and in dir, once each.
func (e *Engine) tidy(dir string) {
	if _, done := e.tidied.LoadOrStore(e.opts.Home, nil); !done {
		e.background(e.sweep)
	}
	if _, done := e.tidied.LoadOrStore(dir, nil); !done {
		e.background(func(context.Context) { files.Tidy(dir) })
	}
}

// sweep rescues the pictures and speech that a killed process had received and not yet saved.
func (e *Engine) sweep(context.Context) {
	e.store.Sweep(func(data *io.SectionReader) bool {
		_, whole := wholeResult(data)
		return whole
	})
}

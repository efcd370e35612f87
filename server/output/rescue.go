package output

import (
	"context"
	"io"
	"path/filepath"
	"strings"

	"github.com/gemdeck/gemdeck/imaging"
	"github.com/gemdeck/gemdeck/imaging/program"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/files"
	"github.com/gemdeck/gemdeck/server/media"
)

// Rescue keeps a paid result that cannot be put at file.Path, and returns the error that says where it is.
func (w Writer) Rescue(ctx context.Context, content *files.Spool, file File, paidBy *Payer, cause error) error {
	kept, err := w.keepRescued(ctx, content, file, paidBy)
	if err != nil {
		return call.Errorf(call.FileWriteError, "cannot write %s (%v), nor a rescue copy (%v); free some disk space", file.Path, cause, err)
	}
	return call.Errorf(call.FileWriteError, "cannot write %s (%v). The paid result is saved at %s; use that instead of repeating the call", file.Path, cause, kept)
}

// RescueParts keeps every part of a paid reply that cannot be made into its result, and adds their places to the failure.
func (w Writer) RescueParts(ctx context.Context, parts []*files.Spool, paidBy *Payer, failure error) error {
	var places []string
	for _, part := range parts {
		file, whole := wholeResult(part.Data())
		if !whole {
			file = File{Path: "reply.bin", Format: "bin"}
		}
		if kept, err := w.keepRescued(ctx, part, file, paidBy); err == nil {
			places = append(places, kept)
		}
	}
	if len(places) == 0 {
		return failure
	}
	return call.Errorf(call.AsError(failure).Code, "%v. What came is saved at %s; look at it before repeating the call", failure, strings.Join(places, ", "))
}

// Salvage keeps the media that arrived whole before a reply broke, and adds their places to its failure.
// They do not get the name asked for, since only the rest of the reply could tell a draft from a final.
func (w Writer) Salvage(ctx context.Context, spools []*files.Spool, paidBy *Payer, failure error) error {
	for _, spool := range spools {
		file, whole := wholeResult(spool.Data())
		if !whole {
			continue
		}
		if kept, err := w.keepRescued(ctx, spool, file, paidBy); err == nil {
			failure = call.Errorf(call.AsError(failure).Code, "%v. A result had arrived whole, and is saved at %s; look at it before repeating the call", failure, kept)
		}
	}
	return failure
}

func (w Writer) keepRescued(ctx context.Context, content *files.Spool, file File, paidBy *Payer) (path string, err error) {
	if file.Path, err = w.store.files.Rescue(content.Data(), filepath.Base(file.Path)); err == nil {
		file.Bytes = content.Data().Size()
		w.record(ctx, content.Digest(), file, paidBy)
	}
	return file.Path, err
}

// wholeResult describes a picture, a speech or a video, and reports whether all of it is there.
func wholeResult(data *io.SectionReader) (File, bool) {
	if wav, _ := media.ParseWAV(data); wav.Whole {
		return File{Path: "speech.wav", Format: "wav"}, true
	}
	if media.Examine(data).IsVideo() && media.CheckWhole(data) == nil {
		return File{Path: "video.mp4", Format: "mp4"}, true
	}
	info, err := imaging.CheckWhole(data)
	return File{Path: "picture" + info.Format.Ext(), Width: info.Width, Height: info.Height, Format: string(info.Format)}, err == nil
}

// Tidy clears up after killed processes, in the home and in dir, once each.
func (s *Store) Tidy(dir string) {
	if _, done := s.tidied.LoadOrStore(s.home, nil); !done {
		s.background(func(context.Context) {
			s.files.TidyHome()
			program.Sweep()
			s.Sweep()
		})
	}
	if _, done := s.tidied.LoadOrStore(dir, nil); !done {
		s.background(func(context.Context) { files.Tidy(dir) })
	}
}

// Sweep rescues the whole results that killed processes had received and not yet saved.
func (s *Store) Sweep() {
	s.files.Sweep(func(data *io.SectionReader) bool {
		_, whole := wholeResult(data)
		return whole
	})
}

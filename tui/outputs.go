package tui

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/gemdeck/gemdeck/server/history"
	"github.com/gemdeck/gemdeck/tui/preview"
	"github.com/gemdeck/gemdeck/usage"
)

// outputRow is a saved file, and what has become of it.
type outputRow struct {
	usage.Output
	// file is what shows it: the output itself wherever that is now, or else, if changed is set, what took its place.
	file     string
	modified time.Time
	// kept is set if file is gemdeck's own copy.
	kept, changed bool
}

// statOutputs looks for each output where it was saved.
func statOutputs(saved []usage.Output) []outputRow {
	list := make([]outputRow, len(saved))
	for i, o := range saved {
		list[i] = outputRow{Output: o}
		if info, err := os.Stat(o.Path); err == nil && info.Mode().IsRegular() {
			list[i].file, list[i].modified = o.Path, info.ModTime()
		}
	}
	return list
}

// locateOutputs follows each output through a rename or a replacement.
func locateOutputs(ctx context.Context, finder *history.Finder, saved []usage.Output) []outputRow {
	list := make([]outputRow, len(saved))
	for i, o := range saved {
		now := finder.Output(ctx, o)
		if list[i] = (outputRow{Output: o, file: now.Path, modified: now.Modified, kept: now.Kept}); now.Path == "" {
			list[i] = statOutputs(saved[i : i+1])[0]
			list[i].changed = list[i].file != ""
		}
	}
	return list
}

// place is where its owner knows the output to be.
func (o outputRow) place() string {
	if o.kept {
		return o.Path
	}
	return cmp.Or(o.file, o.Path)
}

// openable is the path to open or copy.
func (o outputRow) openable() string { return cmp.Or(o.file, o.Path) }

func (o outputRow) name() string { return sanitize(filepath.Base(o.place())) }

func (o outputRow) dimensions() string {
	if o.Width == 0 {
		return ""
	}
	return fmt.Sprintf("%d×%d", o.Width, o.Height)
}

func (o outputRow) isPicture() bool { return o.Width > 0 && o.Format != "mp4" }

func (o outputRow) isText() bool { return !o.isPicture() && strings.HasPrefix(o.kind(), "¶") }

// kind says what an output is that is no picture.
func (o outputRow) kind() string {
	format := strings.ToUpper(sanitize(o.Format))
	switch format {
	case "MP4", "WEBM", "MOV":
		return "► " + format + " video"
	case "WAV", "MP3", "M4A", "AAC", "OGG", "OPUS", "FLAC":
		return "♪ " + format + " sound"
	case "TXT", "MD", "JSON", "JSONL", "CSV", "SRT", "VTT", "HTML":
		return "¶ " + format + " text"
	}
	return format + " file"
}

// picture fills the room with an output, or with why it cannot be seen.
func (f *frame) picture(o outputRow, room size) []string { return f.drawOutput(o, room, false) }

func (f *frame) drawOutput(o outputRow, room size, sharp bool) []string {
	explain := func(headline, advice string) []string {
		if room.w <= maxTileWidth {
			advice = ""
		}
		return f.empty(room, headline, advice)
	}
	switch {
	case o.file == "":
		return explain(f.warn.paint("Moved or deleted"), "The file is no longer where gemdeck saved it.")
	case !o.isPicture():
		return explain(o.kind(), "Press o to open it.")
	}
	picture, err := f.gallery.Get(preview.Request{Path: o.file, Modified: o.modified, Cols: room.w, Rows: room.h, Sharp: sharp})
	switch {
	case errors.Is(err, preview.ErrTooLarge):
		return explain("Too large to preview", "Press o to open it.")
	case err != nil:
		return explain(f.warn.paint("No preview"), sanitize(err.Error()))
	}
	lines := make([]string, max(0, room.h-len(picture.Lines))/2, max(0, room.h))
	for _, line := range picture.Lines {
		lines = append(lines, spaces((room.w-picture.Width)/2)+line)
	}
	return lines
}

func (s *services) fileActions(path string) []action {
	return []action{
		on("o", "open", func() effect { return s.openFile(path) }),
		on("y", "copy path", func() effect { return copyText(path, path) }),
	}
}

func (s *services) openFile(path string) effect {
	return s.do(func(context.Context) (string, error) {
		if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
			return "", fmt.Errorf("%s has been moved or deleted", path)
		}
		return "Opened " + path, s.Open(path)
	})
}

// copyText asks the terminal to copy, which also works over SSH.
func copyText(text, what string) effect {
	return effect{cmd: tea.Batch(tea.SetClipboard(text), func() tea.Msg { return outcome{message: "Copied " + what} })}
}

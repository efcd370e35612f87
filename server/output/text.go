package output

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gemdeck/gemdeck/imaging"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/files"
)

const (
	// runnableExts are those of files that some system runs when they are opened.
	runnableExts = ".app .bash .bat .cmd .com .command .desktop .exe .fish .hta .jse .lnk .msi .ps1 .psm1 .reg .scr .sh .url .vbe .vbs .wsf .zsh"
	// recordingExts would mislead whatever opens the file.
	recordingExts = ".m4a .mov .mp3 .mp4 .ogg .pdf .wav .webm"
)

// PlanText names and checks a file for a model's words. They may have been steered by what the
// model read, so they never go where a program would obey them, nor over what a person wrote.
func (w Writer) PlanText(path, usualExt string, overwrite *bool) (Destination, error) {
	to, err := w.Owning(w.store.files.Wrote).PlanFile(path, usualExt, overwrite)
	if err != nil {
		return to, err
	}
	for _, name := range files.BothNames(to.Path(0, usualExt)) {
		ext := strings.ToLower(filepath.Ext(strings.TrimRight(name, ". "))) // as Windows reads it
		format, isPicture := imaging.FormatOf(ext)
		info, err := os.Stat(name)
		switch {
		case files.IsHidden(name, w.scope.Base, w.call.Settings.OutputDir):
			return to, unwritable(fmt.Errorf("%s is hidden or in a hidden folder, where an answer is never written", name))
		case slices.Contains(strings.Fields(runnableExts), ext), err == nil && info.Mode().Perm()&0o111 != 0:
			return to, unwritable(fmt.Errorf("%s is executable, which an answer never is", name))
		case isPicture && format != imaging.SVG, slices.Contains(strings.Fields(recordingExts), ext):
			return to, call.Invalid("output_path ends in %s, but the answer is text; end it in .txt, .md or .json", ext)
		}
	}
	return to, nil
}

// SaveText is [Writer.Save] for a path from [Writer.PlanText].
func (w Writer) SaveText(ctx context.Context, text, path string, overwrite bool, paidBy *Payer) (File, error) {
	content := w.NewSpool()
	defer content.Discard()
	_, _ = io.WriteString(content, text)
	return w.SaveTextSpool(ctx, content, path, overwrite, paidBy)
}

// SaveTextSpool is [Writer.SaveText] for text that was written to a spool.
func (w Writer) SaveTextSpool(ctx context.Context, content *files.Spool, path string, overwrite bool, paidBy *Payer) (File, error) {
	w.store.files.NoteWritten(content.Data())
	file := File{Path: path, Format: strings.ToLower(strings.TrimPrefix(filepath.Ext(path), "."))}
	return w.Owning(w.store.files.Wrote).Save(ctx, content, file, overwrite, paidBy)
}

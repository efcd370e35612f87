package enginetest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gemdeck/gemdeck/imaging/program"
	"github.com/gemdeck/gemdeck/server/files"
	"github.com/gemdeck/gemdeck/server/media"
)

// Path returns where a name that is relative to the project leads.
func (r *Rig) Path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(r.Project, name)
}

// Write creates a file and its folders.
func (r *Rig) Write(name string, content []byte) {
	r.T.Helper()
	r.Check(os.MkdirAll(filepath.Dir(r.Path(name)), 0o755))
	r.Check(os.WriteFile(r.Path(name), content, 0o644))
}

// Read returns the content of a file.
func (r *Rig) Read(name string) []byte {
	r.T.Helper()
	content, err := os.ReadFile(r.Path(name))
	r.Check(err)
	return content
}

// SampleMedium returns the path of a two-second recording made by media/testdata/make.sh.
// It serves the tests of the engine and of the packages beside it.
func (r *Rig) SampleMedium(name string) string {
	path, err := filepath.Abs(filepath.Join("..", "media", "testdata", name))
	r.Check(err)
	return path
}

// NeedFFmpeg skips a test on a computer without ffmpeg, except in CI.
func NeedFFmpeg(t testing.TB) {
	t.Helper()
	if !program.FFmpeg.Installed() && os.Getenv("CI") == "" {
		t.Skip("ffmpeg is not installed")
	}
}

// Silence is a WAV file of size bytes of samples, which last as long as asked.
func Silence(size int, length time.Duration) []byte {
	return append(media.WAVHeader(int64(size), uint32(float64(size)/2/length.Seconds())), make([]byte, size)...)
}

// BlankPDF is a PDF of so many pages.
func BlankPDF(pages int) []byte {
	return []byte("%PDF-1.4\n" + strings.Repeat("<< /Type /Page >>\n", pages) + "%%EOF\n")
}

// Rescued lists the rescued files.
func (r *Rig) Rescued() []files.Kept {
	r.T.Helper()
	kept, err := files.NewStore(r.Options.Home).Rescued()
	r.Check(err)
	return kept
}

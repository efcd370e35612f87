package e2e

import (
	"bytes"
	"encoding/binary"
	"errors"
	"image"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/gemdeck/gemdeck/imaging/imagingtest"
	"github.com/gemdeck/gemdeck/providers/simulator"
	"github.com/gemdeck/gemdeck/server/engine"
	"github.com/gemdeck/gemdeck/usage"
)

// files lists what the servers have written, apart from the ledger and the settings.
func (s *soak) files() (saved, temporary []string) {
	for _, dir := range []string{s.home(), s.project} {
		s.check(filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil || entry.IsDir():
			case strings.HasSuffix(path, ".tmp"):
				temporary = append(temporary, path)
			case filepath.Dir(path) != s.home() && !slices.Contains([]string{"last-settings", "locks"}, filepath.Base(filepath.Dir(path))):
				saved = append(saved, path)
			}
			return err
		}))
	}
	return saved, temporary
}

// watchWrites returns a check that no picture in the project was written under its own name, where
// it is partial for a moment too short for any reader or kill to hit.
func (s *soak) watchWrites() (audit func()) {
	watch, err := syscall.InotifyInit1(syscall.IN_NONBLOCK | syscall.IN_CLOEXEC)
	s.check(err)
	_, err = syscall.InotifyAddWatch(watch, s.project, syscall.IN_MODIFY)
	s.check(err)
	return func() {
		defer syscall.Close(watch)
		events := make([]byte, 1<<20)
		n, _ := syscall.Read(watch, events) // fails when there are none
		if name := regexp.MustCompile(`shared[\d-]+\.\w+`).Find(events[:max(n, 0)]); name != nil {
			s.fail("files", "%s was written in place", name)
		}
	}
}

func (s *soak) auditFiles(calls []usage.Call) {
	saved, _ := s.files()
	places := map[image.Point][]string{}
	for _, path := range saved {
		if ext := filepath.Ext(path); ext == ".wav" || ext == ".mp4" {
			continue
		}
		data, err := os.ReadFile(path)
		s.check(err)
		if picture, _, err := imagingtest.Decode(io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))); err != nil {
			s.fail("files", "%s is partial: %v", path, err)
		} else {
			places[picture.Bounds().Size()] = append(places[picture.Bounds().Size()], path)
		}
	}
	for _, file := range s.reported {
		kept := func(path string) bool {
			return path == file.Path || filepath.Dir(path) == filepath.Join(s.home(), "replaced")
		}
		if _, err := os.Stat(file.Path); err != nil || !slices.ContainsFunc(places[image.Pt(file.Width, file.Height)], kept) {
			s.fail("files", "the picture reported at %s is neither there nor among the replaced (%v)", file.Path, err)
		}
	}
	for _, c := range calls {
		if c.Tokens.OutputImage > 0 && !s.wasKilled(c.Client) && places[soakPictureSize(soakRequestOf(c.Tokens))] == nil {
			s.fail("files", "call %d of %s paid for a picture that is nowhere", c.ID, c.Client)
		}
	}
}

// auditRecordings counts whole files, since each recording has a new name.
func (s *soak) auditRecordings(calls []usage.Call) {
	var speeches, videos int
	saved, _ := s.files()
	for _, path := range saved {
		data, err := os.ReadFile(path)
		s.check(err)
		switch ext := filepath.Ext(path); {
		case ext == ".wav" && len(data) > 8 && int(binary.LittleEndian.Uint32(data[4:])) == len(data)-8:
			speeches++
		case ext == ".mp4" && slices.ContainsFunc(s.api.Videos(), func(v simulator.Video) bool { return bytes.Equal(v.Content, data) }):
			// A server that is killed with a whole download leaves a spare copy, and another still saves the video in its place.
			if folder := filepath.Base(filepath.Dir(path)); folder == "rescued" || folder == "replaced" {
				s.t.Logf("a spare copy of a video is in %s", folder)
			} else {
				videos++
			}
		case ext == ".wav", ext == ".mp4":
			s.fail("files", "%s is partial", path)
		}
	}
	for _, c := range calls {
		if c.Tokens.OutputAudio > 0 && c.ErrorCode == "" && !s.wasKilled(c.Client) {
			speeches--
		} else if c.Tokens.OutputVideo > 0 { // another server collects a killed one's
			videos--
		}
	}
	if speeches < 0 || videos != 0 {
		s.fail("files", "against what was paid for, there are %+d speeches and %+d videos", speeches, videos)
	}
}

func (s *soak) auditRestoring(e *engine.Engine, ledger *usage.Ledger) {
	outputs, err := ledger.Outputs(s.t.Context(), 0, math.MaxInt32)
	s.check(err)
	restored := map[string]bool{}
	for _, output := range outputs {
		if output.Replaced == "" {
			continue
		}
		old, missing := os.ReadFile(output.Replaced)
		_, err := e.Restore(s.t.Context(), output)
		if now, _ := os.ReadFile(output.Path); err != nil || missing != nil || !bytes.Equal(now, old) {
			s.fail("restoring", "%s did not come back to %s: %v", output.Replaced, output.Path, errors.Join(missing, err))
		}
		restored[output.Replaced] = true
	}
	for _, file := range s.reported {
		if file.Replaced != "" && !restored[file.Replaced] {
			s.fail("restoring", "%s was reported, and the ledger does not list it", file.Replaced)
		}
	}
	if len(restored) == 0 {
		s.fail("restoring", "no file was ever replaced")
	}
}

// auditTidying expects what killed servers left to go, once it is old, at the next save in its folder.
func (s *soak) auditTidying() {
	_, temporary := s.files()
	yesterday := time.Now().Add(-24 * time.Hour)
	for _, path := range temporary {
		s.check(os.Chtimes(path, yesterday, yesterday))
	}
	e := s.newEngine()
	for _, dir := range []string{s.project, filepath.Join(s.home(), "outputs")} {
		_, err := e.Restore(s.t.Context(), usage.Output{Path: filepath.Join(dir, "later.png"), Replaced: filepath.Join(s.project, "overnight.png")})
		s.check(err)
	}
	s.check(e.Close())
	s.wantNoTemporaryFiles("a killed server")
	s.t.Logf("killed servers left %d temporary files", len(temporary))
}

func (s *soak) wantNoTemporaryFiles(leftBy string) {
	var temporary []string
	if !s.eventually(func() bool { _, temporary = s.files(); return len(temporary) == 0 }) {
		s.fail("temporary files", "%s left %d, such as %s", leftBy, len(temporary), temporary[0])
	}
}

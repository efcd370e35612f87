package files

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"
)

const sampleRecordings = "../engine/testdata/media"

func examineBytes(content []byte) Recording {
	return Examine(io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content))))
}

func TestALengthIsRightOrUnknown(t *testing.T) {
	stated := []string{"tone.wav", "tone.flac", "tone.m4a", "tone.mp4", "card.mp4", "card.mov", "card.3gp"}
	for _, name := range append(stated, "fragmented.mp4", "tone.mp3", "card.webm") {
		content, err := os.ReadFile(filepath.Join(sampleRecordings, name))
		if err != nil {
			t.Fatal(err)
		}
		var want time.Duration
		if slices.Contains(stated, name) {
			want = 2 * time.Second
		}
		if got := examineBytes(content).Length; got.Truncate(time.Second/4) != want {
			t.Errorf("%s lasts %v, want %v", name, got, want)
		}
	}
}

func TestAWAVIsAsLongAsItsSamplesWhenItsHeaderIsNotTrue(t *testing.T) {
	for _, claimed := range []int64{0, 48_000, 1<<32 - 1} {
		if got := examineBytes(append(WAVHeader(claimed, 8000), make([]byte, 16_000)...)).Length; got != time.Second {
			t.Errorf("claiming %d bytes, it lasts %v", claimed, got)
		}
	}
}

func FuzzExamine(f *testing.F) {
	for _, name := range []string{"tone.wav", "tone.flac", "tone.mp3", "tone.webm", "card.mp4", "fragmented.mp4"} {
		content, err := os.ReadFile(filepath.Join(sampleRecordings, name))
		if err != nil {
			f.Fatal(err)
		}
		f.Add(content[:min(len(content), 5100)])
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		if r := examineBytes(content); r.Length < 0 || r.MIME == "" {
			t.Errorf("%+v", r)
		}
	})
}

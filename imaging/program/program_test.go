package program

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

func job(content, demuxer string) Job {
	return Job{Input: io.NewSectionReader(strings.NewReader(content), 0, int64(len(content))), Demuxer: demuxer, Output: "out.wav"}
}

func TestAMissingProgramIsNamed(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	_, err := Transcode(t.Context(), job("x", "wav"))
	if missing, ok := errors.AsType[*MissingError](err); !ok || missing.Name != FFmpeg || !strings.Contains(err.Error(), "install") {
		t.Errorf("got %v", err)
	}
}

func TestFFmpegFollowsNoPlaylist(t *testing.T) {
	if !FFmpeg.Installed() && os.Getenv("CI") == "" {
		t.Skip("ffmpeg is not installed")
	}
	const sound = ".snd\x00\x00\x00\x18\x00\x00\x00\x04\x00\x00\x00\x01\x00\x00\x1f\x40\x00\x00\x00\x01abcd"
	dir, temp := t.TempDir(), t.TempDir()
	t.Setenv("TMPDIR", temp)
	playlist := job("ffconcat version 1.0\nfile other.au\n", "")
	playlist.Path = filepath.Join(dir, "memo.au")
	if err := errors.Join(os.WriteFile(filepath.Join(dir, "other.au"), []byte(sound), 0o600), writeFile(playlist.Path, playlist.Input)); err != nil {
		t.Fatal(err)
	}
	for _, playlist.Demuxer = range []string{"au", "concat", "hls", ""} {
		if _, err := Transcode(t.Context(), playlist); err == nil {
			t.Errorf("as %q, the playlist was followed", playlist.Demuxer)
		}
	}
	out, err := Transcode(t.Context(), job(sound, "au"))
	if err != nil {
		t.Fatal(err)
	}
	if wav, _ := io.ReadAll(out.Data); !strings.HasPrefix(string(wav), "RIFF") {
		t.Errorf("got %q", wav)
	}
	out.Close()
	if left, _ := os.ReadDir(temp); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestAProgramEndsWithItsCall(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the stand-in is a shell script")
	}
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, string(FFmpeg)), []byte("#!/bin/sh\necho started\nexec /bin/sleep 600\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", dir)
	ctx, cancel := context.WithCancel(t.Context())
	if err := FFmpeg.run(ctx, nil, onWrite(cancel)); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

type onWrite func()

func (f onWrite) Write(p []byte) (int, error) {
	f()
	return len(p), nil
}

func TestOnlyTheFolderOfAKilledProcessIsSwept(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	var folders [2]folder
	for i := range folders {
		var err error
		if folders[i], err = newFolder(); err != nil {
			t.Fatal(err)
		}
		defer folders[i].remove()
		if err := os.WriteFile(folders[i].file("input"), nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	_ = folders[1].lock.Close() // as a kill does
	Sweep()
	_, inUse := os.Stat(folders[0].file("input"))
	if _, left := os.Stat(folders[1].path); inUse != nil || left == nil {
		t.Errorf("the one in use: %v; the one left behind: %v", inUse, left)
	}
}

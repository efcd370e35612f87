package media

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/gemdeck/gemdeck/imaging/program"
)

func section(content []byte) *io.SectionReader {
	return io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content)))
}

func sample(t testing.TB, name string) []byte {
	t.Helper()
	content, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return content
}

func needFFmpeg(t *testing.T) {
	t.Helper()
	if !program.FFmpeg.Installed() && os.Getenv("CI") == "" {
		t.Skip("ffmpeg is not installed")
	}
}

func TestSoundIsToldFromVideo(t *testing.T) {
	for name, want := range map[string]string{
		"tone.mp4": "audio/mp4", "tone.webm": "audio/webm", "tone.mka": "audio/matroska", "tone.wma": "audio/x-ms-wma",
		"tone.aifc": "audio/x-aifc", "tone.caf": "audio/x-caf", "tagged.aac": "audio/aac", "card.wmv": "video/x-ms-asf",
		"card.webm": "video/webm", "card.mkv": "video/matroska", "card.ts": "video/mp2t", "card.mov": "video/quicktime",
	} {
		if got := Examine(section(sample(t, name))).MIME; got != want {
			t.Errorf("%s is %s, want %s", name, got, want)
		}
	}

	// A recorder may leave room before the tracks, and call H.264 WebM.
	tone := sample(t, "tone.webm")
	segment := bytes.Index(tone, []byte("\x18\x53\x80\x67")) + 4
	late := slices.Concat(tone[:segment], []byte("\x01\xff\xff\xff\xff\xff\xff\xff\xec\x60\x00"), make([]byte, 0x2000), tone[segment+8:])
	if got := Examine(section(late)).MIME; got != "audio/webm" {
		t.Errorf("with late tracks it is %s", got)
	}
	foreign := bytes.Replace(sample(t, "card.webm"), []byte("V_VP9"), []byte("V_AVC"), 1)
	if got := Examine(section(foreign)).MIME; got != "video/matroska" {
		t.Errorf("with another codec it is %s", got)
	}
}

func TestALengthIsRightOrUnknown(t *testing.T) {
	stated := []string{"tone.wav", "tone.flac", "tone.m4a", "tone.mp4", "card.mp4", "card.mov", "card.3gp"}
	for _, name := range append(stated, "fragmented.mp4", "tone.mp3", "card.webm") {
		var want time.Duration
		if slices.Contains(stated, name) {
			want = 2 * time.Second
		}
		got := Examine(section(sample(t, name)))
		if got.Length.Truncate(time.Second/4) != want || got.Measured != (want > 0 && name != "tone.flac") {
			t.Errorf("%s: %+v, want %v", name, got, want)
		}
	}
}

func TestAHeaderCannotShortenARecording(t *testing.T) {
	for _, claimed := range []int64{0, 2, 8000, 48_000, 1<<32 - 1} {
		wav := append(WAVHeader(claimed, 8000), make([]byte, 16_000)...)
		binary.LittleEndian.PutUint32(wav[28:], 1<<30) // the stated bytes a second
		if got := Examine(section(wav)).Length; got != time.Second {
			t.Errorf("claiming %d bytes, it lasts %v", claimed, got)
		}
	}
	tagged := slices.Concat(WAVHeader(16_000, 8000), make([]byte, 16_000), []byte("LIST\x04\x00\x00\x00INFO"))
	if wav, _ := ParseWAV(section(tagged)); !wav.Whole || wav.Length() != time.Second {
		t.Errorf("a tag after the samples gives %+v", wav)
	}

	movie := sample(t, "card.mp4")
	binary.BigEndian.PutUint32(movie[bytes.Index(movie, []byte("mvhd"))+20:], 1)
	if got := Examine(section(movie)).Length; got < 2*time.Second {
		t.Errorf("the MP4 lasts %v", got)
	}
}

func TestOnlyAWholeFileIsWhole(t *testing.T) {
	endless := sample(t, "located.mp4") // its last box can say that it runs to the end
	clear(endless[bytes.LastIndex(endless, []byte("mdat"))-4:][:4])
	for i, content := range [][]byte{sample(t, "card.mp4"), sample(t, "located.mp4"), endless, append(WAVHeader(800, 8000), make([]byte, 800)...)} {
		if err := CheckWhole(section(content)); err != nil {
			t.Errorf("file %d: %v", i, err)
		}
		for size := len(content) - 1; size >= 0; size -= 37 {
			if CheckWhole(section(content[:size])) == nil {
				t.Errorf("file %d is whole at %d of %d bytes", i, size, len(content))
			}
		}
	}
	if err := CheckWhole(section(sample(t, "fragmented.mp4"))); err != nil {
		t.Error(err)
	}
	if err := CheckWhole(section([]byte("<!doctype html><title>Sign in</title>"))); err == nil || !strings.Contains(err.Error(), "text/html") {
		t.Errorf("a page gives %v", err)
	}
}

// located reports whether the samples' location is there, as text or as 3GP's number.
func located(content []byte) bool {
	return bytes.Contains(content, []byte("12.3456")) || bytes.Contains(content, []byte("\x00\x0c\x58\x79"))
}

func TestALocationIsBlankedAndTheRecordingPlaysTheSame(t *testing.T) {
	needFFmpeg(t)
	played := func(t *testing.T, content []byte) string {
		path := filepath.Join(t.TempDir(), "in")
		if err := os.WriteFile(path, content, 0o600); err != nil {
			t.Fatal(err)
		}
		out, err := exec.Command("ffmpeg", "-v", "error", "-i", path, "-sn", "-f", "md5", "-").CombinedOutput()
		if err != nil {
			t.Fatalf("%v: %s", err, out)
		}
		return string(out)
	}
	cases := map[string][]byte{
		"xmp":     append(sample(t, "card.mp4"), "\x00\x00\x00\x1fuuid0123456789abcdef12.3456"...),
		"trailer": append(sample(t, "card.mp4"), "SEFH at 12.3456"...),
	}
	for _, name := range []string{"located.mp4", "located.mov", "located.3gp", "located.m4a", "route.mp4"} {
		cases[name] = sample(t, name)
	}
	for name, content := range cases {
		t.Run(name, func(t *testing.T) {
			view, err := WithoutLocation(section(content), Examine(section(content)))
			if err != nil {
				t.Fatal(err)
			}
			sent, _ := io.ReadAll(fromStart(view))
			if !located(content) || located(sent) {
				t.Errorf("located before: %v, after: %v", located(content), located(sent))
			}
			if err := iotest.TestReader(view, sent); err != nil { // in pieces of any size
				t.Error(err)
			}
			if before, after := played(t, content), played(t, sent); before != after {
				t.Errorf("it played as %s and now as %s", before, after)
			}
		})
	}
}

func TestALocationIsBlankedInEveryOtherContainer(t *testing.T) {
	needFFmpeg(t)
	ffmpeg := func(t *testing.T, args ...string) string {
		out, err := exec.Command("ffmpeg", append([]string{"-v", "error", "-y", "-i"}, args...)...).CombinedOutput()
		if err != nil {
			t.Fatalf("%v: %s", err, out)
		}
		return string(out)
	}
	hasLocation := func(content []byte) bool { return located(bytes.ReplaceAll(content, []byte{0}, nil)) }
	for _, name := range []string{"card.webm", "card.flv", "card.wmv", "tone.mp3", "tone.flac", "tone.opus"} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), name)
			ffmpeg(t, "testdata/"+name, "-c", "copy", "-metadata", "location=+12.3456-065.4321/", path)
			content, _ := os.ReadFile(path)
			view, err := WithoutLocation(section(content), Examine(section(content)))
			if wantsConverting := name == "tone.opus"; errors.Is(err, ErrNeedsConverting) != wantsConverting {
				t.Fatal(err)
			} else if wantsConverting {
				return
			}
			sent, _ := io.ReadAll(view)
			before := ffmpeg(t, path, "-f", "md5", "-")
			if err := os.WriteFile(path, sent, 0o600); err != nil || !hasLocation(content) || hasLocation(sent) || ffmpeg(t, path, "-f", "md5", "-") != before {
				t.Errorf("located before: %v, after: %v (%v), or it plays otherwise", hasLocation(content), hasLocation(sent), err)
			}
		})
	}
}

func TestAPhotoInAPDFLosesItsLocationAndTheTextStays(t *testing.T) {
	const text, photo = "(Meet at +48.8577+002.2950) Tj", "\xff\xd8\xff\xe0\x00\x04JF\xff\xe1\x00\x0fExif\x00\x0012.3456\xff\xdbpixels"
	pdf := []byte("%PDF-1.4\n" + text + "\n1 0 obj <</Filter /DCTDecode>> stream\r\n" + photo + "\nendstream\n%%EOF\n")
	view, err := WithoutLocation(section(pdf), Examine(section(pdf)))
	if err != nil {
		t.Fatal(err)
	}
	if sent, _ := io.ReadAll(view); !bytes.Equal(sent, bytes.Replace(pdf, []byte("Exif\x00\x0012.3456"), make([]byte, 13), 1)) {
		t.Errorf("sent %q", sent)
	}
}

func TestConvertingGivesAWholeMP4WithoutALocation(t *testing.T) {
	needFFmpeg(t)
	route := section(sample(t, "route-fragmented.mp4"))
	if _, err := WithoutLocation(route, Examine(route)); !errors.Is(err, ErrNeedsConverting) {
		t.Errorf("a route in fragments gives %v", err)
	}
	for _, name := range []string{"tone.aifc", "tone.rf64", "tone.caf", "tone.wma", "tone.mka", "card.mkv", "card.ts", "card.ogv", "route-fragmented.mp4"} {
		data := section(sample(t, name))
		before := Examine(data)
		out, err := Convert(t.Context(), Recording{Data: data, Info: before})
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		after := Examine(out.Data)
		content, _ := io.ReadAll(out.Data)
		if err := CheckWhole(out.Data); err != nil || after.IsSound() != before.IsSound() || after.Silent || after.Length < time.Second || located(content) {
			t.Errorf("%s became %+v: %v", name, after, err)
		}
		out.Close()
	}
}

func TestASoundtrackHasEveryTrack(t *testing.T) {
	needFFmpeg(t)
	path := filepath.Join(t.TempDir(), "call: -i.mkv")
	if out, err := exec.Command("ffmpeg", "-v", "error", "-i", "testdata/card.mp4", "-f", "lavfi", "-i", "sine=d=4:r=8000",
		"-map", "0", "-map", "1", "-c:v", "copy", "-c:a", "aac", path).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	content, _ := os.ReadFile(path)
	out, err := Soundtrack(t.Context(), Recording{Data: section(content), Path: path, Info: Examine(section(content))})
	if err != nil {
		t.Fatal(err)
	}
	defer out.Close()
	if got := Examine(out.Data); got.MIME != "audio/mp4" || got.Length < 4*time.Second {
		t.Errorf("%+v lacks the longer, second track", got)
	}
}

func TestWithoutFFmpegTheErrorGivesTheCommand(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	data := section(sample(t, "card.mkv"))
	if _, err := Convert(t.Context(), Recording{Data: data, Info: Examine(data)}); err == nil || !strings.Contains(err.Error(), "ffmpeg -i FILE out.mp4") {
		t.Errorf("got %v", err)
	}
}

func FuzzExamine(f *testing.F) {
	for _, name := range []string{"tone.wav", "tone.flac", "tone.mp3", "tone.webm", "card.mp4", "route.mp4", "fragmented.mp4", "locked-r4.pdf"} {
		content := sample(f, name)
		f.Add(content[:min(len(content), 6000)])
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		data := section(content)
		info := Examine(data)
		if info.Length < 0 || info.MIME == "" {
			t.Errorf("%+v", info)
		}
		_, _ = CheckWhole(data), NeedsPassword(data)
		if view, err := WithoutLocation(data, info); err == nil {
			if n, _ := io.Copy(io.Discard, fromStart(view)); n != data.Size() {
				t.Errorf("%d bytes became %d", data.Size(), n)
			}
		}
	})
}

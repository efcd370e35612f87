package media

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/gemdeck/gemdeck/imaging/program"
)

// Recording is a sound or a video to convert.
type Recording struct {
	Data *io.SectionReader
	// Path is the absolute path of the file behind Data, if there is one.
	Path string
	Info
}

// Convertible reports whether ffmpeg is given files of this kind.
func (i Info) Convertible() bool { return i.demuxer() != "" }

func (i Info) demuxer() string {
	if i.isMovie {
		return "mov"
	}
	_, container, _ := strings.Cut(i.MIME, "/")
	switch container {
	case "aac", "aiff", "amr", "ape", "flac", "matroska", "ogg", "wav":
		return container
	case "mpeg":
		if i.IsSound() {
			return "mp3"
		}
		return container
	}
	return map[string]string{
		"webm": "matroska", "x-aifc": "aiff", "x-rf64": "wav", "x-caf": "caf", "basic": "au", "mp2t": "mpegts",
		"x-ms-asf": "asf", "x-ms-wma": "asf", "x-msvideo": "avi", "x-flv": "flv",
	}[container]
}

// Convert returns a video as MP4, and a sound as M4A. The caller closes the
// result. Without ffmpeg, the error gives the command to run.
func Convert(ctx context.Context, r Recording) (*program.Output, error) {
	if r.IsSound() {
		return Soundtrack(ctx, r)
	}
	// The models read one frame a second, so what must be encoded again needs few.
	video := []string{"-vf", "fps=2,pad=ceil(iw/2)*2:ceil(ih/2)*2", "-c:v", "libx264", "-preset", "veryfast", "-pix_fmt", "yuv420p"}
	if r.isMovie || slices.Contains([]string{"V_MPEG4/ISO/AVC", "V_MPEGH/ISO/HEVC", "V_VP9", "V_AV1"}, r.videoCodec) {
		video = []string{"-c:v", "copy"}
	}
	return r.transcode(ctx, "out.mp4", "ffmpeg -i FILE out.mp4", slices.Concat([]string{"-map", "0:V:0"}, video, r.soundOptions()))
}

// Soundtrack returns a recording's sound as M4A. The caller closes the result.
func Soundtrack(ctx context.Context, r Recording) (*program.Output, error) {
	return r.transcode(ctx, "out.m4a", "ffmpeg -i FILE -vn out.m4a", r.soundOptions())
}

// soundOptions give one channel, which is all that the models hear, in step with the recording's own clock.
func (i Info) soundOptions() []string {
	const inStep = "aresample=async=1:first_pts=0"
	options := []string{"-map", "0:a:0?", "-af", inStep}
	if i.soundTracks > 1 { // a screen recorder keeps the microphone and the call apart
		var tracks, names strings.Builder
		for n := range i.soundTracks {
			fmt.Fprintf(&tracks, "[0:a:%[1]d]%[2]s[t%[1]d];", n, inStep)
			fmt.Fprintf(&names, "[t%d]", n)
		}
		options = []string{"-filter_complex", fmt.Sprintf("%s%samix=inputs=%d[mixed]", &tracks, &names, i.soundTracks), "-map", "[mixed]"}
	}
	return append(options, "-ac", "1", "-ar", "24000", "-c:a", "aac", "-b:a", "48k", "-movflags", "+faststart")
}

func (r Recording) transcode(ctx context.Context, output, byHand string, options []string) (*program.Output, error) {
	if _, err := program.FFmpeg.Find(); err != nil {
		return nil, fmt.Errorf("%w, or convert the file where it is installed: %s", err, byHand)
	}
	return program.Transcode(ctx, program.Job{Input: r.Data, Path: r.Path, Demuxer: r.demuxer(), Options: options, Output: output})
}

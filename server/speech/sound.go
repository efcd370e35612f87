package speech

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"mime"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/gemdeck/gemdeck/imaging/program"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/media"
)

const usualSampleRate = 24_000

// A Piece is speech as a model sends it: a WAV file, or bare samples whose rate is in their media type.
type Piece struct {
	MIME string
	Data *io.SectionReader
}

// Join writes the pieces as one WAV file. It fails if any is cut short or unlike the others.
func Join(w io.Writer, pieces []Piece) error {
	var all []io.Reader
	var size int64
	var rate uint32
	for _, piece := range pieces {
		samples, own, err := piece.samples()
		if rate = cmp.Or(rate, own); err == nil && own != rate {
			err = fmt.Errorf("the model's speech came at both %d and %d samples a second", rate, own)
		}
		if err != nil {
			return err
		}
		all, size = append(all, samples), size+samples.Size()
	}
	if size == 0 {
		return errors.New("the model's speech is empty")
	}
	_, err := io.Copy(w, io.MultiReader(bytes.NewReader(media.WAVHeader(size, rate)), io.MultiReader(all...)))
	return err
}

func (p Piece) samples() (_ *io.SectionReader, rate uint32, err error) {
	if wav, ok := media.ParseWAV(p.Data); ok && wav.Cut {
		return nil, 0, errors.New("the model's speech stops short of its end")
	} else if ok {
		return wav.Samples, wav.BytesPerSecond / 2, nil
	}
	kind, params, _ := mime.ParseMediaType(p.MIME)
	if kind != "audio/l16" && kind != "audio/pcm" {
		return nil, 0, fmt.Errorf("the model's speech came as %q, not as WAV", p.MIME)
	}
	stated, _ := strconv.ParseUint(params["rate"], 10, 32)
	return io.NewSectionReader(p.Data, 0, p.Data.Size()&^1), cmp.Or(uint32(stated), usualSampleRate), nil
}

// Format is a kind of sound file, named by its extension.
type Format string

// WAV is what models send. The other formats take ffmpeg.
const WAV Format = "wav"

// encoderOptions returns what ffmpeg needs to write the format, or nil.
func (f Format) encoderOptions() []string {
	switch f {
	case "mp3":
		return []string{"-c:a", "libmp3lame", "-b:a", "64k"}
	case "m4a":
		return []string{"-c:a", "aac", "-b:a", "64k", "-movflags", "+faststart"}
	case "ogg":
		return []string{"-c:a", "libopus", "-b:a", "48k"}
	}
	return nil
}

// FormatOf returns the format that a path asks for, once it has shown that it can be written.
func FormatOf(ctx context.Context, path string) (Format, error) {
	f := Format(strings.ToLower(strings.TrimPrefix(filepath.Ext(path), ".")))
	if f == WAV {
		return f, nil
	}
	if f.encoderOptions() == nil {
		return "", call.Invalid("output_path ends in .%s; end it in .wav, .mp3, .m4a or .ogg", f)
	}
	// An ffmpeg may be installed and lack the encoder.
	const moment = usualSampleRate / 5
	silence := append(media.WAVHeader(moment, usualSampleRate), make([]byte, moment)...)
	if err := f.Encode(ctx, io.Discard, io.NewSectionReader(bytes.NewReader(silence), 0, int64(len(silence)))); err != nil {
		return "", cmp.Or(ctx.Err(), call.Invalid("cannot write .%s: %v. Or save a .wav, and convert it later: ffmpeg -i speech.wav speech.%[1]s", f, err))
	}
	return f, nil
}

// Encode writes a WAV file in the format.
func (f Format) Encode(ctx context.Context, w io.Writer, wav *io.SectionReader) error {
	encoded, err := program.Transcode(ctx, program.Job{Input: wav, Demuxer: "wav", Options: f.encoderOptions(), Output: "out." + string(f)})
	if err != nil {
		return err
	}
	defer encoded.Close()
	_, err = io.Copy(w, encoded.Data)
	return err
}

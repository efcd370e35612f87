package program

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
)

// maxOutputBytes is past what any model takes, and keeps a small hostile file from filling the disk.
const maxOutputBytes = 2 << 30

// Job is one run of ffmpeg.
type Job struct {
	Input *io.SectionReader
	// Path is the absolute path of a file with Input's content, if there is one. It saves a copy.
	Path string
	// Demuxer is ffmpeg's name for the container that Input was recognised as, such as "wav".
	Demuxer string
	// Options choose the output's streams and codecs.
	Options []string
	// Output is a file name whose extension chooses the container, such as "out.mp3".
	Output string
}

// Output is a temporary file that ffmpeg wrote.
type Output struct {
	Data *io.SectionReader

	file *os.File
	dir  folder
}

// Close deletes the file.
func (o *Output) Close() {
	_ = o.file.Close()
	o.dir.remove()
}

// Transcode converts a recording, and drops its metadata. The same job gives
// the same bytes. The caller closes the result.
//
// ffmpeg is told the container and may open only local files, so content that
// poses as a playlist cannot make it read another file or an address.
func Transcode(ctx context.Context, job Job) (out *Output, err error) {
	if !slices.Contains(selfContained(), job.Demuxer) {
		return nil, fmt.Errorf("ffmpeg is not given files of kind %q", job.Demuxer)
	}
	if _, err := FFmpeg.Find(); err != nil {
		return nil, err
	}
	dir, err := newFolder()
	if err != nil {
		return nil, err
	}
	// The open result outlives its name, so a process that is killed later leaves
	// nothing behind. Windows refuses, and there Close deletes it.
	defer dir.remove()
	if job.Path == "" {
		job.Path = dir.file("input")
		if err := writeFile(job.Path, job.Input); err != nil {
			return nil, err
		}
	}
	target := dir.file(job.Output)
	err = FFmpeg.run(ctx, nil, nil, slices.Concat(
		[]string{"-nostdin", "-v", "error", "-protocol_whitelist", "file", "-f", job.Demuxer, "-i", "file:" + job.Path},
		job.Options,
		[]string{"-map_metadata", "-1", "-map_chapters", "-1", "-fflags", "+bitexact", "-fs", strconv.FormatInt(maxOutputBytes, 10), "file:" + target},
	)...)
	if err != nil {
		return nil, err
	}
	info, err := os.Stat(target)
	if err != nil {
		return nil, err
	}
	if info.Size() >= maxOutputBytes {
		return nil, errors.New("converted, it would be over 2 GB; split it")
	}
	file, err := os.Open(target)
	if err != nil {
		return nil, err
	}
	return &Output{Data: io.NewSectionReader(file, 0, info.Size()), file: file, dir: dir}, nil
}

// selfContained lists the containers that name no other file for ffmpeg to open.
func selfContained() []string {
	return []string{"aac", "aiff", "amr", "ape", "asf", "au", "avi", "caf", "flac", "flv", "matroska", "mov", "mp3", "mpeg", "mpegts", "ogg", "rm", "wav"}
}

func writeFile(path string, content *io.SectionReader) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, io.NewSectionReader(content, 0, content.Size()))
	return errors.Join(err, file.Close())
}

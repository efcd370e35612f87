package engine

import (
	"context"
	"strings"
	"time"

	"github.com/gemdeck/gemdeck/server/files"
)

// RecordingResult is the result of an operation that writes speech or video.
type RecordingResult struct {
	// File is nil on a dry run.
	File            *File   `json:"file,omitempty"`
	DurationSeconds float64 `json:"duration_seconds,omitempty"`
	// Truncated is set when the model was cut off.
	Truncated bool `json:"truncated,omitempty"`
	Report
}

// planRecording names and checks the one file, of the one format, that a call will write.
func (c *call) planRecording(path, format string, overwrite *bool) (file File, mayReplace bool, err error) {
	to, err := c.plan(path, "", "."+format, 1, overwrite)
	if err == nil && to.ext != "" && !strings.EqualFold(to.ext, "."+format) {
		err = invalid("output_path ends in %s, but the result is %s; end it in .%s", to.ext, strings.ToUpper(format), format)
	}
	return File{Path: to.path(0, "."+format), Format: format}, to.overwrite, err
}

func (c *call) saveRecording(ctx context.Context, content *files.Spool, file File, overwrite bool, paidBy *hold) (*RecordingResult, error) {
	file, err := c.save(ctx, content, file, overwrite, paidBy)
	return describeRecording(content, file), err
}

func describeRecording(content *files.Spool, file File) *RecordingResult {
	file.Bytes = content.Data().Size()
	return &RecordingResult{File: &file, DurationSeconds: files.Examine(content.Data()).Length.Round(10 * time.Millisecond).Seconds()}
}

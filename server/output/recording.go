package output

import (
	"context"
	"strings"
	"time"

	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/files"
	"github.com/gemdeck/gemdeck/server/media"
)

// RecordingResult is the result of an operation that writes speech or video.
type RecordingResult struct {
	// File is nil on a dry run.
	File            *File   `json:"file,omitempty"`
	DurationSeconds float64 `json:"duration_seconds,omitempty"`
	// Truncated is set when the model was cut off.
	Truncated bool `json:"truncated,omitempty"`
	call.Report
}

// PlanRecording names and checks the one file, of the one format, that a call will write.
func (w Writer) PlanRecording(path, format string, overwrite *bool) (file File, mayReplace bool, err error) {
	to, err := w.plan(path, "", "."+format, 1, overwrite)
	if err == nil && to.Ext != "" && !strings.EqualFold(to.Ext, "."+format) {
		err = call.Invalid("output_path ends in %s, but the result is %s; end it in .%s", to.Ext, strings.ToUpper(format), format)
	}
	return File{Path: to.Path(0, "."+format), Format: format}, to.Overwrite, err
}

// SaveRecording is [Writer.Save] for speech or video.
func (w Writer) SaveRecording(ctx context.Context, content *files.Spool, file File, overwrite bool, paidBy *Payer) (*RecordingResult, error) {
	file, err := w.Save(ctx, content, file, overwrite, paidBy)
	return DescribeRecording(content, file), err
}

// DescribeRecording returns the result for content that is saved as file.
func DescribeRecording(content *files.Spool, file File) *RecordingResult {
	file.Bytes = content.Data().Size()
	return &RecordingResult{File: &file, DurationSeconds: media.Examine(content.Data()).Length.Round(10 * time.Millisecond).Seconds()}
}

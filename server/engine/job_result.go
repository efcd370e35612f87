package engine

import (
	"encoding/json"
)

// JobResult has the fields of any tool's result that a person wants, for
// interfaces that show a job instead of passing its outcome on.
type JobResult struct {
	JobStatus
	Error *Error `json:"error"`
	ImageResult
	File     *File  `json:"file"`
	TextPath string `json:"text_path"`
}

// JobResult reads an outcome of [Engine.GetJob].
func (o Outcome) JobResult() (result JobResult, err error) {
	err = json.Unmarshal(o.JSON, &result)
	return result, err
}

// Files lists all that the job saved.
func (r JobResult) Files() []File {
	switch {
	case r.File != nil:
		return []File{*r.File}
	case r.TextPath != "":
		return []File{{Path: r.TextPath, Format: "txt"}}
	}
	return r.Images
}

package call

import (
	"github.com/gemdeck/gemdeck/providers"
)

// Task is a kind of work that has its own default model.
type Task string

// The tasks.
const (
	TaskText    Task = "text"
	TaskAnalyze Task = "analyze"
	TaskImage   Task = "image"
	TaskSpeech  Task = "speech"
	TaskVideo   Task = "video"
)

// Tasks lists the tasks.
func Tasks() []Task { return []Task{TaskText, TaskAnalyze, TaskImage, TaskSpeech, TaskVideo} }

// Needs returns what a model must be able to do to be the task's default.
func (t Task) Needs() providers.Capability {
	switch t {
	case TaskAnalyze:
		return providers.CanAnalyzeImage
	case TaskImage:
		return providers.CanGenerateImage
	case TaskSpeech:
		return providers.CanSpeak
	case TaskVideo:
		return providers.CanGenerateVideo
	}
	return providers.CanText
}

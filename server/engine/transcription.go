package engine

import (
	"cmp"
	"strings"
	"time"

	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/input"
	"github.com/gemdeck/gemdeck/server/models"
)

// checkTranscription refuses what a model that only transcribes cannot do.
func (c *paidCall) checkTranscription(req AnalyzeMediaRequest, transcribes bool) error {
	switch {
	case !transcribes:
	case len(req.JSONSchema) > 0:
		return call.Invalid("%s only transcribes, so it takes no json_schema; leave out one of them", c.model.ID)
	case strings.TrimSpace(req.Prompt) != "":
		c.Warn("%s only transcribes, so the prompt was not sent", c.model.ID)
	}
	return nil
}

// transcription asks for times, and for speakers where the model can tell them apart.
func (c *paidCall) transcription(m *input.Medium, tokens int64) *providers.Transcription {
	limit := time.Duration(c.model.Facts().MaxSpeakerSeconds) * time.Second
	speakers := limit == 0 || cmp.Or(m.Length, models.LongestSound(tokens)) <= limit
	if !speakers && (m.Length > 0 || !c.model.DryRun) {
		c.Warn("%s tells speakers apart only in %.0f minutes or less, so this transcript has times alone; the default model labels speakers at any length", c.model.ID, limit.Minutes())
	}
	return &providers.Transcription{Speakers: speakers, WordTimes: true}
}

func isTranscriptionModel(id string) bool {
	catalogue, err := providers.NewCatalogue(nil)
	if err != nil {
		return false
	}
	model, known := catalogue.Find(id)
	return known && model.Can(providers.CanTranscribe)
}

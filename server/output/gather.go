package output

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/server/call"
)

// maxCauses bounds the failures that one error tells of.
const maxCauses = 10

// Item is what one variation, or one input of a batch, gave. It can hold both files and an error.
type Item struct {
	Files []File
	// Text and Sources are what a model said beside its pictures.
	Text    string
	Sources []providers.Source
	Err     error
}

// Gather makes one result of the items. It fails only when none gave a file.
func Gather(items []Item) (*ImageResult, error) {
	result := &ImageResult{}
	for i, item := range items {
		result.Images = append(result.Images, item.Files...)
		if item.Err != nil {
			result.Failed = append(result.Failed, Failure{Index: i + 1, Error: call.AsError(item.Err)})
			continue
		}
		result.Text = cmp.Or(result.Text, item.Text)
		for _, source := range item.Sources {
			if !slices.Contains(result.Sources, source) {
				result.Sources = append(result.Sources, source)
			}
		}
	}
	if len(result.Images) > 0 {
		return result, nil
	}
	// Each distinct cause is told: one may say where a paid picture was rescued.
	var causes []string
	for _, failure := range result.Failed {
		if len(causes) < maxCauses && !slices.Contains(causes, failure.Error.Message) {
			causes = append(causes, failure.Error.Message)
		}
	}
	return nil, call.Errorf(result.Failed[0].Error.Code, "%s", strings.Join(causes, "\n"))
}

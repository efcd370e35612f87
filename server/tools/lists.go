package tools

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/engine"
	"github.com/gemdeck/gemdeck/server/imagegen"
	"github.com/gemdeck/gemdeck/server/lists"
)

type generateImageRequest struct {
	imagegen.Request
	PromptsFile string `json:"prompts_file"`
}

func runGenerateImage(e *engine.Engine, ctx context.Context, by call.Caller, req generateImageRequest) (any, error) { //nolint:revive // shaped like a method
	if req.PromptsFile == "" {
		return e.GenerateImage(ctx, by, req.Request)
	}
	return e.GenerateList(ctx, by, lists.Prompts{File: req.PromptsFile, Defaults: req.Request, Schema: newRowSchema()})
}

func each(about string) param {
	return boolean("each", about).or("per_file", "for_each").help("ask about each file of the folders or globs, and write the answers to --out, a .json or .csv").
		doc("Asks about [each file](lists.md#a-question-about-each-file) of a folder or glob, and writes the answers to `output_path`")
}

type analyzeImageRequest struct {
	engine.AnalyzeImageRequest
	Each bool `json:"each"`
}

func runAnalyzeImage(e *engine.Engine, ctx context.Context, by call.Caller, req analyzeImageRequest) (any, error) { //nolint:revive // shaped like a method
	if !req.Each {
		return e.AnalyzeImage(ctx, by, req.AnalyzeImageRequest)
	}
	all := engine.AnalyzeEachRequest{Sources: req.Images, Kind: providers.Image}
	all.Prompt, all.Locate, all.AnswerOptions, all.ModelOptions = req.Prompt, req.Locate, req.AnswerOptions, req.ModelOptions
	return e.AnalyzeEach(ctx, by, all)
}

type analyzeMediaRequest struct {
	engine.AnalyzeMediaRequest
	Each bool `json:"each"`
}

// mediaAction is the action of a tool that asks about one file of a kind, or about each of many.
func mediaAction(kind providers.Modality, one func(*engine.Engine, context.Context, call.Caller, engine.AnalyzeMediaRequest) (*engine.TextResult, error)) action {
	return jobAction(func(e *engine.Engine, ctx context.Context, by call.Caller, req analyzeMediaRequest) (any, error) {
		if !req.Each {
			return one(e, ctx, by, req.AnalyzeMediaRequest)
		}
		all := engine.AnalyzeEachRequest{Sources: []string{req.File}, Kind: kind}
		all.AnalyzeMediaRequest = req.AnalyzeMediaRequest
		return e.AnalyzeEach(ctx, by, all)
	})
}

// rowSchema is a [lists.Schema] made of generate_image's own arguments.
type rowSchema struct {
	columns, ofWholeCall []param
	// thousands and clockTime match what a spreadsheet makes of 1920 and of 16:9.
	thousands, clockTime *regexp.Regexp
	// word matches those of a column's name, in any style.
	word *regexp.Regexp
}

func newRowSchema() rowSchema {
	s := rowSchema{
		columns:   []param{text("name", "").or("file", "file_name", "output", "output_name", "output_file", "output_path", "out")},
		thousands: regexp.MustCompile(`^([1-9]\d?)[.,'’\p{Zs}](\d{3})$`),
		clockTime: regexp.MustCompile(`^0?(\d+):0?(\d+)(?::00)?$`),
		word:      regexp.MustCompile(`[A-Z]?[a-z]+|[A-Z]+`),
	}
	wholeCall := append(withModel(), param{name: "prompts_file"}, param{name: "output_dir"}, param{name: "output_path"}, param{name: "preview"}, param{name: "inline"})
	for _, p := range generateImage().params {
		if slices.ContainsFunc(wholeCall, func(q param) bool { return q.name == p.name }) {
			s.ofWholeCall = append(s.ofWholeCall, p)
		} else {
			s.columns = append(s.columns, p)
		}
	}
	return s
}

// Column implements [lists.Schema].
func (s rowSchema) Column(name string) (string, error) {
	if p, known := fieldFor(name, s.columns); known {
		return p.name, nil
	}
	if p, known := fieldFor(name, s.ofWholeCall); known {
		return "", fmt.Errorf("%s holds for the whole call, so it cannot be a column", p.name)
	}
	if !s.seemsMeant(name) {
		return "", lists.ErrUnrelated
	}
	var n normaliser
	n.noteUnknown("", name, s.columns)
	return "", errors.New(strings.Replace(n.problems[0], "argument", "column", 1))
}

// seemsMeant reports whether an unknown column's author is likely to count on it: it is
// a slip away from an argument, or has a word about how a picture is made.
func (s rowSchema) seemsMeant(column string) bool {
	const pictureWords = "prompt aspect ratio transparent transparency mask px pixels format background style seed"
	isNear := func(typed string) func(string) bool {
		return func(name string) bool {
			return levenshtein.ComputeDistance(foldName(name), foldName(typed)) <= len(name)/5
		}
	}
	return slices.ContainsFunc(slices.Concat(s.columns, s.ofWholeCall), func(p param) bool {
		return p.resembles(column) || isNear(column)(p.name) || slices.ContainsFunc(p.aliases, isNear(column))
	}) || slices.ContainsFunc(s.word.FindAllString(column, -1), func(word string) bool {
		return slices.ContainsFunc(strings.Fields(pictureWords), isNear(word))
	})
}

// Read implements [lists.Schema].
func (s rowSchema) Read(cells map[string]any, into *lists.Arguments) error {
	for name, cell := range cells {
		p, known := fieldFor(name, s.columns)
		if !known {
			_, err := s.Column(name)
			return err
		}
		if text, isCell := cell.(string); isCell {
			cells[name] = s.asTyped(p, text)
		}
	}
	values, err := new(normaliser).normalise(s.columns, cells)
	if err != nil {
		return err
	}
	return assign(reflect.ValueOf(into).Elem(), values)
}

// asTyped undoes what a spreadsheet does to a value, and parts a cell that lists several pictures.
func (s rowSchema) asTyped(p param, cell string) any {
	switch {
	case p.kind == kindPixels:
		return s.thousands.ReplaceAllString(cell, "$1$2")
	case p.name == "aspect_ratio":
		return s.clockTime.ReplaceAllString(cell, "$1:$2")
	case p.kind == kindList && !json.Valid([]byte(cell)):
		return anys(strings.FieldsFunc(cell, func(r rune) bool { return r == '|' || r == '\n' }))
	}
	return cell
}

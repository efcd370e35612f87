// Package imagegen turns a wish for a picture into the request that a model
// gets, and the model's reply into the file that was asked for. It sends nothing.
//
// [Maker.Plan] checks what needs no model, [Order.Prepare] writes the request
// for one, and [Maker.Save] finishes each reply.
package imagegen

import (
	"cmp"
	"strings"

	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/models"
	"github.com/gemdeck/gemdeck/server/output"
)

// MaxVariations is the largest count of one call.
const MaxVariations = 10

// Request generates from a prompt, or edits and composes InputImages.
type Request struct {
	Prompt      string   `json:"prompt"`
	InputImages []string `json:"input_images"`
	OutputDir   string   `json:"output_dir"`
	// Count is the number of variations, requested in parallel. 0 means 1.
	Count     int  `json:"count"`
	Grounding bool `json:"grounding"`
	// Transparent gives real alpha, on any model.
	Transparent bool `json:"transparent"`
	// Mask is white where the first of InputImages may change.
	Mask string `json:"mask"`
	// OwnFormat puts the extension of the model's format in place of OutputPath's. Only a list sets it.
	OwnFormat bool `json:"-"`
	Shape
	output.Options
	models.ModelOptions
}

// Needs lists what a model must be able to do for the request.
func (r Request) Needs() []providers.Capability {
	if r.Grounding {
		return []providers.Capability{providers.CanGenerateImage, providers.CanGround}
	}
	return []providers.Capability{providers.CanGenerateImage}
}

// checked returns the request in its plain form, or what is wrong with it.
func (r Request) checked() (_ Request, err error) {
	if strings.TrimSpace(r.Prompt) == "" {
		r.Prompt = ""
	}
	if r.Shape, err = r.plain(); err != nil {
		return r, err
	}
	switch {
	case r.Prompt == "" && len(r.InputImages) == 0:
		return r, call.Invalid("give a prompt, input_images, or both")
	case r.Count < 0 || r.Count > MaxVariations:
		return r, call.Invalid("count must be from 1 to %d, not %d", MaxVariations, r.Count)
	}
	return r, cmp.Or(r.check(), r.checkMask())
}

func (r Request) checkMask() error {
	switch {
	case r.Mask == "":
		return nil
	case len(r.InputImages) == 0 || r.Prompt == "":
		return call.Invalid("a mask needs a prompt, and the picture to edit first in input_images")
	case r.Transparent || r.Shape != Shape{ImageSize: r.ImageSize}:
		return call.Invalid("a mask keeps the picture's size and background, so it cannot be combined with transparent, aspect_ratio, or a width or height")
	}
	return nil
}

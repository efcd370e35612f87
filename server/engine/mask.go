package engine

import (
	"context"
	"image"

	"github.com/gemdeck/gemdeck/imaging"
	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/input"
)

const maskInstruction = "\n\nThe first image is the picture to edit, and the second is a mask for it. " +
	"Change only the area that is white in the mask. Return the whole picture in the same framing, without the mask."

// A maskedEdit keeps its two inputs open instead of decoded, since the model may take minutes.
type maskedEdit struct{ base, marks input.Picture }

func (r GenerateImageRequest) checkMask() error {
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

func (m *maskedEdit) load(room *imaging.Room) (*imaging.Mask, error) {
	base, err := m.base.Decode(room)
	if err != nil {
		return nil, err
	}
	marks, err := m.marks.Decode(room)
	if err != nil {
		return nil, err
	}
	mask, err := imaging.NewMask(base, marks)
	if err != nil {
		return nil, m.marks.Blame(err)
	}
	return mask, nil
}

func (m *maskedEdit) inputs() []imaging.Info { return []imaging.Info{m.base.Info, m.marks.Info} }

// maskParts returns the picture and its mask at one size, labelled if the model knows masks.
func (c *paidCall) maskParts(ctx context.Context, m *maskedEdit, native bool) ([]providers.Part, error) {
	base, err := c.in.PartOf(ctx, m.base, maxReferenceEdge, c.model.Backend)
	if err != nil {
		return nil, err
	}
	room, err := c.in.Reserve(ctx, imaging.Work{Inputs: m.inputs()})
	if err != nil {
		return nil, err
	}
	defer room.Release()
	mask, err := m.load(room)
	if err != nil {
		return nil, err
	}
	drawn := c.in.Scratch.NewSpool()
	if err := room.Encode(drawn, imaging.Shrink(mask.Image(), maxReferenceEdge, maxReferenceEdge), imaging.PNG, 0); err != nil {
		return nil, m.marks.Blame(err)
	}
	marks := providers.Part{MIME: imaging.PNG.MIME(), Data: drawn.Data()}
	if native {
		base.Role, marks.Role = providers.BaseImage, providers.Mask
	}
	return []providers.Part{base, marks}, nil
}

// apply takes only the marked area from the model, which redraws every pixel.
func (m *maskedEdit) apply(room *imaging.Room, edited image.Image) (image.Image, error) {
	mask, err := m.load(room)
	if err != nil {
		return nil, err
	}
	return mask.Apply(edited), nil
}

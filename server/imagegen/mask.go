package imagegen

import (
	"cmp"
	"context"
	"image"
	"image/color"
	"math"

	"github.com/gemdeck/gemdeck/imaging"
	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/server/input"
	"github.com/gemdeck/gemdeck/server/models"
)

const maskInstruction = "\n\nThe first image is the picture to edit, and the second is a mask for it. " +
	"Change only the area that is white in the mask. Return the whole picture in the same framing, without the mask."

// A Mask keeps its two inputs open instead of decoded, since the model may take minutes.
type Mask struct{ Base, Marks input.Picture }

func (m *Mask) close() {
	if m != nil {
		input.Pictures{m.Base, m.Marks}.Close()
	}
}

func (m *Mask) inputs() []imaging.Info { return []imaging.Info{m.Base.Info, m.Marks.Info} }

func (m *Mask) load(room *imaging.Room) (*imaging.Mask, error) {
	base, err := m.Base.Decode(room)
	if err != nil {
		return nil, err
	}
	marks, err := m.Marks.Decode(room)
	if err != nil {
		return nil, err
	}
	mask, err := imaging.NewMask(base, marks)
	if err != nil {
		return nil, m.Marks.Blame(err)
	}
	return mask, nil
}

// writeMaskedRequest uses the model's own masks if it has them, and otherwise explains the mask in words.
func (o *Order) writeMaskedRequest(ctx context.Context, model *models.Model) error {
	both, err := o.In.OpenImages(ctx, o.asked.InputImages[0], o.asked.Mask)
	if err != nil {
		return err
	}
	mask, facts := &Mask{both[0], both[1].DrawnFor(imaging.Scaling{Width: both[0].Width})}, model.Facts()
	o.Finish.Mask = mask
	// The edit should be as sharp as the pixels around it.
	if o.Finish.Framing, err = o.asked.framing(model, subject{size: mask.Base.Size(), keepSize: true}); err != nil {
		return err
	}
	references, err := o.In.ImageParts(ctx, o.asked.InputImages[1:], maxReferenceEdge, model.Backend)
	if err != nil {
		return err
	}

	prompt, size, native := o.asked.Prompt, imaging.SizeWithin(mask.Base.Size(), maxReferenceEdge, maxReferenceEdge), facts.Can(providers.CanMask)
	if native {
		size = nativeMaskSize(mask.Base.Size(), facts)
		_, o.Finish.ImageSize = facts.FitImage(size.X, size.Y) // for the estimate: the reply has the size of what is sent
		if o.asked.ImageSize != "" && o.asked.ImageSize != o.Finish.ImageSize {
			o.Call.Warn("%s takes no image_size with a mask, so the marked area is drawn at %d×%d", model.ID, size.X, size.Y)
		}
	} else {
		prompt += maskInstruction
		o.Request.AspectRatio, o.Request.ImageSize = o.Finish.AspectRatio, o.Finish.ImageSize
	}
	ground := color.NRGBA{R: 255, G: 255, B: 255, A: 255}
	if key, err := o.keyForMask(ctx, references); err != nil {
		return err
	} else if key != nil {
		prompt, ground = prompt+key.instruction(), key.color
	}
	parts, err := o.maskParts(ctx, size, ground, native, model.Backend)
	o.Request.Parts = append(append(parts, references...), providers.Part{Text: prompt})
	return err
}

// keyForMask returns the key that keeps a clear ground clear in the marked area, or nil if the picture has none.
func (o *Order) keyForMask(ctx context.Context, references []providers.Part) (*keyColor, error) {
	base := o.Finish.Mask.Base
	if base.Format == imaging.JPEG || !o.Finish.To.Format.KeepsAlpha() {
		return nil, nil
	}
	small, err := o.survey(ctx, base.Data)
	if err != nil {
		return nil, input.Blame(ctx, base.Blame(err))
	}
	if imaging.TransparentPercent(small) < minCutOutPercent {
		return nil, nil
	}
	key, err := o.chooseKey(ctx, references, small)
	return &key, err
}

// nativeMaskSize returns the size nearest to the picture's that the model takes a mask at.
func nativeMaskSize(size image.Point, facts *providers.Model) image.Point {
	side := int(math.Sqrt(float64(cmp.Or(facts.MaxMaskPixels, maxReferenceEdge*maxReferenceEdge))))
	size = imaging.SizeWithin(size, side, side)
	if scale := math.Sqrt(float64(facts.MinMaskPixels) / float64(size.X*size.Y)); scale > 1 {
		return image.Pt(int(math.Ceil(float64(size.X)*scale)), int(math.Ceil(float64(size.Y)*scale)))
	}
	return size
}

// maskParts returns the picture, on an opaque ground, and its mask in black and white, both at this size.
func (o *Order) maskParts(ctx context.Context, size image.Point, ground color.NRGBA, native bool, backend providers.Backend) ([]providers.Part, error) {
	m := o.Finish.Mask
	room, err := o.In.Reserve(ctx, imaging.Work{Inputs: m.inputs(), Outputs: []imaging.Output{{Format: imaging.PNG, Size: size}}})
	if err != nil {
		return nil, err
	}
	defer room.Release()
	mask, err := m.load(room)
	if err != nil {
		return nil, err
	}
	base, err := o.In.PartOfPixels(room, m.Base, imaging.OnColor(imaging.Cover(mask.Original(), size.X, size.Y), ground), backend)
	if err != nil {
		return nil, err
	}
	drawn := o.In.Scratch.NewSpool()
	if err := room.Encode(drawn, mask.Outline(size), imaging.PNG, 0); err != nil {
		return nil, m.Marks.Blame(err)
	}
	marks := providers.Part{MIME: imaging.PNG.MIME(), Data: drawn.Data()}
	if native {
		base.Role, marks.Role = providers.BaseImage, providers.Mask
	}
	return []providers.Part{base, marks}, nil
}

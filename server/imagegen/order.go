package imagegen

import (
	"cmp"
	"context"
	"image"
	"slices"

	"github.com/gemdeck/gemdeck/imaging"
	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/input"
	"github.com/gemdeck/gemdeck/server/models"
	"github.com/gemdeck/gemdeck/server/output"
)

const (
	// imageTextTokens is held for the words and thinking that come with a picture.
	imageTextTokens = 2000
	// maxReferenceEdge is as large as a model's own pictures; more would only be slower to send.
	maxReferenceEdge = 4096
	// usualReferenceImages is the most that a model takes, if the catalogue does not say.
	usualReferenceImages = 14

	restyleOne  = "Create a new image in the style of this one."
	restyleMany = "Redraw the first image in the style of the other images. Keep its subject and composition."
	enlargeOne  = "Upscale this image: reproduce it exactly, at a higher resolution. Keep the same composition, framing, " +
		"colours, faces and text. Add nothing, remove nothing, and only make the existing detail sharper."
)

// Maker has what making a picture needs of one call.
type Maker struct {
	Call *call.Call
	In   input.Loader
	Out  output.Writer
}

// An Order is a checked request. [Order.Prepare] fills in what to send and what to make of each reply.
type Order struct {
	// Maker saves the replies: in an edit in place, its writer has the file's turn.
	Maker
	Request providers.Request
	// Expected bounds the usage of one request.
	Expected providers.Usage
	Finish   Finish

	asked Request
	// edited is the place of the subject among the inputs, or -1 if there is none.
	edited  int
	endTurn func()
}

// Plan checks a request's arguments and destination. The caller closes the order.
func (m Maker) Plan(ctx context.Context, req Request) (*Order, error) {
	req, err := req.checked()
	if err != nil {
		return nil, err
	}
	to, err := m.Out.PlanPictures(req.Options, req.OutputDir, imaging.PNG, max(1, req.Count))
	if req.OwnFormat {
		to.Ext, to.Format = "", ""
	}
	if err == nil && req.Transparent {
		err = to.KeepAlpha()
	}
	if err != nil {
		return nil, err
	}
	if req.Mask != "" {
		if to.Format = cmp.Or(to.Format, imaging.PNG); !to.Format.Lossless() {
			m.Call.Warn("%s alters every pixel a little; save as .png to keep those outside the mask identical", to.Ext)
		}
	}

	o := &Order{Maker: m, Finish: Finish{To: to}, asked: req}
	destination := to.Path(0, "")
	o.edited = slices.IndexFunc(req.InputImages, func(source string) bool { return to.Count == 1 && m.Out.Names(destination, source) })
	if len(req.InputImages) == 1 || req.Mask != "" {
		o.edited = 0
	}
	var edited []string
	if o.edited >= 0 && to.Count == 1 {
		edited = req.InputImages[o.edited : o.edited+1]
	}
	if o.Out, o.endTurn, err = m.Out.Editing(ctx, destination, edited...); err != nil {
		return nil, input.Blame(ctx, err)
	}
	return o, nil
}

// Close releases the files that the order holds.
func (o *Order) Close() {
	o.Finish.Mask.close()
	o.endTurn()
}

// Prepare loads the inputs, and writes the request for a model and its expected usage.
func (o *Order) Prepare(ctx context.Context, model *models.Model) error {
	facts := model.Facts()
	if most := cmp.Or(facts.MaxReferenceImages, usualReferenceImages); len(o.asked.InputImages)+min(len(o.asked.Mask), 1) > most {
		return call.Invalid("%s takes at most %d input images, a mask included; leave some out", model.ID, most)
	}
	o.Request = providers.Request{Output: providers.Image, Grounding: o.asked.Grounding}
	write := o.writeRequest
	if o.asked.Mask != "" {
		write = o.writeMaskedRequest
	}
	if err := write(ctx, model); err != nil {
		return err
	}
	if err := o.Finish.check(); err != nil {
		return err
	}

	imageTokens := cmp.Or(facts.ImageTokens[cmp.Or(o.Finish.ImageSize, models.UsualImageSize)], models.UsualImageTokens)
	// The cap leaves room to think, since a reply cut short is billed and has no picture.
	limit := int(imageTokens) + models.DefaultOutputTokens
	o.Request.MaxOutputTokens = min(limit, cmp.Or(facts.MaxOutputTokens, limit))
	o.Expected = model.ExpectedInput(o.Request, len(o.asked.InputImages)+min(len(o.asked.Mask), 1))
	o.Expected.OutputImage, o.Expected.Output = imageTokens, imageTextTokens
	return nil
}

func (o *Order) writeRequest(ctx context.Context, model *models.Model) error {
	parts, err := o.In.ImageParts(ctx, o.asked.InputImages, maxReferenceEdge, model.Backend)
	if err != nil {
		return err
	}
	edited, err := o.subjectAmong(ctx, parts)
	if err != nil {
		return err
	}
	facts, enlarging := model.Facts(), o.enlarges(edited.size)
	if edited.keepSize { // only a size that holds more than the file does is a wish to change its size
		_, sufficient := facts.FitImage(edited.size.X, edited.size.Y)
		edited.keepSize = !enlarging && providers.SizeScale(o.asked.ImageSize) <= max(1, providers.SizeScale(sufficient))
	}
	if o.Finish.Framing, err = o.asked.framing(model, edited); err != nil {
		return err
	}
	o.Request.Parts, o.Request.AspectRatio, o.Request.ImageSize = parts, o.Finish.AspectRatio, o.Finish.ImageSize
	instruction, err := o.planTransparency(ctx, facts, parts, enlarging)
	if err != nil {
		return err
	}

	prompt := o.asked.Prompt
	switch {
	case enlarging && o.Finish.Key == nil && !o.asked.Grounding && slices.Contains(facts.UpscaleSizes, o.Request.ImageSize):
		o.Request.Upscale, o.Request.AspectRatio = true, ""
		return nil
	case enlarging:
		prompt = enlargeOne
	case len(parts) == 1:
		prompt = cmp.Or(prompt, restyleOne)
	default:
		prompt = cmp.Or(prompt, restyleMany)
	}
	o.Request.Parts = append(o.Request.Parts, providers.Part{Text: prompt + instruction})
	return nil
}

// subjectAmong measures the input that is edited. One in Cloud Storage is never read, so it counts as none.
func (o *Order) subjectAmong(ctx context.Context, parts []providers.Part) (subject, error) {
	if o.edited < 0 || parts[o.edited].Data == nil {
		return subject{}, nil
	}
	if !o.Out.InPlace() {
		sent, err := imaging.Probe(parts[o.edited].Data)
		return subject{size: sent.Size()}, err
	}
	original, err := o.In.OpenImage(ctx, o.asked.InputImages[o.edited]) // what is sent may have been shrunk
	if err != nil {
		return subject{}, err
	}
	defer original.Close()
	return subject{size: original.Size(), keepSize: true}, nil
}

// enlarges reports whether the request is for its one input, larger and otherwise the same.
func (o *Order) enlarges(source image.Point) bool {
	r := o.asked
	if r.Prompt != "" || len(r.InputImages) != 1 || r.AspectRatio != "" {
		return false
	}
	scale := providers.SizeScale(r.ImageSize)
	return scale > 1 || source.X > 0 && (r.Width > source.X || r.Height > source.Y || float64(source.X*source.Y) < scale*scale*(1<<20))
}

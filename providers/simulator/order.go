package simulator

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

// An order is what a request asks of a model, whichever API carried it.
type order struct {
	Call
	model  model
	inputs []input

	schema                object
	grounded, transparent bool
	transcription         transcriptionConfig

	seconds    int // of a video to make
	resolution string
}

// An input is a medium with what is known of its extent.
type input struct {
	Media
	extent
	start, end time.Duration
}

func (o *order) addText(text string) {
	if o.Prompt != "" {
		o.Prompt += "\n"
	}
	o.Prompt += text
}

func (o *order) addInput(in input) {
	in.extent = measure(in.MIME, in.Data, int64(len(in.Data)))
	o.Media = append(o.Media, in.Media)
	o.inputs = append(o.inputs, in)
}

// check refuses what the model cannot do.
func (o *order) check() *apiError {
	m := o.model
	for _, in := range o.inputs {
		if e := in.check(o); e != nil {
			return e
		}
	}
	_, knownRatio := pixels(cmp.Or(o.AspectRatio, "1:1"), m.panoramas)
	switch tokens := o.inputUsage().input(); {
	case tokens == 0:
		return invalid("Unable to submit request because it must have a text parameter.")
	case tokens > m.inputLimit():
		return invalid("The input token count (%d) exceeds the maximum number of tokens allowed (%d).", tokens, m.inputLimit())
	case o.grounded && m.noGrounding:
		return invalid("Search as tool is not enabled for this model")
	case o.schema != nil && m.kind != textModel:
		return invalid("JSON mode is not enabled for this model")
	case !knownRatio, o.AspectRatio != "" && m.kind != imageModel:
		return invalid("Aspect ratio %s is not supported for this model", o.AspectRatio)
	case o.ImageSize != "" && m.sizes[o.ImageSize] == 0:
		return invalid("Image size %s is not supported for this model", o.ImageSize)
	case o.transparent && !m.layers:
		return invalid("Transparent background is not supported for this model")
	case m.kind == imageModel && len(o.inputs) > cmp.Or(m.maxImages, 14):
		return invalid("Too many input images: this model takes at most %d.", cmp.Or(m.maxImages, 14))
	case o.Thinking != "" && !slices.Contains(strings.Fields(m.thinking), o.Thinking):
		return invalid("Thinking level %s is not supported for this model.", strings.ToUpper(o.Thinking))
	case o.Tier == "flex" && !m.flex:
		return invalid("The flex service tier is not supported for this model.")
	}
	return cmp.Or(o.checkMask(), o.checkUpscale(), o.checkTranscription())
}

const mediaTypes = `image/png image/jpeg image/webp image/heic image/heif application/pdf
	audio/wav audio/x-wav audio/mp3 audio/mpeg audio/aiff audio/x-aiff audio/aac audio/ogg audio/flac
	audio/m4a audio/x-m4a audio/mp4 audio/opus audio/webm
	video/mp4 video/mpeg video/mpg video/mov video/quicktime video/avi video/x-msvideo video/x-flv
	video/webm video/wmv video/x-ms-wmv video/3gpp video/*`

func (in input) check(o *order) *apiError {
	switch {
	case !slices.Contains(strings.Fields(mediaTypes), in.MIME):
		return invalid("Unsupported MIME type: %s", in.MIME)
	case in.URI == "" && len(in.Data) == 0:
		return invalid("Unable to process input: the data is empty.")
	case o.model.kind == speechModel, o.model.kind == imageModel && in.is("audio"):
		return invalid("The %s input modality is not enabled for this model", in.MIME)
	case in.Role != "" && !o.model.layers:
		return invalid("image_metadata.reference_type is not supported by this model.")
	case o.Backend == Vertex && in.is("image") && len(in.Data) > maxVertexImageBytes:
		return invalid("The inline image exceeds the limit of %d bytes.", maxVertexImageBytes)
	}
	return nil
}

func (in input) is(medium string) bool { return strings.HasPrefix(in.MIME, medium+"/") }

// seconds is the length of the clip, rounded up.
func (in input) seconds() int64 {
	clip := min(in.length, cmp.Or(in.end, in.length)) - in.start
	return max(1, int64((clip+time.Second-1)/time.Second))
}

func textTokens(text string) int64 { return int64(len(text)+3) / 4 }

func (o *order) inputUsage() Usage {
	u := Usage{Text: textTokens(o.System) + textTokens(o.Prompt)}
	for _, in := range o.inputs {
		switch {
		case in.is("image"):
			u.Image += cmp.Or(o.model.inputImage, 1120)
		case in.is("audio"):
			u.Audio += 25 * in.seconds()
		case in.is("video"):
			u.Video += 70 * in.seconds()
			u.Audio += 25 * in.seconds()
		default:
			u.Document += 560 * in.pages
		}
	}
	return u
}

package simulator

import (
	"cmp"
	"net/http"
	"strings"
)

// An answer is what a model makes of an order, before any API words it.
type answer struct {
	text       string
	draft      []byte
	media      [][]byte
	transcript []object
	tier       string
	fault      Fault // why it is not what was asked for
	usage      Usage
	version    string
	cost       int64
}

func (s *Simulator) answer(o order, b Behaviour) answer {
	a := answer{usage: o.inputUsage(), version: cmp.Or(b.ModelVersion, o.model.id), fault: b.Fault, tier: o.Tier}
	room := min(cmp.Or(o.MaxOutputTokens, o.model.outputLimit()), o.model.outputLimit())
	continues := o.model.maxUnary > 0 && room > o.model.maxUnary
	if continues {
		room = o.model.maxUnary
	}
	if o.model.kind != speechModel && o.model.kind != transcriptionModel && !b.blocksPrompt() {
		a.usage.Thoughts = min(room, cmp.Or(b.Thoughts, min(room/4, 40+int64(len(o.Prompt)%160))))
		room -= a.usage.Thoughts
	}

	switch {
	case b.blocks(), b.Fault == NoImage:
	case room == 0:
		a.fault = Truncated
	case b.Fault == TextOnly:
		a.say(cmp.Or(b.Text, "I can't make that, but I can describe it if you like."), room)
	case o.model.kind == imageModel:
		s.addPictures(&a, o, b, room)
	case o.model.kind == speechModel:
		a.usage.OutputAudio = min(room, 5+int64(len(o.Prompt))*3/2)
		a.media = [][]byte{speechWAV(a.usage.OutputAudio)}
	case o.model.kind == transcriptionModel:
		a.transcribe(o)
	case b.Text != "":
		a.say(b.Text, room)
	default:
		a.say(o.defaultText(), room)
	}
	if continues && a.fault == Truncated && b.Fault != Truncated {
		a.fault = Continuation
	}
	if b.Fault == HalfPicture {
		for i, medium := range a.media {
			a.media[i] = medium[:len(medium)/2]
		}
	}
	if b.FullPrice {
		a.tier = ""
	}
	if o.grounded && !b.blocksPrompt() {
		a.usage.Searches = 1
	}

	if b.Usage != nil {
		a.usage = *b.Usage
	}
	priced, ok := findModel(a.version)
	if !ok {
		priced = o.model
	}
	priced.regional, priced.halfPrice = o.model.regional, a.tier != ""
	a.cost = priced.cost(a.usage)
	return a
}

// say answers with as much of text as room allows. Scripted text can be far
// denser in bytes than prose, so only a reply of eight bytes a token is cut.
func (a *answer) say(text string, room int64) {
	if int64(len(text)) > 8*room {
		text, a.fault = strings.ToValidUTF8(text[:4*room], ""), Truncated
	}
	a.text, a.usage.OutputText = text, min(room, textTokens(text))
}

func (s *Simulator) addPictures(a *answer, o order, b Behaviour, room int64) {
	// Replies count some text beside each picture even when they show none.
	const unseenText = 96
	perImage := o.model.sizes[cmp.Or(o.ImageSize, "1K")]
	if perImage > room || b.Fault == Truncated {
		a.fault = Truncated
		return
	}
	a.text = b.Text
	a.media = append(a.media, b.Images...)
	painted := b.ExtraImages
	if b.Images == nil {
		painted++
	}
	if b.IgnoreAspect {
		o.AspectRatio = "1:1"
	}
	for i := range painted {
		a.media = append(a.media, s.gallery.picture(o.pictureSpec(o.Number+i, s.options.SmallPictures)))
	}
	if b.Draft {
		a.draft = s.gallery.picture(pictureSpec{width: 64, height: 64})
	}
	a.usage.OutputImage = perImage * int64(len(a.media))
	a.usage.OutputText = unseenText + textTokens(a.text)
}

// defaultText is the answer of a text model that has no script.
func (o *order) defaultText() string {
	switch {
	case o.schema != nil:
		return string(encode(example(o.schema, o.schema, 0)))
	case len(o.inputs) == 0:
		return "Here is a simulated answer. Dusk settles over the ridges, one blue layer behind another, and the last light rests on the water."
	case o.inputs[0].is("image"):
		return "A simulated description: mountain ridges fade into haze under a low sun, with dark pines in the foreground."
	case o.inputs[0].is("audio"):
		return "[00:00] Speaker 1: This is a simulated transcript.\n[00:03] Speaker 2: It stands in for the real one."
	case o.inputs[0].is("video"):
		return "[00:00] A simulated scene opens on a valley.\n[00:02] The sun sets behind the ridge.\n\nSummary: evening falls in the mountains."
	default:
		return "A simulated summary: the document states its purpose, gives three findings and ends with next steps."
	}
}

func mediaType(data []byte) string {
	return strings.Replace(http.DetectContentType(data), "audio/wave", "audio/wav", 1)
}

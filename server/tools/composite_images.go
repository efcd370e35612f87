package tools

import (
	"github.com/gemdeck/gemdeck/imaging"
	"github.com/gemdeck/gemdeck/server/engine"
)

func compositeImages() Tool {
	return Tool{
		Name: "composite_images", Title: "Composite images", set: setEdit, Effect: writesFiles,
		About: "Lay images, text or filled boxes on a base image: a social card, logo, watermark, label or redaction. Free.",
		Command: Command{
			Parent: "image", Use: "composite BASE [OVERLAY...]", Short: "Lay images, text or boxes on an image",
			Long: `Lay images on top of BASE, the first lowest. The flags apply to every OVERLAY.
Without an OVERLAY they describe one text or box. Each --layer adds one more on top.`,
			Example: `  gemdeck image composite photo.jpg logo.png --width 200 --gravity southeast --margin 24 --out marked.jpg
  gemdeck image composite shot.png --color black --left 40 --top 80 --width 300 --height 24 --out redacted.png
  gemdeck image composite photo.jpg logo.png --gravity northwest --layer '{"text":"Hello","font":"bold"}' --out card.jpg`,
		},
		params: withOutput(
			path("base_image", "").asPictureSource().or("base", "background_image").required().operand(),
			listOf(object("overlays", "Each has input, text, or only color for a box",
				path("input", "").asPictureSource().operand(),
				text("text", "Wrapped to width").or("label").help("words to draw"),
				number("size", "Font pixels; default fits").or("font_size").in(map[string]float64{"px": 1}).help("the text's size in `pixels` (default: what fits)"),
				text("color", "").or("colour", "fill", "text_color").token().help("`colour` of the text (default black or white) or of a box"),
				path("font", "sans, bold, mono, a family or file").or("font_family").help("sans, bold, mono, an installed family or a font file").suggest("sans", "bold", "mono"),
				choice("align", "Of a text's lines; default as its gravity", "left", "center", "right").or("text_align").unlisted(),
				text("background", "Behind text").or("background_color").token().help("`colour` of a label behind the text"),
				pixels("width", "Scales an input").help("`pixels` to scale an image to, wrap text at, or make a box wide"),
				pixels("height", "").help("`pixels` to fit an image or text in, or make a box tall"),
				choice("gravity", "Default center", imaging.Gravities()...).or("position").usually("center"),
				pixels("margin", "From the edges").help("`pixels` between the overlay and the edge"),
				pixels("left", "Pixels; beats gravity").or("x").help("`pixels` from the left edge, in place of gravity"),
				pixels("top", "").or("y").help("`pixels` from the top edge, in place of gravity"),
				number("opacity", "0-1").asFraction().help("0 to 1").usually(1),
				choice("blend", "", imaging.Blends()...).or("blend_mode").usually(imaging.Over),
			)).required().flag("layer").help("one more overlay, as a `JSON` object with these flags' names and input"),
		),
		action: jobAction((*engine.Engine).CompositeImages),
	}
}

package tools

import (
	"github.com/gemdeck/gemdeck/imaging"
	"github.com/gemdeck/gemdeck/server/engine"
)

func compositeImages() Tool {
	return Tool{
		Name: "composite_images", Title: "Composite images", set: setEdit, Effect: writesFiles,
		About: "Lay images on top of a base image, unscaled: a logo, watermark or badge. Free.",
		Command: Command{
			Parent: "image", Use: "composite BASE OVERLAY...", Short: "Lay images on top of another",
			Long:    "Lay images on top of BASE, the first lowest. The flags apply to every OVERLAY.",
			Example: "  gemdeck image composite photo.jpg logo.png --gravity southeast --opacity 0.6 --out marked.jpg",
		},
		params: withOutput(
			path("base_image", "").asPictureSource().or("base", "background_image").required().operand(),
			listOf(object("overlays", "",
				path("input", "").asPictureSource().required().operand(),
				choice("gravity", "Default center", imaging.Gravities()...).or("position").usually("center"),
				pixels("left", "Pixels; beats gravity").or("x").help("`pixels` from the left edge, in place of gravity"),
				pixels("top", "").or("y").help("`pixels` from the top edge, in place of gravity"),
				number("opacity", "0-1").asFraction().help("0 to 1").usually(1),
				choice("blend", "", imaging.Blends()...).or("blend_mode").usually(imaging.Over),
			)).required(),
		),
		action: jobAction((*engine.Engine).CompositeImages),
	}
}

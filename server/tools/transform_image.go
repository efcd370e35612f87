package tools

import (
	"github.com/gemdeck/gemdeck/imaging"
	"github.com/gemdeck/gemdeck/server/engine"
)

func transformImage() Tool {
	return Tool{
		Name: "transform_image", Title: "Transform an image", set: setEdit, Effect: writesFiles,
		About: "Crop, slice, trim, resize, rotate or mirror one image, in that order. Free.",
		Command: Command{
			Parent: "image", Use: "transform FILE", Short: "Crop, slice, trim, resize, rotate and mirror, in that order",
			Example: "  gemdeck image transform photo.heic --width 1200 --height 630 --fit cover --out card.jpg",
		},
		params: withOutput(
			inputPath("").required().operand(),
			object("operations", "",
				object("crop", "",
					pixels("left", "").or("x"),
					pixels("top", "").or("y"),
					pixels("width", "").or("w").required(),
					pixels("height", "").or("h").required(),
				).ordered(4).help("keep the rectangle `LEFT,TOP,WIDTH,HEIGHT`"),
				object("slice", "Split a sheet into name-1.png…",
					integer("columns", "").or("cols").help("slice a sheet into this many columns, a file for each cell"),
					integer("rows", "").help("slice a sheet into this many rows"),
				),
				trim(),
				resize(imaging.FitInside),
				number("rotate", "Degrees clockwise").or("rotation", "angle").inDegrees().help("`degrees` clockwise"),
				boolean("flip", "Top to bottom").or("flip_vertical").help("mirror top to bottom"),
				boolean("flop", "Left to right").or("flip_horizontal", "mirror").help("mirror left to right"),
				text("background", "Colour behind; default transparent").or("background_color").token().
					help("`colour` of padding, rotated corners and transparent areas (default transparent)"),
			).required(),
		),
		action: jobAction((*engine.Engine).TransformImage),
	}
}

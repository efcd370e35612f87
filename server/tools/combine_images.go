package tools

import (
	"github.com/gemdeck/gemdeck/imaging"
	"github.com/gemdeck/gemdeck/server/engine"
)

func combineImages() Tool {
	return Tool{
		Name: "combine_images", Title: "Combine images", set: setEdit, Effect: writesFiles,
		About: "Join images side by side in a row, column or grid: a sprite sheet, or an animated GIF. Free.",
		Command: Command{
			Parent: "image", Use: "combine FOLDER|GLOB|FILE...", Short: "Join images in a row, a column, a grid or an animation",
			Example: "  gemdeck image combine frames/*.png --columns 8 --out sprites.png",
		},
		params: withOutput(
			listOf(path("images", "Or a folder or glob")).asPictureSource().required().operand(),
			choice("direction", "", imaging.Directions()...).or("layout").usually(imaging.Horizontal),
			integer("columns", "Of a grid").or("cols").help("make a grid this many images wide"),
			pixels("gap", "Pixels").or("spacing").help("`pixels` between images"),
			choice("align", "", imaging.Alignments()...).usually("center"),
			text("background_color", "Default transparent").or("background").token().
				flag("background").help("`colour` behind the images (default transparent)"),
			path("atlas_path", "Writes TexturePacker JSON").or("atlas").flag("atlas").help("JSON `file` to write, which says where each image is"),
			integer("frame_ms", "Animate, as .gif").or("delay", "delay_ms").help("make an animated GIF that shows each image for this many `milliseconds`"),
		),
		action: jobAction((*engine.Engine).CombineImages),
	}
}

package tools

import "github.com/gemdeck/gemdeck/server/engine"

func adjustImage() Tool {
	return Tool{
		Name: "adjust_image", Title: "Adjust an image", set: setEdit, Effect: writesFiles,
		About: "Filter a whole image: blur, sharpen, grayscale, tint, brightness. Free. To change one object, use generate_image.",
		Command: Command{
			Parent: "image", Use: "adjust FILE", Short: "Blur, sharpen or recolour",
			Example: "  gemdeck image adjust photo.jpg --brightness 1.1 --sharpen 1 --out crisp.jpg",
		},
		params: withOutput(
			inputPath("").required().operand(),
			object("adjustments", "",
				number("blur", "Sigma, 0.3-1000").help("`sigma` in pixels, 0.3 to 1000"),
				object("sharpen", "Unsharp mask",
					number("sigma", "0.5-10"),
					number("m1", "").unlisted(), number("m2", "").unlisted(), number("x1", "").unlisted(), number("y2", "").unlisted(), number("y3", "").unlisted(),
				).ordered(1).help("`sigma` in pixels, 0.5 to 10"),
				boolean("grayscale", "").or("greyscale").help("remove all colour"),
				text("tint", "#hex").help("`colour` that replaces every hue"),
				number("brightness", "0-2; 1 is unchanged").asFraction().help("`multiplier`, 0 to 2").usually(1),
				number("saturation", "0-2").asFraction().help("`multiplier`, 0 to 2").usually(1),
				number("hue", "Degrees").inDegrees().help("`degrees` to turn each hue"),
				boolean("normalize", "Stretch contrast").or("normalise").help("stretch the contrast"),
			).required(),
		),
		action: jobAction((*engine.Engine).AdjustImage),
	}
}

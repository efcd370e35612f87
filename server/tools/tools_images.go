package tools

import (
	"github.com/gemdeck/gemdeck/imaging"
	"github.com/gemdeck/gemdeck/server/engine"
)

func inputPath(about string) param { return path("input_path", about).or("input", "path", "image") }

func resize(usual imaging.Fit) param {
	return object("resize", "",
		integer("width", ""),
		integer("height", ""),
		choice("fit", "Default "+string(usual)+". cover crops, contain pads, fill stretches", imaging.Fits()...),
	)
}

func editTools() []Tool {
	return []Tool{{
		Name: "validate_image", Title: "Validate an image", set: setEdit, Effect: readsRemotely,
		About:  "Get an image's dimensions, format, transparency and background colour, and check that it decodes. Free. For what it shows, use analyze_image.",
		params: []param{path("path", "").or("input_path", "image").required()},
		action: jobAction((*engine.Engine).ValidateImage),
	}, {
		Name: "transform_image", Title: "Transform an image", set: setEdit, Effect: writesFiles,
		About: "Crop, resize, rotate or mirror one image, in that order. Free.",
		params: withOutput(
			inputPath("").required(),
			object("operations", "",
				object("crop", "", integer("left", ""), integer("top", ""), integer("width", "").required(), integer("height", "").required()),
				resize(imaging.FitInside),
				number("rotate", "Degrees clockwise"),
				flag("flip", "Top to bottom"),
				flag("flop", "Left to right"),
				text("background", "Colour behind; default transparent").or("background_color"),
			).required(),
		),
		action: jobAction((*engine.Engine).TransformImage),
	}, {
		Name: "adjust_image", Title: "Adjust an image", set: setEdit, Effect: writesFiles,
		About: "Filter a whole image: blur, sharpen, grayscale, tint, brightness. Free. To change one object, use generate_image.",
		params: withOutput(
			inputPath("").required(),
			object("adjustments", "",
				number("blur", "Sigma, 0.3-1000"),
				object("sharpen", "Unsharp mask; sigma alone will do",
					number("sigma", "0.5-10"), number("m1", ""), number("m2", ""), number("x1", ""), number("y2", ""), number("y3", "")),
				flag("grayscale", "").or("greyscale"),
				text("tint", "#hex"),
				number("brightness", "0-2; 1 is unchanged"),
				number("saturation", "0-2"),
				number("hue", "Degrees"),
				flag("normalize", "Stretch contrast").or("normalise"),
			).required(),
		),
		action: jobAction((*engine.Engine).AdjustImage),
	}, {
		Name: "composite_images", Title: "Composite images", set: setEdit, Effect: writesFiles,
		About: "Lay images on top of a base image, unscaled: a logo, watermark or badge. Free.",
		params: withOutput(
			path("base_image", "").or("input_path").required(),
			listOf(object("overlays", "",
				path("input", "").or("input_path", "path", "image").required(),
				choice("gravity", "Default center", imaging.Gravities()...),
				integer("left", "Pixels; beats gravity"),
				integer("top", ""),
				number("opacity", "0-1"),
				choice("blend", "", imaging.Blends()...),
			)).required(),
		),
		action: jobAction((*engine.Engine).CompositeImages),
	}, {
		Name: "combine_images", Title: "Combine images", set: setEdit, Effect: writesFiles,
		About: "Join images side by side in a row, column or grid: a sprite sheet or comparison. Free.",
		params: withOutput(
			listOf(path("images", "Or one folder or glob")).or("input_images", "input_paths").required(),
			choice("direction", "", imaging.Directions()...),
			integer("columns", "Of a grid"),
			integer("gap", "Pixels"),
			choice("align", "", imaging.Alignments()...),
			text("background_color", "Default transparent").or("background"),
		),
		action: jobAction((*engine.Engine).CombineImages),
	}, {
		Name: "batch_process", Title: "Process many images", set: setEdit, Effect: writesFiles,
		About: "Resize, convert or compress many images at once: a folder, glob or list. Free.",
		params: []param{
			inputPath("Folder or glob"),
			listOf(path("input_paths", "")).or("images", "inputs"),
			path("output_dir", "").or("output_path").required(),
			object("operations", "",
				resize(imaging.FitCover),
				text("format", "Such as webp"),
				integer("quality", "1-100"),
				text("prefix", "For file names"),
				text("suffix", ""),
			).required(),
			integer("quality", ""),
			flag("overwrite", ""),
			flag("preview", ""),
		},
		action: jobAction((*engine.Engine).BatchProcess),
	}, {
		Name: "convert_image", Title: "Convert an image", set: setEdit, Effect: writesFiles,
		About: "Save one image or data URI as png, jpg, webp, avif, gif, tiff, bmp, heic, ico or svg; make a favicon or icon set; or compress to a file size. Free.",
		params: withOutput(
			inputPath("").required(),
			text("format", "If output_path has no extension"),
			listOf(integer("sizes", "Square icons: one .ico, else name-16.png…")),
			integer("max_bytes", "Best quality that fits"),
		),
		action: jobAction((*engine.Engine).ConvertImage),
	}, {
		Name: "make_transparent", Title: "Remove a background", set: setEdit, Effect: writesFiles,
		About: "Remove a flat-colour background, with soft edges. Free. For a busy background use generate_image with transparent.",
		params: withOutput(
			inputPath("File, folder or glob").required(),
			text("background_color", "Default: found at the border"),
			number("tolerance", "0-100, default 10"),
			flag("everywhere", "Also inside the subject"),
		),
		action: jobAction((*engine.Engine).MakeTransparent),
	}}
}

package tools

import (
	"github.com/gemdeck/gemdeck/server/imagegen"
	"github.com/gemdeck/gemdeck/server/output"
)

func generateImage() Tool {
	return Tool{
		Name: "generate_image", Title: "Generate an image", set: setImage, Effect: writesFiles,
		About: "Create a picture from a prompt with Gemini, or edit, restyle or merge input_images by describing the change. " +
			"Saves it and returns its path. Paid. To only crop, resize, overlay or convert, use the free tools.",
		Command: Command{
			Use: "generate [PROMPT]", Short: "Generate, edit or compose images",
			Long: "Generate images from a prompt, or edit and compose the ones given with --ref. It prints each saved path.\n" +
				"With - as PROMPT, or with neither PROMPT nor --ref, the prompt is read from stdin.",
			Example: `  gemdeck generate "a lighthouse at dusk" --out hero.jpg --width 1200 --height 630
  gemdeck generate "make it winter" --ref photo.jpg --out winter.png --count 4
  gemdeck generate --prompts-file products.csv --ref style.png --out pictures`,
		},
		params: withModel(withOutput(
			question("What to draw or change").operand(),
			listOf(path("input_images", "To edit or draw from; without a prompt, the first takes the others' style")).asReferences().
				flag("ref").help("`image` to edit or draw from; repeatable"),
			path("output_dir", "Folder for a new unique name").or("out_dir", "output_folder", "output_directory").noFlag(),
			path("prompts_file", "Many at once, into output_dir: CSV or JSONL with prompt, name and any argument here, or a prompt a line. A repeat pays only for missing or changed rows").
				or("prompt_file", "prompts_path", "csv").help("make a picture for each row of a CSV, JSON Lines or text `file`, in the folder --out").
				doc("A [list](lists.md) of up to 10,000 pictures, saved in `output_dir`. The other arguments are the rows' defaults"),
			integer("count", "Variations: name-1, name-2…").or("n", "num_images", "number_of_images", "variations").between(1, imagegen.MaxVariations).
				shorthand("n").help("number of variations, up to 10").usually(1),
			text("aspect_ratio", "Such as 1:1, 16:9, 3:4").or("aspect", "ratio").token().flag("aspect").help("aspect ratio, such as 16:9"),
			choice("image_size", "Default 1K", "512", "1K", "2K", "4K", "8K").or("size", "resolution").token().flag("size").usually("1K"),
			pixels("width", "Exact pixels; crops, never stretches").between(1, output.MaxSide).help("exact width in pixels"),
			pixels("height", "").between(1, output.MaxSide).help("exact height in pixels"),
			pixels("max_width", "Shrink to fit").help("shrink to this width"),
			pixels("max_height", "").help("shrink to this height"),
			boolean("transparent", "Real alpha, on any model").or("make_transparent", "transparent_background").help("give the picture a transparent background"),
			path("mask", "White marks what to edit in the first input image").or("mask_image").
				help("`image` that is white where the first --ref may change"),
			grounding(),
		)...),
		action: jobAction(runGenerateImage),
	}
}

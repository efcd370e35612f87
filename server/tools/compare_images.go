package tools

import "github.com/gemdeck/gemdeck/server/engine"

func compareImages() Tool {
	return Tool{
		Name: "compare_images", Title: "Compare two images", set: setEdit, Effect: writesFiles,
		About: "Find whether and where two images or screenshots differ, ignoring anti-aliasing and JPEG noise. Free.",
		Command: Command{
			Parent: "image", Use: "compare BEFORE AFTER", Short: "Find what changed between two images",
			Example: "  gemdeck image compare before.png after.png --out changes.png",
		},
		params: []param{
			listOf(path("images", "Before, after")).or("input_images", "input_paths").required().operand(),
			outputPath("Saves the changes, marked").help("file to write the second image to, with the changes marked"),
			overwrite("").unlisted(),
			boolean("preview", "").noFlag().doc("Adds a thumbnail of the marked picture"),
		},
		action: jobAction((*engine.Engine).CompareImages),
	}
}

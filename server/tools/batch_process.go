package tools

import (
	"github.com/gemdeck/gemdeck/imaging"
	"github.com/gemdeck/gemdeck/server/engine"
)

func batchProcess() Tool {
	return Tool{
		Name: "batch_process", Title: "Process many images", set: setEdit, Effect: writesFiles,
		About: "Resize, convert or compress many images at once: a folder, glob or list. Free.",
		Command: Command{
			Parent: "image", Use: "batch FOLDER|GLOB|FILE... --out FOLDER", Short: "Resize, convert or compress many images",
			Example: "  gemdeck image batch photos --width 1600 --format webp --out site/img",
		},
		params: []param{
			inputPath("Folder or glob").or("input_dir", "input_folder", "input_directory", "folder", "directory", "glob").noFlag(),
			listOf(path("input_paths", "")).or("images", "inputs", "files", "paths").operand(),
			path("output_dir", "").or("output_path", "out_dir", "output_folder", "output_directory").required().
				flag("out").shorthand("o").help("`folder` to write to"),
			object("operations", "",
				trim(),
				resize(imaging.FitCover),
				text("format", "Such as webp").or("output_format").token().help("such as webp (default each image's own)"),
				integer("quality", "1-100").help("1 to 100, for lossy formats"),
				text("prefix", "For file names").help("put before each name"),
				text("suffix", "").help("put after each name"),
			).required(),
			integer("quality", "").noFlag().unlisted(),
			overwrite("").help("replace media files that are there, keeping copies"),
			boolean("preview", "").noFlag(),
		},
		action: jobAction((*engine.Engine).BatchProcess),
	}
}

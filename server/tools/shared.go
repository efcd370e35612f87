package tools

import (
	"github.com/gemdeck/gemdeck/imaging"
	"github.com/gemdeck/gemdeck/providers"
)

// withModel adds the arguments that every paid tool takes.
func withModel(params ...param) []param {
	return withModelAnd(boolean("economy", "Half price, slower").help("pay half, and wait longer").
		doc("[Half the price](budget.md#half-price), for a wait of minutes for words and up to a day for pictures"), params...)
}

// withFullPriceModel is withModel for a tool whose models have no economy price. It takes the argument only to say so.
func withFullPriceModel(params ...param) []param {
	return withModelAnd(boolean("economy", "").unlisted().noFlag().doc("Refused: no model has an economy price for this"), params...)
}

func withModelAnd(economy param, params ...param) []param {
	return append(params,
		text("model", "See list_models").or("model_id", "model_name").token().shorthand("m").help("model id; gemdeck models lists them").
			doc("An id from `list_models`. One that the catalogue lacks is sent as given, unless a budget is set"),
		choice("backend", "", providers.Backends()...).or("provider").unlisted().help(providers.BackendChoices(nil)).doc("See [backends](backends.md)"),
		boolean("confirm_paid", "User accepts a premium price").help("accept the price of a premium model").
			doc("Accepts the price of a [premium model](budget.md)"),
		economy,
		boolean("dry_run", "Only estimate the cost").help("check and price the call, and send nothing").
			doc("Checks everything and returns `estimate_usd`. Needs no key"),
	)
}

// withOutput adds the arguments that every tool takes that writes pictures.
func withOutput(params ...param) []param {
	return append(params,
		outputPath("Extension sets the format").help("file to write, whose extension decides the format, or a folder").
			doc("The extension decides the format, whatever the model returned. Bytes that already match are saved untouched. "+
				"Missing folders are made. A folder, or no path, gives the file a new name there or in the outputs folder"),
		integer("quality", "").between(1, 100).inPercent().help("1 to 100, for lossy formats").doc("Lossless formats ignore it"),
		overwrite("Default true, with a backup").
			doc("True by default: a media file that is there is first copied to `~/.gemdeck/replaced/`. False refuses. Any other file is never replaced"),
		boolean("preview", "Also return a thumbnail").noFlag().doc("Adds one JPEG of at most 512 px and 100 KB: a contact sheet for several pictures"),
		boolean("inline", "Also return the file").unlisted().noFlag().doc("Adds the file itself, up to 700 KB"),
	)
}

func question(about string) param {
	return text("prompt", about).or("instruction", "question", "query")
}

// withAnswer adds the arguments that every tool takes that answers in words. files says what output_path can be.
func withAnswer(files string, params ...param) []param {
	return withModel(append(params,
		document("json_schema", "JSON Schema for the answer").or("schema", "response_schema").
			help("JSON Schema that the answer must follow, as `JSON` text"),
		outputPath(files).help("`file` to write the answer to; for sound and video, .srt and .vtt give subtitles").
			doc("Writes the [answer as a file](media.md#answers), and returns its `text_path`"),
		overwrite("").unlisted().help("replace a text that gemdeck wrote, keeping a copy").doc("False refuses to replace even a text that gemdeck wrote"),
		choice("thinking", "", providers.ThinkingLevels()...).or("thinking_level", "reasoning_effort").token().
			doc("How hard the model thinks. Each model has some of these levels"),
		integer("max_output_tokens", "").or("max_tokens").help("longest answer, thinking included").
			doc("Thinking included. The default [leaves room](media.md#answers) for both"),
	)...)
}

func grounding() param {
	return boolean("grounding", "Use Google Search; costs extra").or("google_search", "use_google_search", "web_search").
		help("let the model search the web, at extra cost")
}

func inputPath(about string) param { return path("input_path", about).asPictureSource() }

func outputPath(about string) param {
	return path("output_path", about).or("out", "save_path", "save_to", "destination", "dest").flag("out").shorthand("o")
}

func overwrite(about string) param {
	return boolean("overwrite", about).help("replace a media file that is there, keeping a copy").usually(true)
}

func trim() param {
	return boolean("trim", "Cut empty borders").help("cut away a border that is clear or of one colour")
}

func resize(usual imaging.Fit) param {
	return object("resize", "",
		pixels("width", "").or("w").help("resize to this many `pixels` across"),
		pixels("height", "").or("h").help("resize to this many `pixels` down"),
		choice("fit", "Default "+string(usual)+". cover crops, contain pads, fill stretches", imaging.Fits()...).usually(usual),
		boolean("pixelated", "For pixel art").or("nearest").help("keep edges hard, for pixel art"),
	)
}

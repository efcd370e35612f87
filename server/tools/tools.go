// Package tools is the tool table. A tool's row is its one declaration, and
// every front end reads its arguments through [Tool.Parse].
package tools

import (
	"slices"

	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/server/engine"
)

// Toolsets, for serve --toolsets.
const (
	setImage   = "image"
	setAnalyze = "analyze"
	setText    = "text"
	setSpeech  = "speech"
	setVideo   = "video"
	setEdit    = "edit"
	setManage  = "manage"
)

// Instructions is what a client is told about the tools as a whole.
const Instructions = `gemdeck gives you Google's Gemini models for images, audio, video and text, and free local image editing.
Results are files: you get paths, and pixels only with preview. Pass output_path to put one where the project needs it; its extension decides the format.
Inputs are paths, http(s) URLs or data URIs. Relative paths start from the project folder.
Model calls spend the owner's money under a daily budget that you cannot raise. dry_run prices a call for free. Set confirm_paid only after the user agrees to the stated cost.
A result with status "running" is not finished: call get_job with its job_id, and do not repeat the call.`

// All is the tool table. Every byte of it costs each agent context, so keep it terse.
func All() []Tool {
	return slices.Concat(modelTools(), mediaTools(), editTools(), manageTools())
}

// withModel adds the arguments that every paid tool takes.
func withModel(params ...param) []param {
	return append(params,
		text("model", "See list_models"),
		choice("backend", "", engine.Backends()...),
		flag("confirm_paid", "User accepts a premium price"),
		flag("dry_run", "Only estimate the cost"),
	)
}

// withOutput adds the arguments that every tool takes that writes pictures.
func withOutput(params ...param) []param {
	return append(params,
		path("output_path", "Extension sets the format"),
		integer("quality", "").between(1, 100),
		flag("overwrite", "Default true, with a backup"),
		flag("preview", "Also return a thumbnail"),
		flag("inline", "Also return the file"),
	)
}

func question(about string) param { return text("prompt", about).or("instruction", "question") }
func jsonSchema() param           { return document("json_schema", "JSON Schema for the answer") }
func grounding() param            { return flag("grounding", "Use Google Search; costs extra") }

func modelTools() []Tool {
	return []Tool{{
		Name: "generate_image", Title: "Generate an image", set: setImage, Effect: writesFiles,
		About: "Create a picture from a prompt with Gemini, or edit, restyle or merge input_images by describing the change. " +
			"Saves it and returns its path. Paid. To only crop, resize, overlay or convert, use the free tools.",
		params: withModel(withOutput(
			question("What to draw or change"),
			listOf(path("input_images", "To edit or draw from; without a prompt, the first takes the others' style")).or("images", "input_image"),
			path("output_dir", "Folder for a new unique name"),
			integer("count", "Variations: name-1, name-2…").or("n").between(1, engine.MaxVariations),
			text("aspect_ratio", "Such as 1:1, 16:9, 3:4"),
			choice("image_size", "Default 1K", "512", "1K", "2K", "4K", "8K"),
			integer("width", "Exact pixels; crops, never stretches").between(1, engine.MaxSide),
			integer("height", "").between(1, engine.MaxSide),
			integer("max_width", "Shrink to fit"),
			integer("max_height", ""),
			flag("transparent", "Real alpha, on any model").or("make_transparent"),
			path("mask", "White marks what to edit in the first input image"),
			grounding(),
		)...),
		action: jobAction((*engine.Engine).GenerateImage),
	}, {
		Name: "analyze_image", Alias: "vision.analyze", Title: "Analyze images", set: setAnalyze, Effect: asksModel,
		About: "Look at photos or screenshots with Gemini: describe, read text, compare or answer a question. Paid, usually under a cent.",
		params: withModel(
			listOf(path("images", "Up to 10")).or("input_images", "image", "file").required(),
			question("Default: describe"),
			jsonSchema(),
		),
		action: jobAction((*engine.Engine).AnalyzeImage),
	}, {
		Name: "generate_text", Alias: "gemini.generateText", Title: "Generate text", set: setText, Effect: asksModel,
		About: "Ask a Gemini model for text: a draft, a second opinion, or an answer from web search. Reads no files. Paid.",
		params: withModel(
			question("").required(),
			text("system", "System instruction"),
			number("temperature", "").between(0, engine.MaxTemperature),
			integer("max_output_tokens", "Default 8192, thinking included"),
			jsonSchema(),
			grounding(),
		),
		action: jobAction((*engine.Engine).GenerateText),
	}}
}

func manageTools() []Tool {
	return []Tool{{
		Name: "list_models", Title: "List models", set: setManage, Effect: readsRemotely,
		About: "List models with their capabilities and prices, and the current defaults.",
		params: []param{
			choice("capability", "", providers.Capabilities()...),
			choice("provider", "", engine.Backends()...).or("backend"),
			flag("include_paid", "Default true; false lists only free-tier models"),
			flag("live", "Compare with the backend's own list, at no cost"),
		},
		action: queryAction((*engine.Engine).ListModels),
	}, {
		Name: "set_model", Title: "Set a default model", set: setManage, Effect: changesState,
		About:  "Change the default model for a task until this server stops. For one call, pass model.",
		params: []param{choice("task", "", engine.Tasks()...).required(), text("model", "").required()},
		action: queryAction((*engine.Engine).SetModel),
	}, {
		Name: "get_status", Title: "Get status", set: setManage, Effect: readsRemotely,
		About:  "Show the credential's source, the default models and what is left of today's budget.",
		params: []param{flag("check", "Test the key, for free")},
		action: queryAction((*engine.Engine).GetStatus),
	}, {
		Name: "get_usage_stats", Title: "Get usage", set: setManage, Effect: readsLocally,
		About: "Calls, tokens and estimated cost by model, tool, backend and client.",
		params: []param{
			text("since", "YYYY-MM-DD, inclusive"),
			text("until", "YYYY-MM-DD, inclusive"),
			flag("by_day", ""),
		},
		action: queryAction((*engine.Engine).UsageStats),
	}, {
		Name: "get_job", Title: "Get a job", Effect: changesState,
		About: `Wait for the result of a call that returned status "running", or cancel it. Without job_id, lists jobs.`,
		params: []param{
			text("job_id", "").or("id"),
			number("wait_seconds", "Default and most: 50; 0 only looks"),
			flag("cancel", "Stop what is not yet paid for"),
		},
		action: queryAction((*engine.Engine).GetJob),
	}}
}

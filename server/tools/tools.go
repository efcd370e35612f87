// Package tools is the tool table. A tool's row is its one declaration: it gives
// the MCP schema, the shell command and the reference in docs/tools.md. Both
// front ends read their arguments through the same normalising.
//
// A new argument is a field in the engine's request and a line in the row. A
// new tool is a method of the engine and a row, named in [All].
package tools

import (
	"fmt"
	"slices"
	"strings"
)

// Instructions is what a client is told about the tools as a whole.
const Instructions = `gemdeck gives you Google's Gemini models for images, audio, video and text, and free local image editing.
Results are files: you get paths, and pixels only with preview. Pass output_path to put one where the project needs it; its extension decides the format.
Inputs are paths, http(s) URLs or data URIs. Relative paths start from the project folder.
Model calls spend the owner's money under limits that you cannot raise. dry_run prices a call for free. Set confirm_paid only after the user agrees to the stated cost.
A result with status "running" is not finished: call get_job with its job_id, and do not repeat the call.`

// All returns the tool table. Every listed byte of it costs each agent context, so keep it terse.
func All() []Tool {
	return []Tool{
		generateImage(),
		analyzeImage(),
		generateText(),
		analyzeAudio(),
		analyzeVideo(),
		analyzeDocument(),
		generateSpeech(),
		generateVideo(),
		validateImage(),
		transformImage(),
		adjustImage(),
		compositeImages(),
		combineImages(),
		batchProcess(),
		convertImage(),
		makeTransparent(),
		compareImages(),
		ListModels(),
		setModel(),
		getStatus(),
		GetUsageStats(),
		getJob(),
		getHistory(),
	}
}

// WithCommands returns the rows that declare a shell command.
func WithCommands() []Tool {
	return slices.DeleteFunc(append(All(), analyzeFiles()), func(t Tool) bool { return t.Command.Use == "" })
}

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

// Toolsets lists the groups of tools that a server can be narrowed to.
func Toolsets() []string {
	return []string{setImage, setAnalyze, setText, setSpeech, setVideo, setEdit, setManage}
}

// InSets returns the tools of the named sets, or all when none is named.
func InSets(sets []string) ([]Tool, error) {
	if len(sets) == 0 {
		return All(), nil
	}
	wanted := map[string]bool{"": true}
	for _, set := range sets {
		set = strings.ToLower(strings.TrimSpace(set))
		if !slices.Contains(Toolsets(), set) {
			return nil, fmt.Errorf("unknown toolset %q; choose from %s", set, strings.Join(Toolsets(), ", "))
		}
		wanted[set] = true
	}
	return slices.DeleteFunc(All(), func(t Tool) bool { return !wanted[t.set] }), nil
}

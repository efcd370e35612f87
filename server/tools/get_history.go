package tools

import "github.com/gemdeck/gemdeck/server/engine"

func getHistory() Tool {
	return Tool{
		Name: "get_history", Title: "Get history", set: setManage, Effect: readsLocally,
		About: "Find this project's earlier results and their prompts. Use a version's kept_at, else path, as an input.",
		params: []param{
			text("query", "Words of a prompt or name").or("words", "search", "q", "prompt").
				doc("Each word must begin a word of a prompt, tool, model or file name. See [history](history.md)"),
			path("path", "Gives the steps that made this file").or("file", "input_path", "image"),
			integer("limit", "").between(1, 200).unlisted().doc("20 by default"),
		},
		action: jobAction((*engine.Engine).GetHistory).quick(),
	}
}

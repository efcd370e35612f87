package tools

import "github.com/gemdeck/gemdeck/server/engine"

func generateText() Tool {
	return Tool{
		Name: "generate_text", Alias: "gemini.generateText", Title: "Generate text", set: setText, Effect: asksModel,
		About: "Ask a Gemini model for text: a draft, a second opinion on the project's files, or an answer from web search. Paid.",
		Command: Command{
			Use: "text [PROMPT]", Short: "Ask a model for text",
			Long: "Ask a model for text. Whatever is piped in follows PROMPT, or is the prompt.",
			Example: `  gemdeck text "Name three uses for a brick"
  git diff | gemdeck text "Write a commit message for this diff"`,
			appendsPiped: true,
		},
		params: withAnswer("Save the answer",
			question("").required().operand(),
			listOf(path("files", "Paths or globs of code or text to send")).or("file", "paths").flag("file").shorthand("f").
				help("text `file`, folder or glob of the project to send; repeatable").doc("Paths, folders or globs of [the project's text files](media.md#project-files)"),
			text("system", "System instruction").or("system_prompt", "system_instruction"),
			number("temperature", "").between(0, engine.MaxTemperature).help("0 to 2").usually(1),
			grounding(),
		),
		action: jobAction((*engine.Engine).GenerateText),
	}
}

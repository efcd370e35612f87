package tools

import "github.com/gemdeck/gemdeck/server/engine"

func generateText() Tool {
	return Tool{
		Name: "generate_text", Alias: "gemini.generateText", Title: "Generate text", set: setText, Effect: asksModel,
		About: "Ask a Gemini model for text: a draft, a second opinion, or an answer from web search. Reads no files. Paid.",
		Command: Command{
			Use: "text [PROMPT]", Short: "Ask a model for text",
			Long: "Ask a model for text. Whatever is piped in follows PROMPT, or is the prompt.",
			Example: `  gemdeck text "Name three uses for a brick"
  git diff | gemdeck text "Write a commit message for this diff"`,
			appendsPiped: true,
		},
		params: withModel(
			question("").required().operand(),
			text("system", "System instruction").or("system_prompt", "system_instruction"),
			number("temperature", "").between(0, engine.MaxTemperature).help("0 to 2").usually(1),
			integer("max_output_tokens", "Default 8192, thinking included").or("max_tokens").
				help("longest answer, thinking included (default 8192)"),
			jsonSchema(),
			grounding(),
		),
		action: jobAction((*engine.Engine).GenerateText),
	}
}

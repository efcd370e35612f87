package tools

import "github.com/gemdeck/gemdeck/server/engine"

func generateSpeech() Tool {
	return Tool{
		Name: "generate_speech", Title: "Generate speech", set: setSpeech, Effect: writesFiles,
		About: "Text to speech: read text aloud into a WAV file. Paid.",
		Command: Command{
			Use: "speak [TEXT]", Short: "Read text aloud into a WAV file",
			Long: "Read text aloud into a WAV file, and print its path. Without TEXT, or with -, the text is read from stdin.",
			Example: `  gemdeck speak "The build has passed" --out passed.wav
  gemdeck speak --voice Puck --style "calm and slow" < chapter.txt`,
		},
		params: withFullPriceModel(
			text("text", "Spoken word for word").or("prompt", "input").required().operand(),
			text("voice", "Kore (default), Puck, Charon, Aoede…").or("voice_name").token().
				help("voice, such as Puck, Charon or Aoede").usually(engine.DefaultVoice),
			text("style", "How to say it, such as: calm, slow").help("how to speak; this is not read aloud"),
			outputPath(".wav").help(".wav file to write, or a folder"),
			overwrite(""),
		),
		action: jobAction((*engine.Engine).GenerateSpeech),
	}
}

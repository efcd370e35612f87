package tools

import (
	"github.com/gemdeck/gemdeck/server/engine"
	"github.com/gemdeck/gemdeck/server/speech"
)

func generateSpeech() Tool {
	return Tool{
		Name: "generate_speech", Title: "Generate speech", set: setSpeech, Effect: writesFiles,
		About: "Text to speech: read a text or dialogue of up to 100,000 characters into one sound file. Paid.",
		Command: Command{
			Use: "speak [TEXT]", Short: "Read text aloud into a sound file",
			Long: "Read text aloud into a sound file, and print its path. With -, or with neither TEXT nor --text-path, the text is read from stdin.",
			Example: `  gemdeck speak "The build has passed" --out passed.wav
  gemdeck speak --voice Puck --style "calm and slow" < chapter.txt`,
		},
		params: withFullPriceModel(
			text("text", "Spoken word for word").or("prompt", "input").operand(),
			path("text_path", "Or a text file of the project").or("file", "input_path").help("text `file` of the project to read"),
			text("voice", "Kore (default), Puck, Charon, Aoede…").or("voice_name").token().
				help("voice, such as Puck, Charon or Aoede").usually(speech.DefaultVoice),
			pairs("voices", `{"Ann":"Kore","Bob":"Puck"} reads lines such as "Ann: Hi"`).or("speakers").
				help("`voices` of a dialogue whose lines start with these names, as Ann=Kore,Bob=Puck"),
			text("style", "How to say it, such as: calm, slow").help("how to speak; this is not read aloud"),
			outputPath(".wav, .mp3, .m4a or .ogg").help(".wav, .mp3, .m4a or .ogg file to write, or a folder"),
			overwrite(""),
		),
		action: jobAction((*engine.Engine).GenerateSpeech),
	}
}

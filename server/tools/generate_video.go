package tools

import "github.com/gemdeck/gemdeck/server/engine"

func generateVideo() Tool {
	return Tool{
		Name: "generate_video", Title: "Generate a video", set: setVideo, Effect: writesFiles,
		About: "Create a short MP4 with sound from a prompt, or animate input_images. Takes minutes. Premium: get the user's consent, then set confirm_paid.",
		Command: Command{
			Use: "video [PROMPT]", Short: "Generate a short video with sound",
			Long: "Generate an MP4 file, and print its path. Without PROMPT, or with -, the prompt is read from stdin.\n" +
				"If this command is stopped, `gemdeck jobs` or any running gemdeck server collects the video.",
			Example: `  gemdeck video "waves at dusk" --dry-run
  gemdeck video "the boat sails away" --ref boat.jpg --duration 4 --out boat.mp4 --confirm-paid`,
		},
		params: withFullPriceModel(
			question("Scene, motion and sound").required().operand(),
			listOf(path("input_images", "")).asReferences().flag("ref").help("`image` to animate or draw from; repeatable"),
			integer("duration_seconds", "Default 8; 3 to 15 (Veo: 4, 6, 8)").or("duration", "seconds").inSeconds().
				flag("duration").help("length in `seconds`").usually(engine.DefaultVideoSeconds),
			text("aspect_ratio", "16:9 or 9:16").or("aspect", "ratio").token().flag("aspect").suggest("16:9", "9:16"),
			choice("resolution", "Default 720p", "360p", "720p", "1080p", "4k").help("360p, 720p, 1080p or 4k").usually(engine.DefaultResolution),
			outputPath(".mp4").help(".mp4 file to write, or a folder"),
			overwrite(""),
		),
		action: jobAction((*engine.Engine).GenerateVideo),
	}
}

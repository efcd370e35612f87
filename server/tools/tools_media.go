package tools

import "github.com/gemdeck/gemdeck/server/engine"

// mediaTools read and make sound and video, and read PDFs.
func mediaTools() []Tool {
	file := func(about string, aliases ...string) param {
		return path("file", about).or(append(aliases, "path", "file_path")...).required()
	}
	return []Tool{{
		Name: "analyze_audio", Title: "Analyze audio", set: setAnalyze, Effect: asksModel,
		About:  "Transcribe a sound recording, or answer a question about it. Paid.",
		params: withModel(file("mp3, wav, m4a, ogg, flac, aac, aiff", "audio"), question("Default: transcript"), jsonSchema()),
		action: jobAction((*engine.Engine).AnalyzeAudio),
	}, {
		Name: "analyze_video", Title: "Analyze a video", set: setAnalyze, Effect: asksModel,
		About: "Watch and listen to a video file or YouTube link: summarize, transcribe or answer a question. Paid.",
		params: withModel(
			file("Up to 2 GB, or a YouTube link", "video", "url"),
			question("Default: timed scenes and a summary"),
			text("start", "Seconds or MM:SS"),
			text("end", ""),
			jsonSchema(),
		),
		action: jobAction((*engine.Engine).AnalyzeVideo),
	}, {
		Name: "analyze_document", Title: "Analyze a PDF", set: setAnalyze, Effect: asksModel,
		About:  "Read a PDF, scans and charts included: summarize, extract data or answer a question. Paid.",
		params: withModel(file("PDF, up to 50 MB", "document", "pdf"), question("Default: summary"), jsonSchema()),
		action: jobAction((*engine.Engine).AnalyzeDocument),
	}, {
		Name: "generate_speech", Title: "Generate speech", set: setSpeech, Effect: writesFiles,
		About: "Text to speech: read text aloud into a WAV file. Paid.",
		params: withModel(
			text("text", "Spoken word for word").or("prompt").required(),
			text("voice", "Kore (default), Puck, Charon, Aoede…"),
			text("style", "How to say it, such as: calm, slow"),
			path("output_path", ".wav"),
			flag("overwrite", ""),
		),
		action: jobAction((*engine.Engine).GenerateSpeech),
	}, {
		Name: "generate_video", Title: "Generate a video", set: setVideo, Effect: writesFiles,
		About: "Create a short MP4 with sound from a prompt, or animate input_images. Takes minutes. Premium: get the user's consent, then set confirm_paid.",
		params: withModel(
			question("Scene, motion and sound").required(),
			listOf(path("input_images", "")).or("images", "image"),
			integer("duration_seconds", "Default 8; 3 to 15 (Veo: 4, 6, 8)").or("duration"),
			text("aspect_ratio", "16:9 or 9:16"),
			choice("resolution", "Default 720p", "360p", "720p", "1080p", "4k"),
			path("output_path", ".mp4"),
			flag("overwrite", ""),
		),
		action: jobAction((*engine.Engine).GenerateVideo),
	}}
}

package tools

import (
	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/server/engine"
)

func analyzeImage() Tool {
	return Tool{
		Name: "analyze_image", Alias: "vision.analyze", Title: "Analyze images", set: setAnalyze, Effect: asksModel,
		About: "Look at photos or screenshots with Gemini: describe, read text, compare, find things or answer a question. Paid, usually under a cent.",
		params: withAnswer("Save the answer",
			listOf(path("images", "Up to 10, or a glob")).asPictureSource().required().operand(),
			analysisQuestion("Default: describe"),
			each("Answer per file of a folder or glob, up to 10,000, into output_path (.json or .csv)"),
			boolean("locate", "Return pixel boxes of what the prompt names").help("find what the prompt names in images, as boxes in pixels"),
			boolean("preview", "Draw the boxes on a thumbnail").noFlag(),
		),
		action: jobAction(runAnalyzeImage),
	}
}

func analyzeAudio() Tool {
	return Tool{
		Name: "analyze_audio", Title: "Analyze audio", set: setAnalyze, Effect: asksModel,
		About: "Transcribe a recording or meeting, or answer a question about it. Of a video, sends only the sound. Model gemini-transcribe-1 gives speakers and times. Paid.",
		params: withAnswer("Save the answer; .srt or .vtt for subtitles",
			mediaFile("Sound or video").or("audio"),
			analysisQuestion("Default: transcript"),
			each("Per file of a folder or glob, into output_path (.json or .csv)"),
		),
		action: mediaAction(providers.Audio, (*engine.Engine).AnalyzeAudio),
	}
}

func analyzeVideo() Tool {
	return Tool{
		Name: "analyze_video", Title: "Analyze a video", set: setAnalyze, Effect: asksModel,
		About: "Watch and listen to a video file or YouTube link: summarize, transcribe or answer a question. Paid.",
		params: withAnswer("Save the answer; .srt or .vtt for subtitles",
			mediaFile("Up to 2 GB, or a YouTube link").or("video", "youtube_url"),
			analysisQuestion("Default: timed scenes and a summary"),
			each("Per file of a folder or glob, into output_path (.json or .csv)"),
			text("start", "Seconds or MM:SS").or("start_time").help("where in a video to start, as seconds or `MM:SS`"),
			text("end", "").or("end_time").help("where in a video to end, as seconds or `MM:SS`"),
		),
		action: mediaAction(providers.Video, (*engine.Engine).AnalyzeVideo),
	}
}

func analyzeDocument() Tool {
	return Tool{
		Name: "analyze_document", Title: "Analyze a PDF", set: setAnalyze, Effect: asksModel,
		About: "Read a PDF, scans and charts included: summarize, extract data or answer a question. Paid.",
		params: withAnswer("Save the answer",
			mediaFile("PDF, up to 50 MB").or("document", "pdf"),
			analysisQuestion("Default: summary"),
			each("Per file of a folder or glob, into output_path (.json or .csv)"),
		),
		action: mediaAction(providers.Document, (*engine.Engine).AnalyzeDocument),
	}
}

func mediaFile(about string) param {
	return path("file", about).asSource("media").required().operand()
}

func analysisQuestion(about string) param {
	return question(about).shorthand("p").help("what to ask; - reads it from stdin").dashReadsStdin()
}

package providers

// Capabilities lists everything that a model can be known to do.
func Capabilities() []Capability {
	return []Capability{
		CanText, CanAnalyzeImage, CanAnalyzeAudio, CanAnalyzeVideo, CanAnalyzePDF,
		CanGenerateImage, CanEditImage, CanTransparent, CanMask, CanGround, CanSpeak, CanGenerateVideo,
	}
}

package providers

// Capability is something that a model can do.
type Capability string

// The capabilities that tools ask for.
const (
	CanText          Capability = "text"
	CanAnalyzeImage  Capability = "analyze_image"
	CanAnalyzeAudio  Capability = "analyze_audio"
	CanAnalyzeVideo  Capability = "analyze_video"
	CanAnalyzePDF    Capability = "analyze_pdf"
	CanGenerateImage Capability = "generate_image"
	CanEditImage     Capability = "edit_image"
	CanTransparent   Capability = "transparent_background"
	CanMask          Capability = "mask_edit"
	CanUpscale       Capability = "upscale"
	CanTranscribe    Capability = "transcribe"
	CanGround        Capability = "search_grounding"
	CanSpeak         Capability = "speech"
	CanGenerateVideo Capability = "generate_video"
)

// Capabilities lists everything that a model can be known to do.
func Capabilities() []Capability {
	return []Capability{
		CanText, CanAnalyzeImage, CanAnalyzeAudio, CanAnalyzeVideo, CanAnalyzePDF, CanTranscribe,
		CanGenerateImage, CanEditImage, CanTransparent, CanMask, CanUpscale, CanGround, CanSpeak, CanGenerateVideo,
	}
}

package providers

// The models that serve when neither the owner nor the call names one. A video's is in its backend's [Descriptor].
const (
	DefaultTextModel   = "gemini-3.5-flash-lite"
	DefaultImageModel  = "gemini-nano-banana-2.1"
	DefaultSpeechModel = "gemini-3.8-flash-lite-tts"
)

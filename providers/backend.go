package providers

import (
	"fmt"
	"slices"
	"strings"
)

// Backend names a service that runs models.
type Backend string

// The supported backends.
const (
	Gemini     Backend = "gemini"
	Vertex     Backend = "vertex"
	OpenRouter Backend = "openrouter"
)

// A Descriptor is what the rest of gemdeck knows about a backend. Code outside
// an adapter asks the descriptor, and does not compare names.
type Descriptor struct {
	Name    Backend
	Aliases []string // other spellings of Name that users may type
	Title   string   // the service, as people call it

	// CredentialName is what people call the thing that opens the backend.
	CredentialName string
	// UsesProject is set when that is a Google Cloud project, and not a key.
	UsesProject bool
	// KeyVariables may hold the key, strongest first.
	KeyVariables []string
	// KeyPage is where a user gets a key, and KeyPattern is a regular expression for one.
	KeyPage, KeyPattern string
	// CredentialHelp tells someone who is signing in where to get the credential.
	CredentialHelp string
	// SignInHelp is the error for a call that finds no credential.
	SignInHelp string

	// URL is the service's usual address. URLVariable, or the setting NAME.base_url, replaces it.
	URL, URLVariable string

	// VendorPrefix comes before the ids of Google's models.
	VendorPrefix string
	// ListsPrices is set when the backend's own list, and not the catalogue, says what it serves and charges.
	ListsPrices bool
	// ReportsCost is set when every reply states what it cost.
	ReportsCost bool
	// BillsSearchResults is set when the pages found for a grounded prompt are billed as input.
	BillsSearchResults bool

	// SellsFlex and SellsBatches are set when the backend has that half-price [Tier].
	SellsFlex, SellsBatches bool
	// StopsCacheWrites is set when a request can ask not to be written to the cache.
	StopsCacheWrites bool

	// Speaks is set when the backend generates speech.
	Speaks bool
	// VideoModel generates videos by default. It is empty when the backend generates none.
	VideoModel string
	// StoresVideos is set when the service keeps a generated video and its request.
	StoresVideos bool

	// TakesUploads is set when a file that is too large for a request can be sent ahead of it.
	TakesUploads bool
	// ReadsCloudStorage is set when a gs:// address can stand for a file.
	ReadsCloudStorage bool
	// ClipsVideo is set when a request can name a part of a video.
	ClipsVideo bool
	// MaxImageBytes bounds one image in a request. Zero leaves only the request's own bound.
	MaxImageBytes int
	// MediaTypes lists all that the backend reads. Nil means whatever the model does.
	MediaTypes []string
}

// Descriptors lists the backends, in the order in which one becomes the default.
func Descriptors() []Descriptor {
	const geminiKeys, routerKeys = "https://aistudio.google.com/apikey", "https://openrouter.ai/keys"
	return []Descriptor{
		{
			Name: Gemini, Aliases: []string{"ais"}, Title: "Google AI Studio",
			CredentialName: "Gemini API key",
			KeyVariables:   []string{"GEMINI_API_KEY", "GOOGLE_AI_API_KEY", "GOOGLE_API_KEY"},
			KeyPage:        geminiKeys, KeyPattern: `AIza[\w-]{35}|AQ\.[\w-]{40,}`,
			CredentialHelp: "Gemini API keys come from " + geminiKeys + ".",
			SignInHelp:     "no Gemini API key is set; get one at " + geminiKeys + ", then run `gemdeck login` or set GEMINI_API_KEY",
			URL:            "https://generativelanguage.googleapis.com", URLVariable: "GOOGLE_GEMINI_BASE_URL",
			Speaks: true, VideoModel: "gemini-omni-1.2-flash", StoresVideos: true,
			TakesUploads: true, ClipsVideo: true,
			SellsFlex: true, SellsBatches: true, StopsCacheWrites: true,
		},
		{
			Name: Vertex, Title: "Vertex AI",
			CredentialName: "Vertex AI credential", UsesProject: true,
			CredentialHelp: "Vertex AI takes a Google Cloud project, and a service account's file or `gcloud auth application-default login`.",
			SignInHelp:     "no Vertex AI project is set; run `gemdeck login --backend vertex`, or set GOOGLE_CLOUD_PROJECT",
			URL:            "https://aiplatform.googleapis.com", URLVariable: "GOOGLE_VERTEX_BASE_URL",
			Speaks: true, VideoModel: "veo-3.1-fast-generate-001",
			ReadsCloudStorage: true, ClipsVideo: true, MaxImageBytes: 7_000_000,
			SellsFlex: true,
		},
		{
			Name: OpenRouter, Title: "OpenRouter",
			CredentialName: "OpenRouter key",
			KeyVariables:   []string{"OPENROUTER_API_KEY"},
			KeyPage:        routerKeys, KeyPattern: `sk-or-[\w-]{29,}`,
			CredentialHelp: "OpenRouter keys come from " + routerKeys + ".",
			SignInHelp:     "no OpenRouter key is set; run `gemdeck login --backend openrouter`, or set OPENROUTER_API_KEY",
			URL:            "https://openrouter.ai", URLVariable: "OPENROUTER_BASE_URL",
			VendorPrefix: "google/", ListsPrices: true, ReportsCost: true, BillsSearchResults: true,
			MediaTypes: []string{
				"image/png", "image/jpeg", "image/webp", "application/pdf",
				"audio/mpeg", "audio/mp4", "audio/wav", "audio/aiff", "audio/aac", "audio/ogg", "audio/flac",
				"video/mp4", "video/mpeg", "video/webm", "video/quicktime",
			},
		},
	}
}

// Backends lists the names of [Descriptors].
func Backends() []Backend {
	var names []Backend
	for _, d := range Descriptors() {
		names = append(names, d.Name)
	}
	return names
}

// Descriptor describes the backend. An unknown one can do nothing.
func (b Backend) Descriptor() Descriptor {
	for _, d := range Descriptors() {
		if d.Name == b {
			return d
		}
	}
	return Descriptor{Name: b, Title: string(b)}
}

// Reads reports whether the backend passes a media type on to a model.
func (d Descriptor) Reads(mime string) bool {
	return d.MediaTypes == nil || slices.Contains(d.MediaTypes, mime)
}

// ParseBackend returns the backend that name means. Its error continues a
// sentence that starts with what was being set.
func ParseBackend(name string) (Backend, error) {
	name = strings.ToLower(strings.TrimSpace(name))
	for _, d := range Descriptors() {
		if name == string(d.Name) || slices.Contains(d.Aliases, name) {
			return d.Name, nil
		}
	}
	return "", fmt.Errorf("must be %s", BackendChoices(nil))
}

// BackendChoices words the backends that pass a test, as in "gemini or vertex". All pass a nil test.
func BackendChoices(test func(Descriptor) bool) string {
	var names []string
	for _, d := range Descriptors() {
		if test == nil || test(d) {
			names = append(names, string(d.Name))
		}
	}
	if last := len(names) - 1; last > 0 {
		return strings.Join(names[:last], ", ") + " or " + names[last]
	}
	return strings.Join(names, "")
}

package enginetest

import (
	"sync"

	"github.com/gemdeck/gemdeck/imaging"
	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/engine"
	"github.com/gemdeck/gemdeck/server/imagegen"
	"github.com/gemdeck/gemdeck/server/models"
	"github.com/gemdeck/gemdeck/server/output"
	"github.com/gemdeck/gemdeck/server/speech"
	"github.com/gemdeck/gemdeck/usage"
)

// SavedAs names the file of a result.
func SavedAs(path string) output.Options { return output.Options{OutputPath: path} }

// Must ends the test unless pictures were made.
func (r *Rig) Must(result *output.ImageResult, err error) *output.ImageResult {
	r.T.Helper()
	r.Check(err)
	return result
}

// ImageAt asks for one picture at path.
func ImageAt(path string) imagegen.Request {
	return imagegen.Request{Prompt: "a lighthouse", Options: output.Options{OutputPath: path}}
}

// Draw generates pictures.
func (r *Rig) Draw(req imagegen.Request) (*output.ImageResult, error) {
	return r.GenerateImage(r.T.Context(), call.Caller{Client: "tester"}, req)
}

// MustDraw is Draw that must succeed.
func (r *Rig) MustDraw(req imagegen.Request) *output.ImageResult {
	r.T.Helper()
	result, err := r.Draw(req)
	r.Check(err)
	return result
}

// AskFor generates text.
func (r *Rig) AskFor(prompt string, opts models.ModelOptions) (*engine.TextResult, error) {
	return r.GenerateText(r.T.Context(), call.Caller{Client: "tester"}, engine.GenerateTextRequest{Prompt: prompt, ModelOptions: opts})
}

// EstimateOf returns what a dry run says.
func (r *Rig) EstimateOf(req imagegen.Request) usage.Money {
	r.T.Helper()
	req.DryRun = true
	return *r.MustDraw(req).Estimate
}

// Analyze asks about a file of any kind.
func (r *Rig) Analyze(req engine.AnalyzeMediaRequest) (*engine.TextResult, error) {
	return r.AnalyzeFile(r.T.Context(), call.Caller{}, engine.AnalyzeFileRequest{AnalyzeMediaRequest: req})
}

// WavesVideo asks for a short video, and accepts its price.
func WavesVideo() engine.GenerateVideoRequest {
	return engine.GenerateVideoRequest{Prompt: "waves", DurationSeconds: 4, OutputPath: "waves.mp4", ModelOptions: models.ModelOptions{ConfirmPaid: true}}
}

// ModelTool calls one paid operation with the least that it needs.
type ModelTool struct {
	Name     string
	Backends []providers.Backend
	Output   string // the file that it leaves
	Call     func(*Rig, models.ModelOptions) error
}

// ModelTools lists every paid operation.
func ModelTools() []ModelTool {
	google := []providers.Backend{providers.Gemini, providers.Vertex}
	about := func(r *Rig, content string, opts models.ModelOptions) engine.AnalyzeMediaRequest {
		r.Write("input", []byte(content))
		return engine.AnalyzeMediaRequest{File: "input", ModelOptions: opts}
	}
	return []ModelTool{
		{"generate_text", providers.Backends(), "", func(r *Rig, opts models.ModelOptions) error {
			return ErrorOf(r.AskFor("Hello", opts))
		}},
		{"analyze_image", providers.Backends(), "", func(r *Rig, opts models.ModelOptions) error {
			r.Write("in.png", r.Encoded(Gradient(32, 32), imaging.PNG))
			return ErrorOf(r.AnalyzeImage(r.T.Context(), call.Caller{}, engine.AnalyzeImageRequest{Images: []string{"in.png"}, ModelOptions: opts}))
		}},
		{"analyze_audio", providers.Backends(), "", func(r *Rig, opts models.ModelOptions) error {
			const wav = "RIFF\x28\x00\x00\x00WAVEfmt \x10\x00\x00\x00\x01\x00\x01\x00\x40\x1f\x00\x00\x40\x1f\x00\x00\x01\x00\x08\x00data\x04\x00\x00\x00abcd"
			return ErrorOf(r.AnalyzeAudio(r.T.Context(), call.Caller{}, about(r, wav, opts)))
		}},
		{"analyze_video", providers.Backends(), "", func(r *Rig, opts models.ModelOptions) error {
			return ErrorOf(r.AnalyzeVideo(r.T.Context(), call.Caller{}, about(r, string(r.Read(r.SampleMedium("card.mp4"))), opts)))
		}},
		{"analyze_document", providers.Backends(), "", func(r *Rig, opts models.ModelOptions) error {
			return ErrorOf(r.AnalyzeDocument(r.T.Context(), call.Caller{}, about(r, "%PDF-1.4\n1 0 obj <</Type /Page>> endobj\n%%EOF\n", opts)))
		}},
		{"generate_image", providers.Backends(), "out.png", func(r *Rig, opts models.ModelOptions) error {
			return ErrorOf(r.Draw(imagegen.Request{Prompt: "Hills", Options: output.Options{OutputPath: "out.png"}, ModelOptions: opts}))
		}},
		{"generate_speech", google, "out.wav", func(r *Rig, opts models.ModelOptions) error {
			return ErrorOf(r.GenerateSpeech(r.T.Context(), call.Caller{}, engine.GenerateSpeechRequest{Script: speech.Script{Text: "Hello"}, OutputPath: "out.wav", ModelOptions: opts}))
		}},
		{"generate_video", google, "out.mp4", func(r *Rig, opts models.ModelOptions) error {
			opts.ConfirmPaid = true
			return ErrorOf(r.GenerateVideo(r.T.Context(), call.Caller{}, engine.GenerateVideoRequest{Prompt: "Hills", OutputPath: "out.mp4", ModelOptions: opts}))
		}},
	}
}

// ErrorOf drops a result.
func ErrorOf[R any](_ R, err error) error { return err }

// Later runs a call in the background, and returns a function that waits for it.
func Later[R any](work func() (R, error)) (wait func() (R, error)) {
	wait = sync.OnceValues(work)
	go wait() //nolint:errcheck // the test collects the result by calling wait
	return wait
}

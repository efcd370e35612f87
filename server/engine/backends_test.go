package engine

import (
	"cmp"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gemdeck/gemdeck/imaging"
	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/providers/simulator"
	"github.com/gemdeck/gemdeck/usage"
)

// newRigOn returns a rig whose default and only backend is the one given.
func newRigOn(t *testing.T, backend providers.Backend) *rig {
	t.Helper()
	r := newRig(t)
	clear(r.config.credentials)
	r.moveTo(backend)
	return r
}

// moveTo signs in to a backend, and makes it the default.
func (r *rig) moveTo(backend providers.Backend) {
	credential := Credential{Backend: backend, Key: simulator.Key}
	if backend == providers.Vertex {
		r.write("account.json", simulator.ServiceAccount(r.url))
		credential = Credential{Backend: backend, Project: simulator.Project, File: r.path("account.json")}
	}
	r.signIn(credential)
	r.set(func(s *Settings) { s.Backend = backend })
}

// modelTool calls one paid operation with the least that it needs.
type modelTool struct {
	name     string
	backends []providers.Backend
	output   string // the file that it leaves
	call     func(*rig, ModelOptions) error
}

func modelTools() []modelTool {
	google := []providers.Backend{providers.Gemini, providers.Vertex}
	about := func(r *rig, content string, opts ModelOptions) AnalyzeMediaRequest {
		r.write("input", []byte(content))
		return AnalyzeMediaRequest{File: "input", ModelOptions: opts}
	}
	return []modelTool{
		{"generate_text", Backends(), "", func(r *rig, opts ModelOptions) error {
			return errorOf(r.askFor("Hello", opts))
		}},
		{"analyze_image", Backends(), "", func(r *rig, opts ModelOptions) error {
			r.write("in.png", r.encoded(gradient(32, 32), imaging.PNG))
			return errorOf(r.AnalyzeImage(r.t.Context(), Caller{}, AnalyzeImageRequest{Images: []string{"in.png"}, ModelOptions: opts}))
		}},
		{"analyze_audio", Backends(), "", func(r *rig, opts ModelOptions) error {
			const wav = "RIFF\x28\x00\x00\x00WAVEfmt \x10\x00\x00\x00\x01\x00\x01\x00\x40\x1f\x00\x00\x40\x1f\x00\x00\x01\x00\x08\x00data\x04\x00\x00\x00abcd"
			return errorOf(r.AnalyzeAudio(r.t.Context(), Caller{}, about(r, wav, opts)))
		}},
		{"analyze_video", Backends(), "", func(r *rig, opts ModelOptions) error {
			return errorOf(r.AnalyzeVideo(r.t.Context(), Caller{}, about(r, "\x00\x00\x00\x18ftypisom\x00\x00\x00\x00isommp41", opts)))
		}},
		{"analyze_document", Backends(), "", func(r *rig, opts ModelOptions) error {
			return errorOf(r.AnalyzeDocument(r.t.Context(), Caller{}, about(r, "%PDF-1.4\n1 0 obj <</Type /Page>> endobj\n%%EOF\n", opts)))
		}},
		{"generate_image", Backends(), "out.png", func(r *rig, opts ModelOptions) error {
			return errorOf(r.draw(GenerateImageRequest{Prompt: "Hills", OutputOptions: OutputOptions{OutputPath: "out.png"}, ModelOptions: opts}))
		}},
		{"generate_speech", google, "out.wav", func(r *rig, opts ModelOptions) error {
			return errorOf(r.GenerateSpeech(r.t.Context(), Caller{}, GenerateSpeechRequest{Text: "Hello", OutputPath: "out.wav", ModelOptions: opts}))
		}},
		{"generate_video", google, "out.mp4", func(r *rig, opts ModelOptions) error {
			opts.ConfirmPaid = true
			return errorOf(r.GenerateVideo(r.t.Context(), Caller{}, GenerateVideoRequest{Prompt: "Hills", OutputPath: "out.mp4", ModelOptions: opts}))
		}},
	}
}

func errorOf[R any](_ R, err error) error { return err }

func TestEveryToolOnEveryBackend(t *testing.T) {
	outcomes := []struct {
		name     string
		faults   []simulator.Fault // one for each request that must be sent
		code     Code
		recorded usage.State
	}{
		{"success", []simulator.Fault{""}, "", usage.Settled},
		{"prompt refused", []simulator.Fault{simulator.PromptBlocked}, ContentBlocked, usage.Settled},
		{"answer refused", []simulator.Fault{simulator.AnswerBlocked}, ContentBlocked, usage.Settled},
		{"429 that passes", []simulator.Fault{simulator.RateLimited, ""}, "", usage.Settled},
		{"429 that lasts", []simulator.Fault{simulator.RateLimited, simulator.RateLimited}, QuotaExceeded, usage.Released},
		{"429 for the day", []simulator.Fault{simulator.DailyQuota}, QuotaExceeded, usage.Released},
		{"bad key", []simulator.Fault{simulator.BadKey}, InvalidAPIKey, usage.Released},
		{"dropped connection", []simulator.Fault{simulator.Dropped}, APIError, usage.Unknown},
		{"malformed reply", []simulator.Fault{simulator.Malformed}, APIError, usage.Unknown},
	}
	for _, tool := range modelTools() {
		for _, backend := range tool.backends {
			t.Run(tool.name+" on "+string(backend), func(t *testing.T) {
				t.Parallel()
				// One ledger serves every outcome, so that each also shows that the one before left nothing behind.
				r := newRigOn(t, backend)
				r.limit(20)
				r.set(func(s *Settings) { s.Retries = 1 })
				for i, want := range outcomes {
					sent, billed, spent := len(r.api.Calls()), r.api.Bill(), r.spent()
					r.api.Script(func(call simulator.Call) simulator.Behaviour {
						return simulator.Behaviour{Fault: want.faults[min(call.Number-sent, len(want.faults))-1]}
					})
					var code Code
					err := tool.call(r, ModelOptions{})
					if err != nil {
						code = AsError(err).Code
					}
					rows := r.rows()
					if got := len(r.api.Calls()) - sent; code != want.code || got != len(want.faults) || len(rows) != i+1 {
						t.Fatalf("%s: %q (%v) after %d requests, with %d calls in the ledger", want.name, code, err, got, len(rows))
					}
					if row := rows[i]; row.State != want.recorded || row.Tool != tool.name || row.Backend != string(backend) {
						t.Errorf("%s: the ledger holds %+v, want it %s", want.name, row, want.recorded)
					}
					cost, bill := r.spent()-spent, usage.Money(r.api.Bill()-billed)
					if cost < bill || cost > *rows[i].Estimate || cost != bill && want.recorded != usage.Unknown {
						t.Errorf("%s: counted %d and held %d, for a bill of %d", want.name, cost, *rows[i].Estimate, bill)
					}
					if tool.output != "" && (os.Remove(r.path(tool.output)) == nil) != (want.code == "") {
						t.Errorf("%s: %s must exist after a success, and only then", want.name, tool.output)
					}
				}
			})
		}
	}
}

func TestWhatCannotBeDoneIsRefusedBeforeAnyHold(t *testing.T) {
	r := newRigOn(t, providers.OpenRouter)
	for _, tool := range modelTools() {
		switch {
		case !slices.Contains(tool.backends, providers.OpenRouter):
			r.wantError(tool.call(r, ModelOptions{}), ModelUnavailable, "backend gemini")
			r.wantError(tool.call(r, ModelOptions{Model: "acme/unheard-of"}), InvalidInput, "backend gemini")
		case tool.name != "generate_text":
			r.wantError(tool.call(r, ModelOptions{Model: simulator.ForeignModel}), InvalidInput, "such as gemini-")
		}
	}
	r.wantError(errorOf(r.askFor("Hello", ModelOptions{Model: "gemini-helium"})), ModelUnavailable, "backend gemini", "gemini-3.5-flash-lite")
	r.wantError(errorOf(r.draw(GenerateImageRequest{Prompt: "Hills", Grounding: true})), InvalidInput, "backend gemini")
	r.write("old.flv", []byte("FLV\x01\x05\x00\x00\x00\x09\x00\x00\x00\x00"))
	r.wantError(errorOf(r.AnalyzeVideo(t.Context(), Caller{}, AnalyzeMediaRequest{File: "old.flv"})), InvalidInput, "backend gemini")
	r.wantRequests(0)
	for _, row := range r.rows() {
		if row.State != usage.Refused {
			t.Errorf("money was held: %+v", row)
		}
	}
}

func TestOpenRouterIsPricedByItsOwnList(t *testing.T) {
	r := newRigOn(t, providers.OpenRouter)
	r.limit(1)
	foreign := GenerateTextRequest{Prompt: "Hello", Grounding: true, ModelOptions: ModelOptions{Model: simulator.ForeignModel}}
	for _, e := range []*Engine{r.Engine, r.neighbour()} {
		result, err := e.GenerateText(t.Context(), Caller{}, foreign)
		r.check(err)
		if len(result.Sources) != 1 || result.Sources[0].URL != simulator.SourceURL {
			t.Errorf("sources: %v", result.Sources)
		}
	}
	if limit := r.api.Calls()[0].MaxOutputTokens; r.api.ModelLists() != 1 || limit != 4096 {
		t.Errorf("%d lists were fetched, and the output limit was %d", r.api.ModelLists(), limit)
	}

	router := ModelOptions{Model: simulator.RouterModel}
	r.wantError(errorOf(r.askFor("Hello", router)), BudgetExceeded, "no known price")
	r.set(func(s *Settings) { s.Limit = nil })
	r.check(errorOf(r.askFor("Hello", router)))
	if int64(r.spent()) != r.api.Bill() {
		t.Errorf("spent %d, billed %d", r.spent(), r.api.Bill())
	}
}

func TestUnderABudgetOpenRouterMayNotPickADearerProvider(t *testing.T) {
	r := newRigOn(t, providers.OpenRouter)
	r.limit(20)
	r.api.Always(simulator.Behaviour{Markup: 2})
	for _, tool := range modelTools() {
		if slices.Contains(tool.backends, providers.OpenRouter) {
			r.wantError(tool.call(r, ModelOptions{}), ModelUnavailable, "price that was held")
		}
	}
	if r.spent() != 0 || r.api.Bill() != 0 {
		t.Errorf("spent %d, billed %d", r.spent(), r.api.Bill())
	}

	r.api.Always(simulator.Behaviour{})
	long := strings.Repeat("word ", 170_000) // past the length at which the listed rates rise
	r.check(errorOf(r.askFor(long, ModelOptions{Model: "gemini-3.1-pro-preview", ConfirmPaid: true})))
	r.wantHoldsCovered()

	r.set(func(s *Settings) { s.Limit = nil })
	r.api.Always(simulator.Behaviour{Markup: 2})
	r.check(errorOf(r.askFor("Hello", ModelOptions{})))
}

func TestOpenRoutersSearchResultsAreHeldAsInput(t *testing.T) {
	r := newRigOn(t, providers.OpenRouter)
	_, err := r.GenerateText(t.Context(), Caller{}, GenerateTextRequest{
		Prompt: "Hello", Grounding: true, MaxOutputTokens: 50, ModelOptions: ModelOptions{Model: simulator.ForeignModel},
	})
	r.check(err)
	const spareSearches = (searchesPerCall - 1) * 14_000_000 // on a dear model they would not cover the results
	if row := r.rows()[0]; *row.Cost > *row.Estimate-spareSearches {
		t.Errorf("it cost %d, and %d was held", *row.Cost, *row.Estimate)
	}
}

func TestOpenRoutersListIsRenewedOrMadeDoWith(t *testing.T) {
	r := newRigOn(t, providers.OpenRouter)
	estimate := func() *usage.Money {
		t.Helper()
		result, err := r.askFor("Hello", ModelOptions{Model: simulator.ForeignModel, DryRun: true})
		r.check(err)
		return result.Estimate
	}
	keep := func(age time.Duration) {
		r.write(r.listingPath(), []byte(`{"BaseURL":"`+r.url+`/api/v1","Fetched":"`+time.Now().Add(-age).Format(time.RFC3339)+
			`","Models":[{"ID":"acme/scribe","Capabilities":["text"],"Price":{}}]}`))
	}
	listed := *estimate()
	r.write(r.listingPath(), []byte("{damaged"))
	if *estimate() != listed {
		t.Error("a damaged list was not replaced")
	}
	if keep(time.Hour); *estimate() != 0 {
		t.Error("a recent list was not used")
	}
	if keep(25 * time.Hour); *estimate() != listed {
		t.Error("an old list was not renewed")
	}
	clear(r.config.credentials)
	if keep(25 * time.Hour); *estimate() != 0 {
		t.Error("an old list did not serve when no new one could be had")
	}
}

func TestALiveListMarksTheDifferences(t *testing.T) {
	for backend, missing := range map[providers.Backend]string{
		providers.Gemini: "my-model", providers.Vertex: "my-model", providers.OpenRouter: "gemini-helium",
	} {
		r := newRigOn(t, backend)
		r.set(func(s *Settings) { s.Overrides = map[string]providers.Override{"my-model": {}} })
		list, err := r.ListModels(t.Context(), ListModelsRequest{Live: true})
		r.check(err)
		want := map[string]Listing{missing: NotServed, "my-model": NotServed, simulator.UnlistedModel: NotInCatalogue}
		for _, m := range list.Models {
			if m.Listing != cmp.Or(want[m.ID], Served) {
				t.Errorf("%s on %s is %s", m.ID, backend, m.Listing)
			}
			delete(want, m.ID)
		}
		if len(want) > 0 || list.Live != backend || slices.Contains(list.OtherVendors, simulator.ForeignModel) != (backend == providers.OpenRouter) {
			t.Errorf("the list of %s lacks %v, and has %v", list.Live, want, list.OtherVendors)
		}
		r.wantRequests(0)
	}
	r := newRig(t)
	r.wantError(errorOf(r.ListModels(t.Context(), ListModelsRequest{Live: true, Provider: "openrouter"})), InvalidAPIKey, "OPENROUTER_API_KEY")
}

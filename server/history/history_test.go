package history_test

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gemdeck/gemdeck/imaging"
	"github.com/gemdeck/gemdeck/providers/simulator"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/engine"
	"github.com/gemdeck/gemdeck/server/engine/enginetest"
	"github.com/gemdeck/gemdeck/server/history"
	"github.com/gemdeck/gemdeck/server/tools"
	"github.com/gemdeck/gemdeck/usage"
)

type rig struct{ *enginetest.Rig }

func withHistory(t *testing.T) rig {
	r := rig{enginetest.New(t)}
	r.Set(func(s *call.Settings) { s.HistoryDays = 90 })
	return r
}

func (r rig) run(parsed tools.Call, err error, by call.Caller) (engine.JobResult, error) {
	if err != nil {
		return engine.JobResult{}, err
	}
	result, err := parsed.Run(r.T.Context(), r.Engine, by)
	if err != nil {
		return engine.JobResult{}, err
	}
	return engine.JobResultOf(call.OutcomeOf(result, nil))
}

func (r rig) tryAs(by call.Caller, tool, arguments string) (engine.JobResult, error) {
	rows := tools.All()
	parsed, err := rows[slices.IndexFunc(rows, func(t tools.Tool) bool { return t.Name == tool })].Parse(json.RawMessage(arguments))
	return r.run(parsed, err, by)
}

func (r rig) call(tool, format string, args ...any) engine.JobResult {
	r.T.Helper()
	result, err := r.tryAs(call.Caller{IsAgent: true}, tool, fmt.Sprintf(format, args...))
	r.Check(err)
	return result
}

func (r rig) again(id int64, changes tools.Changes) (engine.JobResult, error) {
	parsed, err := tools.Again(r.T.Context(), r.Engine, id, changes)
	return r.run(parsed, err, call.Caller{})
}

func (r rig) mustAgain(id int64, changes tools.Changes) engine.JobResult {
	r.T.Helper()
	result, err := r.again(id, changes)
	r.Check(err)
	return result
}

func (r rig) find(by call.Caller, req history.Request) []history.Summary {
	r.T.Helper()
	list, err := r.Neighbour().GetHistory(r.T.Context(), by, req)
	r.Check(err)
	return list.Entries
}

func (r rig) wantIDs(by call.Caller, req history.Request, want ...int64) {
	r.T.Helper()
	var got []int64
	for _, e := range r.find(by, req) {
		got = append(got, e.ID)
	}
	if !slices.Equal(got, want) {
		r.T.Errorf("%+v found entries %v, want %v", req, got, want)
	}
}

func (r rig) read(path string) []byte {
	r.T.Helper()
	if !filepath.IsAbs(path) {
		path = r.Path(path)
	}
	content, err := os.ReadFile(path)
	r.Check(err)
	return content
}

func (r rig) wantNowhere(texts ...string) {
	r.T.Helper()
	r.Check(filepath.WalkDir(r.Options.Home, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			content, _ := os.ReadFile(path)
			for _, text := range texts {
				if bytes.Contains(content, []byte(text)) || strings.Contains(path, text) {
					r.T.Errorf("%s holds %q", path, text)
				}
			}
		}
		return err
	}))
}

func (r rig) sketch(name string, width int) []byte {
	content := r.Encoded(enginetest.Gradient(width, 24), imaging.PNG)
	r.Write(name, content)
	return content
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got %v, want an error with %q", err, part)
	}
}

func TestNoPromptReachesTheDiskUnlessChosen(t *testing.T) {
	for name, choice := range map[string]func(*call.Settings){
		"by default":   func(*call.Settings) {},
		"no usage log": func(s *call.Settings) { s.HistoryDays, s.NoUsageLog = 90, true },
	} {
		t.Run(name, func(t *testing.T) {
			r := rig{enginetest.New(t)}
			r.Set(choice)
			r.call("generate_image", `{"prompt":"a quokka","output_path":"a.png"}`)
			r.call("generate_text", `{"prompt":"a quokka"}`)
			r.call("analyze_image", `{"prompt":"a quokka","images":["a.png"]}`)
			r.call("generate_speech", `{"text":"a quokka","output_path":"a.wav"}`)
			r.Limit(0)
			_, err := r.tryAs(call.Caller{}, "generate_text", `{"prompt":"a quokka"}`)
			wantError(t, err, "")
			r.wantNowhere("quokka")
			r.wantIDs(call.Caller{}, history.Request{})
		})
	}
}

func TestEntryKeepsAnswerOrErrorUntilItExpires(t *testing.T) {
	r := withHistory(t)
	answer := r.call("generate_text", `{"prompt":"a quokka"}`)
	r.call("generate_text", `{"prompt":"only priced","dry_run":true}`)
	_, failure := r.tryAs(call.Caller{}, "generate_image", `{"prompt":"a quokka","input_images":["absent.png"]}`)
	r.wantIDs(call.Caller{}, history.Request{}, 2, 1)

	first, err := r.History().Show(t.Context(), 1)
	if r.Check(err); first.Answer != answer.Text || first.Model != answer.Model || *first.Cost != *answer.Cost || string(first.Arguments) != `{"prompt":"a quokka"}` {
		t.Errorf("kept %+v for %+v", first, answer)
	}
	if second := r.find(call.Caller{}, history.Request{})[0]; second.Error != failure.Error() {
		t.Errorf("kept the error %q, want %q", second.Error, failure)
	}
	r.Options.Now = func() time.Time { return time.Now().AddDate(0, 0, 91) }
	r.wantIDs(call.Caller{}, history.Request{})
	r.wantNowhere("quokka")
}

func TestDataURIsAndURLSecretsAreNotKept(t *testing.T) {
	r := withHistory(t)
	r.Set(func(s *call.Settings) { s.AllowPrivateURLs = true })
	picture := r.Encoded(enginetest.Gradient(24, 24), imaging.PNG)
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(picture) }))
	defer site.Close()
	signed := strings.Replace(site.URL, "//", "//me:hunter2@", 1) + "/a.png?sig=swordfish#letmein"
	data := base64.StdEncoding.EncodeToString(picture)
	r.call("analyze_image", `{"images":[%q,"data:image/png;base64,%s"],"prompt":"Is it like (%[1]s), or DATA:image/png;base64,%s or https://youtube.com/watch?si=swordfish&v=abc?"}`, signed, data)
	r.wantNowhere("hunter2", "swordfish", "letmein", data[20:50])
	if prompt := r.find(call.Caller{}, history.Request{})[0].Prompt; !strings.Contains(prompt, "/a.png?(not-kept)), or data:") || !strings.HasSuffix(prompt, "watch?v=abc?") {
		t.Errorf("kept the prompt as %q", prompt)
	}
	_, err := r.again(1, tools.Changes{Prompt: "What is it?"})
	wantError(t, err, "keeps no data URI")
}

func TestADownloadThatChoseTheAnalysisIsAnInput(t *testing.T) {
	r := withHistory(t)
	r.Set(func(s *call.Settings) { s.AllowPrivateURLs = true })
	contents := map[string][]byte{"/picture": r.Encoded(enginetest.Gradient(24, 24), imaging.PNG), "/video": r.Read(r.SampleMedium("card.mp4"))}
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) { _, _ = w.Write(contents[req.URL.Path]) }))
	defer site.Close()
	for path := range contents {
		r.Check(enginetest.ErrorOf(r.Analyze(engine.AnalyzeMediaRequest{File: site.URL + path})))
		if inputs := r.find(call.Caller{}, history.Request{})[0].Inputs; len(inputs) != 1 || inputs[0].Digest == "" {
			t.Errorf("%s was recorded as %+v", path, inputs)
		}
	}
}

func TestFileIsKnownByItsContent(t *testing.T) {
	r := withHistory(t)
	agent := call.Caller{IsAgent: true}
	r.call("generate_image", `{"prompt":"a fox","output_path":"fox.png"}`)
	r.call("generate_image", `{"prompt":"a hen","output_path":"hen.png"}`)
	original := r.read("fox.png")
	r.Check(os.Rename(r.Path("fox.png"), r.Path("renamed.png")))
	r.call("transform_image", `{"input_path":"renamed.png","operations":{"rotate":90},"output_path":"renamed.png"}`)
	r.call("batch_process", `{"input_path":"*.png","output_dir":"small","operations":{"resize":{"width":40}}}`)
	r.Check(os.Mkdir(r.Path("site"), 0o700))
	r.Check(os.Rename(r.Path("small/renamed.png"), r.Path("site/moved.png")))
	r.Write("copy.png", r.read("site/moved.png"))

	r.wantIDs(agent, history.Request{Path: "site/moved.png"}, 4, 3, 1)
	r.wantIDs(agent, history.Request{Path: "copy.png"}, 4, 3, 1)
	r.wantIDs(agent, history.Request{Path: "small/hen.png"}, 4, 2)
	if first := r.find(agent, history.Request{Path: "copy.png"})[2]; first.Prompt != "a fox" || !bytes.Equal(r.read(first.Outputs[0].KeptAt), original) {
		t.Errorf("the chain starts at %+v", first)
	}
	r.sketch("stranger.png", 24)
	r.wantIDs(agent, history.Request{Path: "stranger.png"})
}

func TestAgentSeesOnlyItsOwnProject(t *testing.T) {
	r := withHistory(t)
	here, there := call.Caller{IsAgent: true}, call.Caller{IsAgent: true, Root: t.TempDir()}
	r.call("generate_image", `{"prompt":"a secret fox","output_path":"fox.png"}`)
	_, err := r.tryAs(there, "generate_image", fmt.Sprintf(`{"prompt":"a fox in snow","input_images":[%q],"output_path":"snow.png"}`, r.Path("fox.png")))
	r.Check(err)
	r.wantIDs(here, history.Request{Query: "fox"}, 1)
	r.wantIDs(there, history.Request{}, 2)
	r.wantIDs(there, history.Request{Query: "secret"})
	r.wantIDs(there, history.Request{Path: "snow.png"}, 2)
	r.wantIDs(there, history.Request{Path: r.Path("fox.png")})
	r.wantIDs(call.Caller{IsAgent: true, Root: r.Options.UserHome}, history.Request{})
	r.wantIDs(call.Caller{Root: there.Root}, history.Request{Path: "snow.png"}, 2, 1)

	r.Set(func(s *call.Settings) { s.HistoryDays = 0 })
	r.wantIDs(here, history.Request{})
	r.wantIDs(call.Caller{}, history.Request{}, 2, 1)
}

func TestAgainReadsTheInputAsItWas(t *testing.T) {
	r := withHistory(t)
	r.Set(func(s *call.Settings) { s.AllowedRoots = []string{r.Project} })
	r.sketch("a.png", 40)
	r.call("transform_image", `{"input_path":"a.png","operations":{"rotate":90,"flip":true},"output_path":"a.png"}`)
	once := r.read("a.png")
	r.call("transform_image", `{"input_path":"a.png","operations":{"resize":{"width":10}},"output_path":"a.png"}`)
	latest := r.read("a.png")
	for _, name := range []string{"a-again.png", "a-again2.png"} {
		if made := r.mustAgain(1, tools.Changes{}).Images[0]; made.Path != r.Path(name) || !bytes.Equal(r.read(name), once) {
			t.Errorf("made %+v, want the first edit as %s", made, name)
		}
	}
	_, err := r.again(1, tools.Changes{Output: r.Path("a.png")})
	if wantError(t, err, "exists"); !bytes.Equal(r.read("a.png"), latest) {
		t.Error("the file was replaced")
	}
	_, err = r.again(1, tools.Changes{Size: "4K"})
	wantError(t, err, "has no size")

	r.sketch("b.png", 50)
	r.call("adjust_image", `{"input_path":"b.png","adjustments":{"blur":1.5},"output_path":"c.png"}`)
	r.sketch("b.png", 60)
	_, err = r.again(r.find(call.Caller{}, history.Request{})[0].ID, tools.Changes{})
	wantError(t, err, "no longer as it was")
}

func TestAgainOfAFolderTakesTheSameFiles(t *testing.T) {
	r := withHistory(t)
	r.sketch("1.png", 20)
	r.sketch("2.png", 30)
	sheet := r.call("combine_images", `{"images":["*.png"],"output_path":"sheet.png"}`).Images[0]
	r.call("batch_process", `{"input_path":"?.png","output_dir":"out","operations":{"format":"webp"}}`)
	if made := r.mustAgain(1, tools.Changes{}).Images[0]; !bytes.Equal(r.read(made.Path), r.read(sheet.Path)) {
		t.Errorf("made %+v, want a copy of %+v", made, sheet)
	}
	if made := r.mustAgain(2, tools.Changes{}).Images; len(made) != 2 || made[0].Path != r.Path("out-again/1.webp") {
		t.Errorf("made %+v", made)
	}
}

func TestAgainTakesChangesAndTheUsualLimits(t *testing.T) {
	r := withHistory(t)
	first := r.call("generate_image", `{"prompt":"a fox","width":60,"height":40,"count":2,"output_path":"fox.png"}`)
	made := r.mustAgain(1, tools.Changes{Prompt: "a wolf", Size: "2K"}).Images
	if len(made) != 2 || made[1].Path != r.Path("fox-again-2.png") || made[0].Width < 256 || made[0].Width <= made[0].Height {
		t.Errorf("made %+v, want two large and wide ones beside %+v", made, first.Images)
	}
	r.wantIDs(call.Caller{}, history.Request{Query: "wolf"}, 2)

	r.call("generate_image", `{"prompt":"a fox","model":"gemini-3-pro-image","confirm_paid":true}`)
	if _, err := r.again(3, tools.Changes{}); err == nil || call.AsError(err).Code != call.ConfirmationRequired {
		t.Errorf("consent was repeated: %v", err)
	}
	r.Limit(0.01)
	if _, err := r.again(1, tools.Changes{}); err == nil || call.AsError(err).Code != call.BudgetExceeded {
		t.Errorf("the limit was passed: %v", err)
	}
}

func TestRestoreAndTrashLoseNothing(t *testing.T) {
	r := withHistory(t)
	ctx := t.Context()
	r.call("generate_image", `{"prompt":"a fox","output_path":"fox.png"}`)
	first := r.read("fox.png")
	r.call("adjust_image", `{"input_path":"fox.png","adjustments":{"blur":2},"output_path":"fox.png"}`)
	second := r.read("fox.png")
	wantFile := func(name string, want []byte) {
		t.Helper()
		if !bytes.Equal(r.read(name), want) {
			t.Fatalf("%s is another version", name)
		}
	}
	r.Check(r.History().Trash(ctx, 1))
	wantFile("fox.png", second)
	r.Must(r.RestoreEntry(ctx, call.Caller{}, 1, ""))
	wantFile("fox.png", first)
	r.Must(r.RestoreEntry(ctx, call.Caller{}, 2, ""))
	wantFile("fox.png", second)

	r.Check(r.History().Trash(ctx, 4))
	if _, err := os.Stat(r.Path("fox.png")); err == nil {
		t.Error("the trashed file is still there")
	}
	byHand := r.sketch("fox.png", 30)
	r.Check(enginetest.ErrorOf(r.History().Untrash(ctx, 4)))
	wantFile("fox-restored.png", second)
	wantFile("fox.png", byHand)
	r.Check(r.History().Trash(ctx, 3))
	wantFile("fox.png", byHand)
	wantFile(r.Must(r.RestoreEntry(ctx, call.Caller{}, 1, "")).Images[0].Replaced, byHand)
}

func TestVersionsAreFoundWithoutHistory(t *testing.T) {
	r := rig{enginetest.New(t)}
	r.call("generate_image", `{"prompt":"a fox","output_path":"fox.png"}`)
	r.call("generate_image", `{"prompt":"a hen","output_path":"hen.png"}`)
	r.Check(os.Rename(r.Path("fox.png"), r.Path("red.png")))
	r.call("adjust_image", `{"input_path":"red.png","adjustments":{"blur":2},"output_path":"red.png"}`)
	ledger, err := r.Ledger(t.Context())
	r.Check(err)
	for _, id := range []int64{1, 3} {
		versions, err := ledger.Versions(t.Context(), id)
		if r.Check(err); !slices.EqualFunc(versions, []int64{1, 3}, func(o usage.Output, id int64) bool { return o.ID == id }) {
			t.Fatalf("the versions of %d are %+v", id, versions)
		}
		if now, err := r.History().Locate(t.Context(), versions[0]); err != nil || !now.Kept {
			t.Errorf("the first is at %+v, %v", now, err)
		}
	}
}

// BenchmarkRecording makes a 1K picture with history off and on in turn, and reports the difference of the medians.
func BenchmarkRecording(b *testing.B) {
	r := rig{enginetest.NewWith(b, simulator.Options{})}
	var took [2][]time.Duration
	for b.Loop() {
		for days := range took {
			r.Set(func(s *call.Settings) { s.HistoryDays = days })
			began := time.Now()
			r.call("generate_image", `{"prompt":"a lighthouse on a rocky shore at dusk, painted in oils, with gulls over a rough sea and a small boat far out"}`)
			took[days] = append(took[days], time.Since(began))
		}
	}
	median := func(all []time.Duration) float64 { slices.Sort(all); return all[len(all)/2].Seconds() * 1000 }
	b.ReportMetric(median(took[0]), "off-ms")
	b.ReportMetric(median(took[1])-median(took[0]), "added-ms")
}

package words_test

import (
	"bytes"
	"encoding/json"
	"os"
	"regexp"
	"testing"
	"time"

	"github.com/gemdeck/gemdeck/providers/simulator"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/engine"
	"github.com/gemdeck/gemdeck/server/engine/enginetest"
	"github.com/gemdeck/gemdeck/server/models"
	"github.com/gemdeck/gemdeck/server/words"
)

func ask(r *enginetest.Rig, model string, options words.AnswerOptions) (*engine.TextResult, error) {
	req := engine.GenerateTextRequest{Prompt: "hello", AnswerOptions: options, ModelOptions: models.ModelOptions{Model: model, ConfirmPaid: true}}
	return r.GenerateText(r.T.Context(), call.Caller{}, req)
}

func TestAModelThatThinksHardHasRoomToAnswer(t *testing.T) {
	r := enginetest.New(t)
	r.API.Always(simulator.Behaviour{Thoughts: 15_000})
	r.Check(enginetest.ErrorOf(ask(r, "gemini-helium", words.AnswerOptions{})))
	_, err := ask(r, "gemini-helium", words.AnswerOptions{Thinking: "Low", MaxOutputTokens: 2000})
	if r.WantError(err, call.APIError, "raise max_output_tokens"); r.API.Calls()[1].MaxOutputTokens != 2000 || !bytes.Contains(r.API.Calls()[1].Body, []byte(`"LOW"`)) {
		t.Errorf("sent %s", r.API.Calls()[1].Body)
	}
	r.WantError(enginetest.ErrorOf(ask(r, "gemini-3.8-flash", words.AnswerOptions{Thinking: "minimal"})), call.InvalidInput, "low, medium, high")
	r.WantRequests(2)
	r.WantHoldsCovered()
}

func TestTheCapGrowsWithThePages(t *testing.T) {
	r := enginetest.New(t)
	for _, pages := range []int{1, 300} {
		r.Write("a.pdf", enginetest.BlankPDF(pages))
		r.Check(enginetest.ErrorOf(r.Analyze(engine.AnalyzeMediaRequest{File: "a.pdf"})))
	}
	if short, long := r.API.Calls()[0].MaxOutputTokens, r.API.Calls()[1].MaxOutputTokens; short > 10_000 || long != 65_536 {
		t.Errorf("the caps were %d and %d", short, long)
	}
}

func TestCutJSONFailsAndKeepsTheText(t *testing.T) {
	r := enginetest.New(t)
	r.API.Always(simulator.Behaviour{Text: `{"rows":[1,2`, Fault: simulator.Truncated})
	_, err := ask(r, "", words.AnswerOptions{JSONSchema: json.RawMessage(`{"type":"object"}`), OutputPath: "rows.json"})
	r.WantError(err, call.APIError, "cut off")
	kept := regexp.MustCompile(`kept at (\S+),`).FindStringSubmatch(err.Error())
	if _, missing := os.Stat(r.Path("rows.json")); kept == nil || string(r.Read(kept[1])) != `{"rows":[1,2` || missing == nil || call.AsError(err).Bill == nil {
		t.Errorf("%v", err)
	}
}

func TestAnAnswerReplacesOnlyWhatGemdeckWrote(t *testing.T) {
	r := enginetest.New(t)
	save := func(text string) (*engine.TextResult, error) {
		r.API.Always(simulator.Behaviour{Text: text})
		return ask(r, "", words.AnswerOptions{OutputPath: "src/a.py"})
	}
	r.Check(enginetest.ErrorOf(save("```python\nprint(1)\n```\n")))
	result, err := save("print(2)")
	if r.Check(err); string(r.Read("src/a.py")) != "print(2)" || result.TextPath != r.Path("src/a.py") || string(r.Read(result.Replaced)) != "print(1)\n" {
		t.Errorf("%+v", result.Answer)
	}
	r.Write("src/a.py", []byte("print(2) # mine"))
	r.WantError(enginetest.ErrorOf(save("print(3)")), call.FileWriteError, "gemdeck did not write")
	r.WantRequests(2)
}

func TestAnAnswerIsNeverHiddenOrExecutable(t *testing.T) {
	r := enginetest.New(t)
	r.Write("logo.svg", []byte(`<svg xmlns="http://www.w3.org/2000/svg"/>`))
	r.Check(os.WriteFile(r.Path("tool.py"), nil, 0o700))
	r.Check(os.MkdirAll(r.Path(".git/hooks"), 0o700))
	r.Check(os.Symlink(".git/hooks", r.Path("hooks")))
	for path, cause := range map[string]string{
		".env": "hidden", ".github/workflows/ci.yml": "hidden", "hooks/a.txt": "hidden", "~/.profile": "hidden",
		"run.SH": "executable", "tool.py": "executable", "logo.svg": "did not write",
	} {
		r.WantError(enginetest.ErrorOf(ask(r, "", words.AnswerOptions{OutputPath: path})), call.FileWriteError, cause)
	}
	for path, cause := range map[string]string{"a.png": "the answer is text", "a.srt": "only sound and video"} {
		r.WantError(enginetest.ErrorOf(ask(r, "", words.AnswerOptions{OutputPath: path})), call.InvalidInput, cause)
	}
	r.WantRequests(0)
}

func TestSubtitlesAreValidWhateverTheModelSays(t *testing.T) {
	r := enginetest.New(t)
	r.Write("a.wav", enginetest.Silence(2000, 100*time.Second))
	r.API.Always(simulator.Behaviour{Text: `{"cues":[{"start":"00:01:30,500","end":999,"text":"Last"},{"text":"words"},{"start":4,"end":3,"text":"a\n\nb --> <i>c & d < e"},
		{"start":-1,"end":6,"text":"First"},{"start":5,"end":6,"text":" "}]}`})
	for path, want := range map[string]string{
		"a.srt": "1\n00:00:00,000 --> 00:00:04,000\nFirst\n\n2\n00:00:04,000 --> 00:00:06,000\na b → ‹i>c & d < e\n\n3\n00:01:30,500 --> 00:01:40,000\nLast words\n\n",
		"a.VTT": "WEBVTT\n\n1\n00:00:00.000 --> 00:00:04.000\nFirst\n\n2\n00:00:04.000 --> 00:00:06.000\na b --&gt; &lt;i&gt;c &amp; d &lt; e\n\n3\n00:01:30.500 --> 00:01:40.000\nLast words\n\n",
	} {
		r.Check(enginetest.ErrorOf(r.Analyze(engine.AnalyzeMediaRequest{File: "a.wav", AnswerOptions: words.AnswerOptions{OutputPath: path}})))
		if got := string(r.Read(path)); got != want {
			t.Errorf("%s is %q", path, got)
		}
	}
}

func TestATranscriptionModelGivesSubtitlesToo(t *testing.T) {
	r := enginetest.New(t)
	r.Write("a.wav", enginetest.Silence(2000, time.Minute))
	r.Check(enginetest.ErrorOf(r.Analyze(engine.AnalyzeMediaRequest{
		File: "a.wav", AnswerOptions: words.AnswerOptions{OutputPath: "a.srt"}, ModelOptions: models.ModelOptions{Model: "gemini-transcribe-1"},
	})))
	if got := r.Read("a.srt"); !regexp.MustCompile(`^(\d+\n00:00:\d\d,\d{3} --> 00:0\d:\d\d,\d{3}\n.+\n\n){2,}$`).Match(got) {
		t.Errorf("%q", got)
	}
}

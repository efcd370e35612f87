package lists_test

import (
	"encoding/json"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/gemdeck/gemdeck/providers/simulator"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/engine/enginetest"
	"github.com/gemdeck/gemdeck/server/lists"
)

func (r rig) askEach(tool string, more ...args) (*lists.Result, error) {
	return r.callOn(r.T.Context(), r.Engine, call.Caller{}, tool, with(args{"path": "in", "each": true, "output_path": "answers.json"}, more...))
}

func (r rig) wantText(name, want string) {
	r.T.Helper()
	if got := string(r.Read(name)); got != want {
		r.T.Errorf("%s holds %q, want %q", name, got, want)
	}
}

func TestEachFileIsAskedAboutOnce(t *testing.T) {
	r := newRig(t)
	r.writePicture("in/2.png", 16)
	r.writePicture("in/10.png", 16)
	r.write("in/notes.txt", "no picture")
	r.API.Script(func(c simulator.Call) simulator.Behaviour {
		if strings.Contains(c.Prompt, "10.png") {
			return simulator.Behaviour{Fault: simulator.AnswerBlocked}
		}
		return simulator.Behaviour{Text: "a <private> view\n"}
	})
	ask := args{"prompt": "secret question"}
	r.want(counts{1, 0, 1})(r.askEach("analyze_image", ask))
	r.wantText("answers.json", "{\n  \"in/2.png\":\"a <private> view\",\n  \"in/10.png\":null\n}\n")
	r.wantNotInHome("secret question")
	r.wantNotInHome("<private>")

	r.API.Always(simulator.Behaviour{Text: "later"})
	r.Check(os.Remove(r.Path("answers.json")))
	r.want(counts{1, 1})(r.askEach("analyze_image", ask, args{"economy": true}))
	r.wantText("answers.json", "{\n  \"in/2.png\":\"a <private> view\",\n  \"in/10.png\":\"later\"\n}\n")
	if tier := r.API.Calls()[2].Tier; tier != "flex" {
		t.Errorf("economy was sent as %q", tier)
	}
	r.writePicture("in/2.png", 20)
	r.want(counts{1, 1})(r.askEach("analyze_image", ask))
	r.want(counts{2})(r.askEach("analyze_image", args{"prompt": "another"}))
	r.WantRequests(6)
	r.WantHoldsCovered()
}

func TestAnswersStayTextInASpreadsheet(t *testing.T) {
	r := newRig(t)
	r.writePicture("in/a.png", 16)
	r.writePicture("=b.png", 16)
	r.API.Always(simulator.Behaviour{Text: " =SUM(A1);@cmd\x1b\n+1, \"ok\""})
	r.want(counts{1})(r.askEach("analyze_image", args{"path": "=b.png", "output_path": "a.csv"}))
	r.wantText("a.csv", "\uFEFFfile,answer,error\n'=b.png,\"'=SUM(A1); @cmd\n +1, \"\"ok\"\"\",\n")

	r.API.Always(simulator.Behaviour{Text: `{"tags": ["x"], "title": "-2+3", "score": -1.5}`})
	schema := args{"json_schema": `{"type":"object","properties":{"title":{"type":"string"},"score":{"type":"number"},"tags":{"type":"array","items":{"type":"string"}}}}`}
	r.want(counts{1})(r.askEach("analyze_image", schema, args{"output_path": "a.csv"}))
	r.wantText("a.csv", "\uFEFFfile,title,score,tags,error\nin/a.png,'-2+3,-1.5,\"[\"\"x\"\"]\",\n")
	r.want(counts{1})(r.askEach("analyze_image", schema))
	r.wantText("answers.json", "{\n  \"in/a.png\":{\"tags\":[\"x\"],\"title\":\"-2+3\",\"score\":-1.5}\n}\n")
}

func TestEachToolTakesItsOwnKindFromAFolder(t *testing.T) {
	r := newRig(t)
	r.writePicture("in/a.png", 64)
	r.Write("in/a.pdf", enginetest.BlankPDF(1))
	r.Write("in/b.PDF", enginetest.BlankPDF(2))
	r.Write("in/a.wav", enginetest.Silence(8000, time.Second))
	r.Write("clips/a.mp4", r.Read(r.SampleMedium("card.mp4")))
	r.want(counts{2})(r.askEach("analyze_document"))
	r.want(counts{1})(r.askEach("analyze_audio"))
	r.want(counts{1})(r.askEach("analyze_video", args{"path": "clips/*.mp4", "end": 1}))
	r.want(counts{1})(r.askEach("analyze_image", args{"locate": true, "prompt": "the cat"}))
	var found map[string]struct{ Boxes []any }
	if r.Check(json.Unmarshal(r.Read("answers.json"), &found)); len(found) != 1 || len(found["in/a.png"].Boxes) == 0 {
		t.Errorf("found %+v", found)
	}
	r.WantHoldsCovered()
}

func TestEachIsCheckedBeforeAnythingIsSpent(t *testing.T) {
	r := newRig(t)
	r.writePicture("in/a.png", 16)
	r.write("mine.json", "{}")
	r.WantError(enginetest.ErrorOf(r.askEach("analyze_image", args{"output_path": ""})), call.InvalidInput, "needs output_path")
	r.WantError(enginetest.ErrorOf(r.askEach("analyze_image", args{"output_path": "a.md"})), call.InvalidInput, ".json or .csv")
	r.WantError(enginetest.ErrorOf(r.askEach("analyze_image", args{"output_path": "mine.json"})), call.FileWriteError, "never replaced")
	r.WantError(enginetest.ErrorOf(r.askEach("analyze_document")), call.InvalidInput, "no document files")
	r.write("in/broken.png", "not a picture")
	r.Write("in/cut.png", r.Read("in/a.png")[:60])
	r.WantError(enginetest.ErrorOf(r.askEach("analyze_image")), call.InvalidInput, "\nin/broken.png: ", "\nin/cut.png: ")
	r.WantRequests(0)
}

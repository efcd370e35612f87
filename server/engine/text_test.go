package engine

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/gemdeck/gemdeck/imaging"
	"github.com/gemdeck/gemdeck/providers/simulator"
)

func TestTheAnswerIsUnaltered(t *testing.T) {
	r := newRig(t)
	const answer = "  <b>\"bold\"</b> & \x1b[31m\u2028\n\n"
	r.api.Always(simulator.Behaviour{Text: answer, Fault: simulator.Truncated})
	result, err := r.askFor("hello", ModelOptions{})
	r.check(err)
	var reported TextResult
	r.check(json.Unmarshal(OutcomeOf(result, nil).JSON, &reported))
	if reported.Text != answer || !reported.Truncated {
		t.Errorf("reported %q, truncated %v", reported.Text, reported.Truncated)
	}
	if sent := r.api.Calls()[0]; sent.MaxOutputTokens != defaultOutputTokens {
		t.Errorf("the cap sent was %d", sent.MaxOutputTokens)
	}
}

func TestALongAnswerGoesToAFileThatIsNamedFirst(t *testing.T) {
	r := newRig(t)
	answer := strings.Repeat("wörd ", 40_000)
	r.api.Always(simulator.Behaviour{Text: answer})
	result, err := r.GenerateText(t.Context(), Caller{}, GenerateTextRequest{Prompt: "go on", MaxOutputTokens: 65_000})
	r.check(err)
	if string(r.read(result.TextPath)) != answer {
		t.Error("the file does not hold the answer")
	}
	if reported := OutcomeOf(result, nil).JSON; len(reported) > maxAnswerBytes || !bytes.HasPrefix(reported, []byte(`{"success":true,"text_path":`)) {
		t.Errorf("reported %d bytes: %.60s", len(reported), reported)
	}
}

func TestEachArgumentReachesTheWireOrWarns(t *testing.T) {
	r := newRig(t)
	req := GenerateTextRequest{
		Prompt: "hello", System: "be brief", Temperature: new(0.25), MaxOutputTokens: 500,
		JSONSchema: json.RawMessage(`{"type":"object","properties":{"mood":{"type":"string"}}}`), Grounding: true,
	}
	result, err := r.GenerateText(t.Context(), Caller{}, req)
	r.check(err)
	r.wantWarning(result.Report, "ignores temperature")
	if len(result.Sources) == 0 || result.Usage.SearchQueries == 0 || int64(*result.Cost) != r.api.Bill() {
		t.Errorf("sources %v, bill %+v, billed %d", result.Sources, result.Bill, r.api.Bill())
	}

	req.Model = "gemini-3-flash-preview"
	_, err = r.GenerateText(t.Context(), Caller{}, req)
	r.check(err)
	for _, want := range []string{"be brief", `"temperature":0.25`, `"maxOutputTokens":500`, `"mood"`, "googleSearch", `"store":false`} {
		if body := r.api.Calls()[1].Body; !bytes.Contains(body, []byte(want)) {
			t.Errorf("%s is not in %s", want, body)
		}
	}
}

func TestModelIDs(t *testing.T) {
	r := newRig(t)
	routed, err := r.askFor("hello", ModelOptions{Model: "models/gemini-2.5-pro"})
	r.check(err)
	r.wantWarning(routed.Report, "gemini-3.8-flash")
	if sent := r.api.Calls()[0].Model; sent != "gemini-2.5-pro" || int64(*routed.Cost) != r.api.Bill() {
		t.Errorf("sent %s, and reported %d of %d billed", sent, *routed.Cost, r.api.Bill())
	}

	if short, err := r.askFor("hello", ModelOptions{Model: "3.8-Flash", DryRun: true}); err != nil || short.Model != "gemini-3.8-flash" {
		t.Errorf("the dashboard's short name gave %+v, %v", short, err)
	}

	_, err = r.askFor("hello", ModelOptions{Model: "gemini-2.0-flash"})
	r.wantError(err, ModelUnavailable, "gemini-3")
	r.wantRequests(1)

	_, err = r.askFor("hello", ModelOptions{Model: "gemini-9"})
	r.wantError(err, ModelUnavailable)
	if sent := r.api.Calls()[1].Model; sent != "gemini-9" {
		t.Errorf("an unknown id was sent as %s", sent)
	}
}

// withExif marks a JPEG as taken sideways (orientation 6), and adds a note as a camera would.
func withExif(jpeg []byte, note string) []byte {
	exif := "Exif\x00\x00MM\x00*\x00\x00\x00\x08" + "\x00\x01" + "\x01\x12\x00\x03\x00\x00\x00\x01\x00\x06\x00\x00" + "\x00\x00\x00\x00" + note
	return slices.Concat(jpeg[:2], []byte{0xff, 0xe1, 0, byte(len(exif) + 2)}, []byte(exif), jpeg[2:])
}

func TestPicturesAreSentUprightStrippedAndBounded(t *testing.T) {
	r := newRig(t)
	r.set(func(s *Settings) { s.MaxLongEdge = 200 })
	const place = "51.5007N 0.1246W"
	r.write("small.jpg", withExif(r.encoded(gradient(120, 80), imaging.JPEG), place))
	r.write("shot 1.02\u202fPM.png", r.encoded(gradient(800, 400), imaging.PNG))
	_, err := r.AnalyzeImage(t.Context(), Caller{}, AnalyzeImageRequest{Images: []string{"small.jpg", "shot 1.02 PM.png"}})
	r.check(err)

	for i, want := range [][2]int{{80, 120}, {200, 100}} {
		sent := r.api.Calls()[0].Media[i]
		if _, got := r.decoded(sent.Data); [2]int{got.Width, got.Height} != want || sent.MIME != got.Format.MIME() || bytes.Contains(sent.Data, []byte(place)) {
			t.Errorf("picture %d went as %s, %+v", i, sent.MIME, got)
		}
	}
}

func TestValidateImage(t *testing.T) {
	r := newRig(t)
	whole := r.encoded(gradient(64, 64), imaging.PNG)
	r.write("whole.png", whole)
	r.write("cut.png", whole[:len(whole)/2])
	r.write("empty.png", nil)
	r.write("tiny.png", r.encoded(gradient(9, 64), imaging.PNG))
	for name, want := range map[string][2]bool{
		"whole.png": {true, true}, "cut.png": {true, false}, "empty.png": {true, false}, "tiny.png": {true, false}, "gone.png": {false, false},
	} {
		got, err := r.ValidateImage(t.Context(), Caller{}, ValidateImageRequest{Path: name})
		r.check(err)
		if [2]bool{got.Exists, got.Valid} != want || got.Valid != (got.Reason == "") {
			t.Errorf("%s: %+v", name, got)
		}
	}
}

package locate_test

import (
	"encoding/json"
	"image"
	"slices"
	"strings"
	"testing"

	"github.com/gemdeck/gemdeck/imaging"
	"github.com/gemdeck/gemdeck/providers/simulator"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/engine"
	"github.com/gemdeck/gemdeck/server/engine/enginetest"
	"github.com/gemdeck/gemdeck/server/locate"
	"github.com/gemdeck/gemdeck/server/words"
)

func find(r *enginetest.Rig, reply string, images ...string) (*engine.TextResult, error) {
	r.API.Script(func(simulator.Call) simulator.Behaviour { return simulator.Behaviour{Text: reply} })
	return r.AnalyzeImage(r.T.Context(), call.Caller{}, engine.AnalyzeImageRequest{Images: images, Prompt: "the button", Locate: true, Preview: true})
}

func TestBoxesAreInThePixelsOfTheUprightOriginal(t *testing.T) {
	r := enginetest.New(t)
	r.Set(func(s *call.Settings) { s.MaxLongEdge = 200 })
	const quarterTurn = "\xff\xe1\x00\x22Exif\x00\x00MM\x00*\x00\x00\x00\x08\x00\x01\x01\x12\x00\x03\x00\x00\x00\x01\x00\x06\x00\x00\x00\x00\x00\x00"
	stored := r.Encoded(enginetest.BoxOn(400, 200, enginetest.White(), image.Rectangle{}, enginetest.White()), imaging.JPEG)
	r.Write("photo.jpg", slices.Concat(stored[:2], []byte(quarterTurn), stored[2:]))
	result, err := find(r, `{"boxes":[{"label":"button","box_2d":[500,100,750,600]}],"answer":"Below the middle."}`, "photo.jpg")
	r.Check(err)
	want := locate.Box{Label: "button", Source: r.Path("photo.jpg"), Left: 20, Top: 200, Width: 100, Height: 100}
	if !slices.Equal(result.Boxes, []locate.Box{want}) || result.Text != "Below the middle." {
		t.Errorf("got %+v and %q", result.Boxes, result.Text)
	}
	preview, _ := r.Decoded(call.OutcomeOf(result, nil).Picture.Data) // at half the size
	isWhite := func(x, y int) bool {
		_, green, _, _ := preview.At(x, y).RGBA()
		return green > 0xc000
	}
	if isWhite(35, 150) || !isWhite(35, 135) {
		t.Error("the preview does not outline the box")
	}
}

func TestAThingInTwoPartsGetsOneBox(t *testing.T) {
	r := enginetest.New(t)
	r.Set(func(s *call.Settings) { s.MaxLongEdge = 1000 })
	r.WritePicture("icon.png", enginetest.Gradient(10, 10))
	r.WritePicture("page.png", enginetest.Gradient(100, 1900)) // in parts from 0 to 1000 and from 900 to 1900
	result, err := find(r, `{"answer":"","boxes":[
		{"view":3,"label":"Sign up","box_2d":[50,100,150,500]}, {"view":2,"label":"sign up","box_2d":[950,100,1000,500]},
		{"view":3,"label":"Sign up","box_2d":[900,0,2000,1000]}, {"view":9,"label":"nowhere","box_2d":[1,1,9,9]}, {"view":1,"label":"flat","box_2d":[1]}]}`,
		"icon.png", "page.png")
	r.Check(err)
	want := []locate.Box{
		{Label: "sign up", Source: r.Path("page.png"), Left: 10, Top: 950, Width: 40, Height: 100},
		{Label: "Sign up", Source: r.Path("page.png"), Top: 1800, Width: 100, Height: 100},
	}
	if !slices.Equal(result.Boxes, want) || !strings.Contains(r.API.Calls()[0].Prompt, `View 3. Image 2 ("page.png")`) {
		t.Errorf("got %+v for %q", result.Boxes, r.API.Calls()[0].Prompt)
	}
	r.WantWarning(result.Report, "2 of the model's boxes")
}

func TestNothingFoundIsAnEmptyListAndNonsenseAFailure(t *testing.T) {
	r := enginetest.New(t)
	r.WritePicture("a.png", enginetest.RedOnWhite())
	result, err := find(r, `{"boxes":[],"answer":"There is none."}`, "a.png")
	if outcome := call.OutcomeOf(result, err); !strings.Contains(string(outcome.JSON), `"boxes":[]`) {
		t.Errorf("got %s", outcome.JSON)
	}
	if _, err = find(r, `{"boxes":[{"label":"cut`, "a.png"); err == nil || call.AsError(err).Bill == nil {
		t.Errorf("a cut answer gave %v", err)
	}
	_, err = r.AnalyzeImage(t.Context(), call.Caller{}, engine.AnalyzeImageRequest{Images: []string{"a.png"}, Locate: true, AnswerOptions: words.AnswerOptions{JSONSchema: json.RawMessage(`{}`)}})
	r.WantError(err, call.InvalidInput, "json_schema")
	r.WantRequests(2)
}

func TestABareListOfBoxesIsRead(t *testing.T) {
	r := enginetest.New(t)
	r.WritePicture("a.png", enginetest.Gradient(100, 100))
	result, err := find(r, `[{"label":"OK","box_2d":[100,200,300,400]}]`, "a.png")
	if r.Check(err); !slices.Equal(result.Boxes, []locate.Box{{Label: "OK", Source: r.Path("a.png"), Left: 20, Top: 10, Width: 20, Height: 20}}) {
		t.Errorf("got %+v", result.Boxes)
	}
}

func TestHundredsOfBoxesReachAnAgentAsAManifest(t *testing.T) {
	r := enginetest.New(t)
	r.WritePicture("a.png", enginetest.RedOnWhite())
	r.API.Always(simulator.Behaviour{Text: "[" + strings.Repeat(`{"label":"word","box_2d":[0,0,9,9]},`, 299) + `{"label":"word","box_2d":[0,0,9,9]}]`})
	result, err := r.AnalyzeImage(t.Context(), call.Caller{IsAgent: true}, engine.AnalyzeImageRequest{Images: []string{"a.png"}, Locate: true})
	r.Check(err)
	if size := len(call.OutcomeOf(result, nil).JSON); size > 8000 || strings.Count(string(r.Read(result.ManifestPath)), `"word"`) != 300 {
		t.Errorf("the result has %d bytes, or its manifest lacks boxes", size)
	}
}

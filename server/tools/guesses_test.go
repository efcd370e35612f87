package tools

import (
	"os"
	"reflect"
	"runtime"
	"strings"
	"testing"

	"github.com/gemdeck/gemdeck/server/message"
)

func TestAPlainGuessMakesTheSameRequest(t *testing.T) {
	for _, c := range []struct {
		tool        Tool
		guess, same string
	}{
		{transformImage(), `{"image_path":"a.png","operations":{"crop":{"x":5,"y":5.5,"w":20.4,"h":"20 px"},"rotation":"90°"}}`,
			`{"input_path":"a.png","operations":{"crop":{"left":5,"top":6,"width":20,"height":20},"rotate":90}}`},
		{transformImage(), `{"file":["a.png"],"resize":"800x600","operations":{"flip":"yes"},"output_file":"b.png"}`,
			`{"input_path":"a.png","operations":{"resize":{"width":800,"height":600},"flip":true},"output_path":"b.png"}`},
		{batchProcess(), `{"image_paths":["a.png","b.png"],"output":"out","width":9,"fit":"Stretch","format":"webp"}`,
			`{"input_paths":["a.png","b.png"],"output_dir":"out","operations":{"resize":{"width":9,"fit":"fill"},"format":"webp"}}`},
		{adjustImage(), `{"input":{"path":"a.png"},"brightness":"150%"}`, `{"input_path":"a.png","adjustments":{"brightness":1.5}}`},
		{compositeImages(), `{"image":"a.png","overlays":["b.png",{"image_url":"c.png","position":"Bottom-Right","opacity":"50%"}]}`,
			`{"base_image":"a.png","overlays":[{"input":"b.png"},{"input":"c.png","gravity":"southeast","opacity":0.5}]}`},
		{combineImages(), `{"files":["a.png"],"layout":"row","align":"top","background_colour":"red"}`,
			`{"images":["a.png"],"direction":"horizontal","align":"start","background_color":"red"}`},
		{convertImage(), `{"path":"a.png","max_bytes":"20KB","sizes":"16, 32x32"}`, `{"input_path":"a.png","max_bytes":20000,"sizes":[16,32]}`},
		{generateImage(), `{"prompt":"x","reference_images":["a.png"],"aspect_ratio":"auto","size":"AUTO","quality":"auto","model":"default"}`,
			`{"prompt":"x","input_images":["a.png"]}`},
		{generateText(), `{"prompt":"x","max_tokens":500}`, `{"prompt":"x","max_output_tokens":500}`},
		{generateVideo(), `{"prompt":"x","duration":"4s","resolution":1080}`, `{"prompt":"x","duration_seconds":4,"resolution":"1080p"}`},
		{analyzeImage(), `{"image_path":"'a b.jpg'"}`, `{"images":["a b.jpg"]}`},
		{analyzeVideo(), `{"video_path":" \"a b.mp4\"\n"}`, `{"file":"a b.mp4"}`},
		{generateSpeech(), `{"text":"x","voices":"Ann=Kore, Dr Bob: Puck"}`, `{"text":"x","voices":{"Ann":"Kore","Dr Bob":"Puck"}}`},
		{analyzeAudio(), `{"audioFilePath":"a.mp3"}`, `{"file":"a.mp3"}`},
		{analyzeDocument(), `{"pdf_url":"a.pdf"}`, `{"file":"a.pdf"}`},
	} {
		got, err := c.tool.Parse([]byte(c.guess))
		want, wantErr := c.tool.Parse([]byte(c.same))
		if err != nil || wantErr != nil || !reflect.DeepEqual(got.Request, want.Request) {
			t.Errorf("%s gave %+v, %v; want %+v, %v", c.guess, got.Request, err, want.Request, wantErr)
		}
	}
}

func TestProseIsNeverTakenForADefault(t *testing.T) {
	if got, err := normalised(`{"prompt":"auto","output_path":"default"}`); got != `{"output_path":"default","prompt":"auto"}` {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestWhatIsNotPlainIsRefusedWithEveryMistakeAndNoFalseHint(t *testing.T) {
	for _, c := range []struct {
		tool  Tool
		given string
		want  []string
	}{
		{generateImage(), `{"prompt":"x","negative_prompt":"y","min_width":1,"count":99,"transparent":"very"}`,
			[]string{`unknown argument "min_width"; the known ones are`, `unknown argument "negative_prompt"`, "count must be", "transparent must be"}},
		{transformImage(), `{"operations":{"crop":{"text":1,"left":0.25,"width":9}}}`,
			[]string{"input_path is required", `unknown argument "operations.crop.text"; the known`, "operations.crop.left must be a number of pixels", "operations.crop.height is required"}},
		{transformImage(), `{"input_path":"a","width":9,"operations":{"crop":[1,1,9,9]}}`,
			[]string{`unknown argument "width"; did you mean "operations.crop.width" or "operations.resize.width"?`, "operations.crop must be an object"}},
		{transformImage(), `{"input_path":"a","rotate":90,"operations":{"rotate":180}}`, []string{"operations is given twice"}},
		{generateSpeech(), `{"text":"x","voices":["Kore"]}`, []string{"voices must be names with their values"}},
		{generateText(), `{"promt":"x"}`, []string{`unknown argument "promt"; did you mean "prompt"?`}},
		{convertImage(), `{"input_path":"a","padding":"20px"}`, []string{"padding must be a percentage"}},
		{convertImage(), `{"input_path":"a","max_bytes":"1,5MB"}`, []string{"max_bytes must be a number"}},
		{analyzeImage(), `{"images":"[` + strings.Repeat("1,", message.MaxValues) + `1]"}`, []string{"images holds too many values"}},
	} {
		_, err := c.tool.Parse([]byte(c.given))
		if err == nil {
			t.Errorf("%.200s was accepted", c.given)
			continue
		}
		problems := strings.Split(err.Error(), "\n")
		for i, want := range c.want {
			if len(problems) != len(c.want) || !strings.HasPrefix(problems[i], want) || strings.Contains(problems[i], "did you") != strings.Contains(want, "did you") {
				t.Errorf("%.200s gave\n%v\nwant %q", c.given, err, want)
			}
		}
	}
}

func TestAnErrorStaysShort(t *testing.T) {
	_, err := analyzeImage().Parse([]byte(`{"images":[` + strings.Repeat("1,", 1000) + `1]}`))
	if err == nil || strings.Count(err.Error(), "\n") != maxProblems {
		t.Errorf("got %v", err)
	}
}

func TestAPathLosesOnlyWhatCopyingAdded(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("a backslash is a separator")
	}
	t.Chdir(t.TempDir())
	if err := os.WriteFile("'real'", nil, 0o600); err != nil {
		t.Fatal(err)
	}
	for given, want := range map[string]string{
		`/tmp/Screen\ Shot\ \(2\).png`: "/tmp/Screen Shot (2).png",
		`'it'\''s.png'`:                "it's.png",
		`“a b.png”`:                    "a b.png",
		`"C:\Users\me\(1).png"`:        `C:\Users\me\(1).png`,
		`C:\Users\me\(1).png`:          `C:\Users\me\(1).png`,
		`'tis.png`:                     `'tis.png`,
		`'real'`:                       `'real'`,
	} {
		if got := unquotePath(given); got != want {
			t.Errorf("%s became %s, want %s", given, got, want)
		}
	}
}

func TestNoNameStandsForTwoArguments(t *testing.T) {
	var check func(where string, params []param)
	check = func(where string, params []param) {
		for _, p := range params {
			for _, name := range append([]string{p.name}, p.aliases...) {
				if got, _ := fieldFor(name, params); got.name != p.name {
					t.Errorf("%s: %s is meant for %s, and goes to %s", where, name, p.name, got.name)
				}
			}
			if check(where+"."+p.name, p.fields); p.item != nil {
				check(where+"."+p.name, p.item.fields)
			}
		}
	}
	for _, tool := range All() {
		check(tool.Name, tool.params)
	}
}

package lists_test

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/gemdeck/gemdeck/imaging"
	"github.com/gemdeck/gemdeck/providers/simulator"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/engine/enginetest"
	"github.com/gemdeck/gemdeck/server/lists"
)

func TestRowsOverrideTheCallsArguments(t *testing.T) {
	r := newRig(t)
	r.writePicture("style.png", 32)
	r.writePicture("own.png", 40)
	r.write("p.csv", "Prompt,Name,Aspect Ratio,width,n,ref,# price\nmug,mug,,,,,4\nhat,hats/v1.2,16:09:00,,2,,5\n,cap.jpg,,60,,own.png | style.png,6\n")
	result := r.want(counts{4})(r.draw(args{"prompt": "usual", "input_images": "style.png", "output_path": "*.webp", "preview": true}))
	r.wantFiles("cap.jpg", "hats/v1.2-1.webp", "hats/v1.2-2.webp", "mug.webp")
	for _, c := range r.API.Calls() {
		if (c.AspectRatio == "16:9") != (c.Prompt == "hat") || (len(c.Media) == 2) != (c.Prompt == "usual") || len(c.Media) == 0 {
			t.Errorf("%q was sent at %q with %d pictures", c.Prompt, c.AspectRatio, len(c.Media))
		}
	}
	var manifest struct {
		Rows []struct {
			Row          int
			Status, Path string
			Files        []struct{ Width int }
		}
	}
	r.Check(json.Unmarshal(r.Read(result.ManifestPath), &manifest))
	if last := manifest.Rows[3]; last.Row != 4 || last.Status != "saved" || last.Path != r.Path("out/cap.jpg") || last.Files[0].Width != 60 || result.Picture == nil {
		t.Errorf("the manifest has %+v", manifest)
	}
	if int64(*result.Cost) != r.API.Bill() {
		t.Errorf("the result costs %v, and the bill is %d", result.Cost, r.API.Bill())
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	t.Parallel()
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("name\tprompt\r\na\tcafé, noir\r\nb\t12\" pie\r\n")
	for name, text := range map[string]string{
		"excel.csv":      "\uFEFFsep=;\r\nSpring range;;\r\n;;\r\n Name ; PROMPT ;\r\na;café, noir;\r\n;;\r\nb;\"12\"\" pie\";\r\n",
		"old-mac.csv":    "prompt,name\r\"café, noir\", a\r12\" pie,b",
		"pandas.csv":     ",prompt,name\n0,\"café, noir\",a\n# a comment\n,prompt,name\n1,\"12\"\" pie\",b\n",
		"unicode.txt":    utf16,
		"one-column.csv": "prompt\n\"café, noir\"\n\n12\" pie\n",
		"pasted.csv":     "```csv\nSKU,prompt,Notes\n7,\"cafe\u0301, noir\",urgent\n8,\"12\"\" pie\",\n```\n",
		"pasted.jsonl":   "```json\n{\"prompt\":\"café, noir\",\"id\":7}\n# more\n\"12\\\" pie\"\n```",
		"lines.txt":      "# mine\ncafé, noir\r\n\r\n 12\" pie \r\n",
		"rows.jsonl":     "{\"prompt\":\"café, noir\",\"name\":1,\"width\":null}\r\n\r\n\"12\\\" pie\"",
		"list.json":      "[\n {\"Prompt\": \"café, noir\"},\n {\n  \"prompt\": \"12\\\" pie\"\n }\n]\n",
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.write(name, text)
			r.want(counts{2})(r.draw(args{"prompts_file": name}))
			if got := r.paidPrompts(); !slices.Equal(got, []string{`12" pie`, "café, noir"}) {
				t.Errorf("sent %q", got)
			}
		})
	}
}

func TestASheetsOwnColumnsAreLeftOutAndNamed(t *testing.T) {
	r := newRig(t)
	r.write("p.csv", "SKU,Brand,Description,Colour,Weight,Quantity,Country,Unit price,prompt\n1,Acme,Holds tea,red,3,12,NL,4,a mug\n")
	r.write("p.jsonl", `{"brand":"Acme","prompt":"a hat","variants":[{"size":"M"}]}`)
	for file, want := range map[string]string{"p.csv": `["Brand" "Colour" "Country" "Description" "Quantity" "Unit price"]`, "p.jsonl": `["brand" "variants"]`} {
		if result := r.want(counts{1})(r.draw(args{"prompts_file": file})); len(result.Warnings) != 1 || !strings.HasSuffix(result.Warnings[0], want) {
			t.Errorf("%s warned %q", file, result.Warnings)
		}
	}
	if got := r.paidPrompts(); !slices.Equal(got, []string{"a hat", "a mug"}) {
		t.Errorf("sent %q", got)
	}
}

func TestANameWithoutAnExtensionKeepsTheModelsFormat(t *testing.T) {
	for name, economy := range map[string]bool{"at once": false, "in a batch": true} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			draw := func(rows string, want counts, format imaging.Format) (*lists.Result, []byte) {
				t.Helper()
				drawn := r.Encoded(enginetest.Gradient(32, 32), format)
				r.API.Always(simulator.Behaviour{Images: [][]byte{drawn}})
				r.write("p.csv", "prompt,name,transparent\n"+rows)
				return r.want(want)(r.draw(args{"economy": economy})), drawn
			}
			result, drawn := draw("mug,v1.2\nhat\nlogo,logo,true\n", counts{3}, imaging.JPEG)
			r.wantFiles("logo.png", "p-001.jpg", "v1.2.jpg")
			var manifest struct{ Rows []struct{ Name, Path string } }
			r.Check(json.Unmarshal(r.Read(result.ManifestPath), &manifest))
			if first := manifest.Rows[0]; first.Name != "v1.2.jpg" || !slices.Equal(r.Read(first.Path), drawn) {
				t.Errorf("the manifest has %+v, which must be the model's own file", first)
			}

			draw("mug,v1.2.jpg\ncap\nhat\nlogo,logo,true\n", counts{1, 3}, imaging.PNG)
			draw("red mug,v1.2\ncap\nhat\nlogo,logo,true\n", counts{1, 3}, imaging.PNG)
			r.wantFiles("logo.png", "p-001.jpg", "p-002.png", "v1.2.jpg")
		})
	}
}

func TestEveryRowIsCheckedBeforeAnythingIsSpent(t *testing.T) {
	r := newRig(t)
	r.writePicture("out/old.png", 16)
	r.write("broken.png", "not a picture")
	r.Check(os.Symlink(t.TempDir(), r.Path("out/link")))
	for text, phrases := range map[string][]string{
		"prompt,width\n\"two\nlines\",10\n\nb,wide\nc,0":    {"row 4: width must be a number", "row 5: width must be from 1"},
		"prompt,ref\na,\nb,missing.png\nc,broken.png":       {"row 3: ", "missing.png", "row 4: ", "broken.png"},
		"prompt,name\na,Mug\nb,mug.PNG":                     {"row 3: row 2 writes mug.PNG too"},
		"prompt,name,count\na,mug,2\nb,mug-2":               {"row 3: row 2 writes mug-2.png too"},
		"prompt,name\na,../up\nb,/abs\nc,x\\..\\..\\y":      {"row 2: the name", "row 3: the name", "row 4: the name", "leads out"},
		"prompt,name\na,link/a\nb,.git/b\nc,C:c":            {"row 2: ", "through a link", "row 3: ", "hidden", "row 4: "},
		"prompt,name,ref\na,a,out/old.png\nb,old":           {"row 2: its input", "what row 3 writes"},
		"prompt,name\na,a\n,b":                              {"row 3: it has no prompt"},
		"prompt,name\na mug, red,mug":                       {"row 2: cell 3 is under no column's name"},
		"prompt,name\na,a\n\"b,b\nc,c":                      {"line 3: a cell starts with a quote"},
		"prompt,width\na,10\nTotal,10":                      {"row 3: it looks like a sum"},
		"prompt,widht\na,10":                                {"row 1: unknown column", `did you mean "width"`},
		"prompt,aspcet_ration\na,1:1":                       {"row 1: unknown column"},
		"prompt,negativePrompt\na,b":                        {"row 1: unknown column", "with #"},
		"prompt,Width (px)\na,10":                           {"row 1: unknown column"},
		"prompt,filenme\na,b":                               {"row 1: unknown column"},
		"prompt,name\na,mug\nb,mug.jpg":                     {"row 3: row 2 writes mug.jpg too"},
		"prompt,model\na,b":                                 {"model holds for the whole call"},
		"prompt,Prompt\na,b":                                {"two columns"},
		"a mug\na hat":                                      {"no header"},
		"prompt\n":                                          {"no rows"},
		"prompt\nok\ncaf\xe9":                               {"line 3", "UTF-8"},
		"PK\x03\x04\x00":                                    {"not a text file"},
		"{\"prompt\":\"a\"}\n\n{\"prompt\":}":               {"row 3: it is not valid JSON"},
		"{\"prompt\":\"a\"}\n]\n{\"prompt\":\"b\"}":         {"row 2: it is not valid JSON"},
		"{\"prompt\":\"a\"}\n{\"prompt\":\"b\",\"seed\":1}": {"row 2: unknown column"},
		"prompt,width\n" + strings.Repeat("a,x\n", 25):      {"row 11: the same", "and 15 more"},
		"prompt\n" + strings.Repeat("a\n", 10_001):          {"more than 10000 rows"},
	} {
		r.write("p.csv", text)
		r.WantError(enginetest.ErrorOf(r.draw()), call.InvalidInput, phrases...)
	}
	r.writeRows(1)
	r.WantError(enginetest.ErrorOf(r.draw(args{"output_dir": ""})), call.InvalidInput, "needs output_dir")
	r.WantError(enginetest.ErrorOf(r.draw(args{"output_path": "a.png"})), call.InvalidInput, "names a folder")
	r.WantRequests(0)
}

func TestAListIsReadOnlyWhereTheAgentMayRead(t *testing.T) {
	r := newRig(t)
	elsewhere := t.TempDir()
	r.write(".env", "TOKEN=1")
	r.write(elsewhere+"/notes.txt", "private")
	r.write(elsewhere+"/p.csv", "prompt\na mug")
	r.WantError(enginetest.ErrorOf(r.draw(args{"prompts_file": ".env"})), call.InvalidInput, "hidden")
	r.WantError(enginetest.ErrorOf(r.draw(args{"prompts_file": elsewhere + "/notes.txt"})), call.InvalidInput, "outside the project")
	r.want(counts{3: 1})(r.draw(args{"prompts_file": elsewhere + "/p.csv", "dry_run": true}))
	r.Set(func(s *call.Settings) { s.AllowedRoots = []string{r.Project} })
	r.WantError(enginetest.ErrorOf(r.draw(args{"prompts_file": elsewhere + "/p.csv"})), call.InvalidInput, "allowed_roots")
	r.WantRequests(0)
}

func TestTheSameCallPaysOnlyForWhatIsMissingOrChanged(t *testing.T) {
	r := newRig(t)
	r.writePicture("ref.png", 32)
	r.write("p.csv", "prompt,name,ref\nsecret a,a,\nsecret b,b,ref.png\nsecret c,c,\nsecret d,d,\n")
	r.want(counts{4})(r.draw(args{"overwrite": false}))
	r.want(counts{0, 4})(r.draw(args{"overwrite": false}))

	r.Check(os.Remove(r.Path("out/a.jpg")))
	r.writePicture("ref.png", 48)
	r.writePicture("out/d.jpg", 20) // retouched
	r.write("p.csv", "name,prompt,ref\nd,secret d,\nc,secret c!,\nb,secret b,./ref.png\na,secret a,\n")
	r.want(counts{0, 1, 0, 3})(r.draw(args{"dry_run": true}))
	r.want(counts{3, 1})(r.draw())
	result := r.want(counts{0, 4})(r.draw(args{"economy": true}))
	r.want(counts{0, 4})(r.draw(args{"model": result.Model}))
	r.want(counts{3: 4})(r.draw(args{"aspect_ratio": "3:4", "dry_run": true}))
	r.WantRequests(7)
	r.wantNotInHome("secret")
}

func TestUnnamedRowsKeepTheirNumbers(t *testing.T) {
	r := newRig(t)
	r.write("p.csv", "prompt\nmug\nhat\nhat\n")
	r.want(counts{3})(r.draw())
	r.write("p.csv", "prompt\nnew\nmug\nhat\nhat\n")
	if result := r.want(counts{1, 3})(r.draw()); result.Images[0].Path != r.Path("out/p-004.jpg") {
		t.Errorf("saved %+v", result.Images)
	}
	r.write("p.csv", "prompt\nnew\ncup\nhat\nhat\n")
	r.want(counts{1, 3})(r.draw())
	r.write("p.csv", "prompt\nmug\ncup\nnew\nhat\nhat\n") // whose number the cup has taken
	r.want(counts{1, 4})(r.draw())
	r.wantFiles("p-001.jpg", "p-002.jpg", "p-003.jpg", "p-004.jpg", "p-005.jpg")
}

package tools

import (
	"reflect"
	"strings"
	"testing"
)

// lineOf splits words, in which a flag is --name=value. Stdin holds "piped".
func lineOf(words string) Line {
	line := Line{Flags: map[string][]string{}, IsPiped: true, ReadStdin: func(bool) (string, error) { return "piped", nil }}
	for word := range strings.FieldsSeq(words) {
		if name, value, isFlag := strings.Cut(strings.TrimPrefix(word, "--"), "="); isFlag {
			line.Flags[name] = append(line.Flags[name], value)
		} else {
			line.Operands = append(line.Operands, word)
		}
	}
	return line
}

func TestACommandLineMakesTheSameRequestAsTheToolsArguments(t *testing.T) {
	for _, c := range []struct {
		tool        Tool
		words, same string
	}{
		{generateImage(), "a cat --ref=a.png --ref=b.png --size=2k --count=2 --count=3", `{"prompt":"a cat","input_images":["a.png","b.png"],"image_size":"2K","count":3}`},
		{generateImage(), "", `{"prompt":"piped"}`},
		{generateImage(), "--ref=a.png", `{"input_images":["a.png"]}`},
		{generateImage(), "- --ref=a.png", `{"prompt":"piped","input_images":["a.png"]}`},
		{generateVideo(), "--ref=a.png", `{"prompt":"piped","input_images":["a.png"]}`},
		{generateText(), "sum up --temperature=0", `{"prompt":"sum up\n\npiped","temperature":0}`},
		{analyzeFiles(), "a.png [1] --prompt=-", `{"files":["a.png","[1]"],"prompt":"piped"}`},
		{transformImage(), "a.png", `{"input_path":"a.png","operations":{}}`},
		{transformImage(), "a.png --crop=1,2,3,4 --width=5 --overwrite=false",
			`{"input_path":"a.png","overwrite":false,"operations":{"crop":{"left":1,"top":2,"width":3,"height":4},"resize":{"width":5}}}`},
		{adjustImage(), "a.png --sharpen=2", `{"input_path":"a.png","adjustments":{"sharpen":{"sigma":2}}}`},
		{compositeImages(), "a.png b.png c.png --left=0", `{"base_image":"a.png","overlays":[{"input":"b.png","left":0},{"input":"c.png","left":0}]}`},
		{convertImage(), "a.png --sizes=16,32 --sizes=48 --max-bytes=2KB", `{"input_path":"a.png","sizes":[16,32,48],"max_bytes":2000}`},
	} {
		got, err := c.tool.ParseLine(lineOf(c.words))
		want, wantErr := c.tool.Parse([]byte(c.same))
		if err != nil || wantErr != nil || !reflect.DeepEqual(got.Request, want.Request) {
			t.Errorf("%s %s gave %+v, %v; want %+v, %v", c.tool.Name, c.words, got.Request, err, want.Request, wantErr)
		}
	}
}

func TestAMistakeOnACommandLineNamesTheFlag(t *testing.T) {
	for words, want := range map[string]string{
		"a.png --fit=snug":   "--fit must be one of",
		"a.png --crop=1,2,3": "--crop must be LEFT,TOP,WIDTH,HEIGHT",
	} {
		if _, err := transformImage().ParseLine(lineOf(words)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %q", words, err, want)
		}
	}
}

func TestAFileNameNeedNotBeUTF8(t *testing.T) {
	const name = "caf\xe9.png"
	if call, err := analyzeImage().ParseLine(lineOf(name)); err != nil || call.Request.(analyzeImageRequest).Images[0] != name {
		t.Errorf("got %#v, %v", call.Request, err)
	}
}

func TestEveryFlagHasItsOwnNameAndSomeHelp(t *testing.T) {
	for _, tool := range append(WithCommands(), ListModels(), GetUsageStats()) {
		taken := map[string]bool{"json": true, "help": true, "h": true}
		for _, f := range tool.Flags() {
			if taken[f.Name] || taken[f.Shorthand] || f.Help == "" {
				t.Errorf("%s: %+v", tool.Name, f)
			}
			taken[f.Name], taken[f.Shorthand] = true, f.Shorthand != ""
		}
	}
}

func TestFilesOfAnExpandedGlobDoNotBecomeThePrompt(t *testing.T) {
	for words, isRefused := range map[string]bool{
		"review --file=line.go line_test.go": true, "explain line.go --file=line.go": false, "write new.go --file=line.go": false,
	} {
		if _, err := generateText().ParseLine(lineOf(words)); isRefused != (err != nil && strings.Contains(err.Error(), "its own --file")) {
			t.Errorf("%s gave %v", words, err)
		}
	}
}

package tools

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"
)

func sampleParams() []param {
	return []param{
		text("prompt", "").or("instruction"),
		listOf(path("input_images", "")).or("images"),
		path("output_path", ""),
		integer("count", "").between(1, 10),
		integer("seed", ""),
		number("temperature", ""),
		boolean("dry_run", ""),
		choice("image_size", "", "512", "1K"),
		document("json_schema", ""),
		object("resize", "", integer("width", "")),
		listOf(object("overlays", "", path("input", "").required(), integer("left", ""))),
	}
}

func normalised(given string) (string, error) {
	values, err := new(normaliser).normalise(sampleParams(), json.RawMessage(given))
	encoded, _ := json.Marshal(values)
	return string(encoded), err
}

func TestNormalise(t *testing.T) {
	for given, want := range map[string]string{
		``:                                   `{}`,
		`"{\"count\":2}"`:                    `{"count":2}`,
		`{"outputPath":"a.png"}`:             `{"output_path":"a.png"}`,
		`{"count":" 2 ","dryRun":"TRUE"}`:    `{"count":2,"dry_run":true}`,
		`{"count":2.0,"temperature":"0.5"}`:  `{"count":2,"temperature":0.5}`,
		`{"count":null,"output_path":""}`:    `{}`,
		`{"resize":{"width":"600px"}}`:       `{"resize":{"width":600}}`,
		`{"image_size":"1k"}`:                `{"image_size":"1K"}`,
		`{"image_size":512}`:                 `{"image_size":"512"}`,
		`{"instruction":" [as] typed "}`:     `{"prompt":" [as] typed "}`,
		`{"prompt":42}`:                      `{"prompt":"42"}`,
		`{"images":"a.png"}`:                 `{"input_images":["a.png"]}`,
		`{"images":"[1].png"}`:               `{"input_images":["[1].png"]}`,
		`{"images":"null"}`:                  `{"input_images":[]}`,
		`{"images":"[\"a.png\",\"b.png\"]"}`: `{"input_images":["a.png","b.png"]}`,
		`{"images":[{"data":"a.png","mimeType":"image/png"}]}`: `{"input_images":["a.png"]}`,
		`{"json_schema":{"z":1,"a":2}}`:                        `{"json_schema":{"z":1,"a":2}}`,
		`{"json_schema":"{\"z\":1}"}`:                          `{"json_schema":{"z":1}}`,
		`{"overlays":{"Input":"a.png","left":"3"}}`:            `{"overlays":[{"input":"a.png","left":3}]}`,
		`{"prompt":"a","instruction":"a"}`:                     `{"prompt":"a"}`,
	} {
		if got, err := normalised(given); got != want {
			t.Errorf("%s gave %s, %v; want %s", given, got, err, want)
		}
	}
}

func TestNormaliseNamesTheMistake(t *testing.T) {
	for given, want := range map[string]string{
		`[]`:                               "the arguments must be an object",
		`{"promt":"a"}`:                    `unknown argument "promt"; did you mean "prompt"?`,
		`{"size":"1K"}`:                    `did you mean "image_size"?`,
		`{"n":2}`:                          "the known ones are prompt, input_images,",
		`{"format":"png"}`:                 "the known ones are",
		`{"resize":true}`:                  "resize must be an object with any of width",
		`{"count":"two"}`:                  "count must be a number",
		`{"count":"NaN"}`:                  "count must be a number",
		`{"count":0}`:                      "count must be from 1 to 10",
		`{"count":1.5}`:                    "count must be a whole number",
		`{"seed":1e30}`:                    "seed must be a whole number",
		`{"dry_run":"maybe"}`:              "dry_run must be true or false",
		`{"image_size":"3K"}`:              "image_size must be one of 512, 1K",
		`{"prompt":["a"]}`:                 "prompt must be a string",
		`{"images":[null]}`:                "input_images[0] must be a path or URL",
		`{"json_schema":"{"}`:              "json_schema must be valid JSON",
		`{"overlays":[{"left":1}]}`:        "overlays[0].input is required",
		`{"overlays":[{"lfet":1}]}`:        `did you mean "overlays[0].left"?`,
		`{"prompt":"a","instruction":"b"}`: "prompt is given twice",
	} {
		if _, err := normalised(given); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %q", given, err, want)
		}
	}
}

func TestOnlyRelativePathsNeedTheClientsRoot(t *testing.T) {
	for given, want := range map[string]bool{
		`{"prompt":"a.png","output_path":"/a.png","images":["~/b.png","https://example.com/c.png"]}`: false,
		`{"overlays":[{"input":"a.png"}]}`: true,
	} {
		var n normaliser
		if _, err := n.normalise(sampleParams(), json.RawMessage(given)); err != nil || n.hasRelativePath != want {
			t.Errorf("%s: relative is %v, %v", given, n.hasRelativePath, err)
		}
	}
}

// Whatever a tool accepts fits its request.
func FuzzNormalise(f *testing.F) {
	for _, seed := range []string{`{"prompt":"a","count":"2"}`, `{"images":"[\"a\"]","jsonSchema":{}}`, `{"path":{"data":"a"}}`, `"{}"`} {
		f.Add([]byte(seed))
	}
	tools := All()
	f.Fuzz(func(t *testing.T, given []byte) {
		if !json.Valid(given) { // the transport has parsed it
			return
		}
		for _, tool := range tools {
			values, err := new(normaliser).normalise(tool.params, json.RawMessage(given))
			if err != nil {
				continue
			}
			if err := assign(reflect.New(tool.action.request).Elem(), values); err != nil {
				t.Errorf("%s: %v does not fit the request: %v", tool.Name, values, err)
			}
		}
	})
}

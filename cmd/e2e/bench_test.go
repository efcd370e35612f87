package e2e

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"image"
	"image/draw"
	"image/png"
	"io"
	"math"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/gemdeck/gemdeck/imaging"
	"github.com/gemdeck/gemdeck/providers/simulator"
)

// A benchCase is one call, as a tool's arguments and as a command line.
// Its name is the tool's, followed by a colon and what sets it apart if it is not the plain call.
type benchCase struct{ name, arguments, command string }

func (c benchCase) tool() string {
	tool, _, _ := strings.Cut(c.name, ":")
	return tool
}

func benchCases(scale int) []benchCase {
	prompt := strings.Repeat("lighthouse-", 100*scale)
	return []benchCase{
		{"generate_image", `{"prompt":"a","output_path":"out/a.png"}`, "generate a --out out/a.png"},
		{"generate_image:mask", `{"prompt":"a","input_images":["a.jpg"],"mask":"mask.png"}`, "generate a --ref a.jpg --mask mask.png"},
		{"generate_image:dry_run", `{"prompt":"a","input_images":["a.jpg"],"dry_run":true}`, "generate a --ref a.jpg --dry-run"},
		{"generate_text", `{"prompt":"` + prompt + `"}`, "text " + prompt},
		{"generate_text:files", `{"prompt":"a","files":["src"],"output_path":"out/a.md"}`, "text a --file src --out out/a.md"},
		{"generate_speech", `{"text":"` + prompt[:len(prompt)/2] + `"}`, "speak " + prompt[:len(prompt)/2]},
		{"generate_speech:text_path", `{"text_path":"talk.txt","voices":{"Ann":"Kore","Bob":"Puck"}}`, `speak --text-path talk.txt --voices {"Ann":"Kore","Bob":"Puck"}`},
		{"generate_video", `{"prompt":"a","input_images":["a.jpg"],"confirm_paid":true}`, "video a --ref a.jpg --confirm-paid"},
		{"analyze_image", `{"images":["a.jpg"]}`, "analyze a.jpg"},
		{"analyze_image:locate", `{"images":["a.jpg"],"prompt":"a","locate":true}`, "analyze a.jpg --prompt a --locate"},
		{"analyze_audio", `{"file":"a.wav"}`, "analyze a.wav"},
		{"analyze_video", `{"file":"a.mp4"}`, "analyze a.mp4"},
		{"analyze_document", `{"file":"a.pdf"}`, "analyze a.pdf"},
		{"validate_image", `{"path":"a.png"}`, "image validate a.png"},
		{"transform_image", `{"input_path":"a.webp","operations":{"resize":{"width":777},"rotate":7},"output_path":"out/b.jpg"}`,
			"image transform a.webp --width 777 --rotate 7 --out out/b.jpg"},
		{"transform_image:slice", `{"input_path":"a.jpg","operations":{"slice":{"columns":6,"rows":5}},"output_path":"out/s.png"}`,
			"image transform a.jpg --columns 6 --rows 5 --out out/s.png"},
		{"transform_image:trim", `{"input_path":"mask.png","operations":{"trim":true}}`, "image transform mask.png --trim"},
		{"transform_image:pixelated", `{"input_path":"a.png","operations":{"resize":{"width":2500,"pixelated":true}}}`,
			"image transform a.png --width 2500 --pixelated"},
		{"adjust_image", `{"input_path":"a.jpg","adjustments":{"blur":2,"saturation":1.3}}`, "image adjust a.jpg --blur 2 --saturation 1.3"},
		{"composite_images", `{"base_image":"a.jpg","overlays":[{"input":"a.png","blend":"multiply"}]}`, "image composite a.jpg a.png --blend multiply"},
		{"composite_images:text", `{"base_image":"a.jpg","overlays":[{"text":"` + prompt[:len(prompt)/10] + `","background":"white"}]}`,
			"image composite a.jpg --background white --text " + prompt[:len(prompt)/10]},
		{"combine_images", `{"images":["a.jpg","a.png"]}`, "image combine a.jpg a.png"},
		{"combine_images:atlas_path", `{"images":["sprites"],"direction":"grid","atlas_path":"out/a.json"}`, "image combine sprites --direction grid --atlas out/a.json"},
		{"combine_images:frame_ms", `{"images":["sprites"],"frame_ms":80}`, "image combine sprites --frame-ms 80"},
		{"compare_images", `{"images":["a.jpg","a.png"]}`, "image compare a.jpg a.png"},
		{"compare_images:output_path", `{"images":["a.png","mask.png"],"output_path":"out/d.png"}`, "image compare a.png mask.png --out out/d.png"},
		{"batch_process", `{"input_path":"many","output_dir":"out","operations":{"resize":{"width":300},"format":"webp"}}`,
			"image batch many --width 300 --format webp --out out"},
		{"convert_image", `{"input_path":"a.jpg","output_path":"out/c.gif"}`, "image convert a.jpg --out out/c.gif"},
		{"convert_image:widths", `{"input_path":"a.jpg","widths":[400,800,1200],"formats":["jpg","webp"],"output_path":"out/w.jpg"}`,
			"image convert a.jpg --widths 400,800,1200 --formats jpg,webp --out out/w.jpg"},
		{"convert_image:sizes", `{"input_path":"a.png","sizes":[16,32,48,180,192,512],"padding":10,"output_path":"out/i.png"}`,
			"image convert a.png --sizes 16,32,48,180,192,512 --padding 10 --out out/i.png"},
		{"convert_image:max_bytes", fmt.Sprintf(`{"input_path":"a.png","max_bytes":%d,"format":"jpg"}`, 100_000*scale),
			fmt.Sprintf("image convert a.png --max-bytes %d --format jpg", 100_000*scale)},
		{"convert_image:svg", `{"input_path":"a.svg","format":"png"}`, "image convert a.svg --format png"},
		{"make_transparent", `{"input_path":"a.jpg"}`, "image transparent a.jpg"},
		{"make_transparent:everywhere", `{"input_path":"mask.png","everywhere":true}`, "image transparent mask.png --everywhere"},
		{"list_models", `{}`, "models"},
		{"set_model", `{"task":"text","model":"gemini-3.5-flash-lite"}`, "models use text gemini-3.5-flash-lite"},
		{"get_status", `{}`, "status"},
		{"get_usage_stats", `{}`, "stats"},
		{"get_history", `{}`, "history"},
		{"get_history:query", `{"query":"light"}`, "history light"},
		{"get_job", `{}`, "jobs"},
	}
}

// BenchmarkTools times each tool through each interface, against an API that answers at once.
// At 1x a picture has 1.2 megapixels, other media 1 MB, a batch 4 pictures,
// a sheet 16 sprites, a drawing 50 shapes and a project 20 files.
func BenchmarkTools(b *testing.B) {
	for _, scale := range []int{1, 10} {
		w := newWorld(b)
		w.putBenchInputs(scale)
		overStdio, overHTTP := w.serve("bench"), w.serveHTTP()
		for _, c := range benchCases(scale) {
			var arguments args
			w.check(json.Unmarshal([]byte(c.arguments), &arguments))
			measure := func(through string, call func() (result string)) {
				b.Run(fmt.Sprintf("%s/%dx/%s", c.name, scale, through), func(b *testing.B) {
					for b.Loop() {
						if result := call(); !regexp.MustCompile(`"success": ?true`).MatchString(result) {
							b.Fatal(result)
						}
					}
					b.ReportMetric(0, "ns/op")
					b.ReportMetric(b.Elapsed().Seconds()*1000/float64(b.N), "ms/op")
				})
			}
			measure("stdio", func() string { return overStdio.call(c.tool(), arguments).JSON })
			measure("http", func() string { return overHTTP(c.tool(), arguments) })
			measure("shell", func() string { return w.run(append(strings.Fields(c.command), "--json")...) })
		}
	}
}

func (w *world) putBenchInputs(scale int) {
	side := math.Sqrt(float64(scale))
	width, height := int(1283*side), int(947*side)
	for _, format := range []imaging.Format{imaging.JPEG, imaging.PNG, imaging.WebP} {
		w.put("a"+format.Ext(), w.samplePicture(format, width, height))
	}
	small := w.samplePicture(imaging.JPEG, 1283, 947)
	for i := range 4 * scale {
		w.put(fmt.Sprintf("many/%d.jpg", i), small)
	}
	for i := range 16 * scale {
		w.put(fmt.Sprintf("sprites/%d.png", i), w.samplePicture(imaging.PNG, 120+i%8, 128))
	}
	for i := range 20 * scale {
		w.put(fmt.Sprintf("src/%d.go", i), []byte(strings.Repeat("const lighthouse = 1\n", 100)))
	}
	w.put("talk.txt", []byte(strings.Repeat("Ann: Is that a lighthouse?\nBob: It is, and a tall one.\n", 10*scale)))
	w.put("mask.png", w.sampleMask(width, height))
	w.put("a.svg", sampleDrawing(width, height, 50*scale))
	w.put("a.wav", sampleWAV(scale*1e6))
	w.put("a.mp4", w.sampleMP4(scale*1e6))
	w.put("a.pdf", samplePDF(scale*1e6))

	picture := w.samplePicture(imaging.JPEG, width, height)
	w.api.Script(func(call simulator.Call) (b simulator.Behaviour) {
		if strings.Contains(call.Model, "banana") {
			b.Images = [][]byte{picture}
		}
		return b
	})
}

// sampleMask is white in its middle quarter.
func (w *world) sampleMask(width, height int) []byte {
	mask := image.NewGray(image.Rect(0, 0, width, height))
	draw.Draw(mask, image.Rect(width/4, height/4, 3*width/4, 3*height/4), image.White, image.Point{}, draw.Src)
	var file bytes.Buffer
	w.check(png.Encode(&file, mask))
	return file.Bytes()
}

func sampleDrawing(width, height, shapes int) []byte {
	svg := fmt.Appendf(nil, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d">`, width, height)
	for i := range shapes {
		svg = fmt.Appendf(svg, `<circle cx="%d" cy="%d" r="%d" fill="#%06x" stroke="black"/>`, i*337%width, i*211%height, 20+i%90, i*99991%(1<<24))
	}
	return append(svg, "</svg>"...)
}

// serveHTTP starts a server on HTTP, and returns a way to call it that gives the whole reply.
func (w *world) serveHTTP() (call func(tool string, arguments args) string) {
	token := strings.TrimSpace(w.run("token"))
	cmd := w.command("serve", "--http", "--port", "0")
	notes, err := cmd.StderrPipe()
	w.check(err)
	w.check(cmd.Start())
	w.t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	banner, err := bufio.NewReader(notes).ReadString('\n')
	w.check(err)
	address := regexp.MustCompile(`127\.0\.0\.1:\d+`).FindString(banner)

	var session string
	post := func(method string, params args) string {
		encoded, err := json.Marshal(params)
		w.check(err)
		response, err := postMCP(address, token, session, fmt.Sprintf(`"method":%q,"params":%s`, method, encoded))
		w.check(err)
		defer response.Body.Close()
		session = cmp.Or(session, response.Header.Get("Mcp-Session-Id"))
		reply, err := io.ReadAll(response.Body)
		w.check(err)
		return string(reply)
	}
	post("initialize", args{"protocolVersion": "2025-06-18", "clientInfo": args{"name": "bench"}})
	return func(tool string, arguments args) string {
		return post("tools/call", args{"name": tool, "arguments": arguments})
	}
}

func TestEveryToolHasABenchmark(t *testing.T) {
	t.Parallel()
	agent := newWorld(t).serve("lister")
	_, reply := agent.request("tools/list", nil)
	var list struct{ Tools []struct{ Name string } }
	agent.check(json.Unmarshal(agent.receive(reply), &list))
	for _, tool := range list.Tools {
		if !slices.ContainsFunc(benchCases(1), func(c benchCase) bool { return c.name == tool.Name }) {
			t.Errorf("%s is not in benchCases", tool.Name)
		}
	}
}

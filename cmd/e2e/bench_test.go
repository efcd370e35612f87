package e2e

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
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
type benchCase struct{ tool, arguments, command string }

func benchCases(scale int) []benchCase {
	prompt := strings.Repeat("lighthouse-", 100*scale)
	return []benchCase{
		{"generate_image", `{"prompt":"a","output_path":"out/a.png"}`, "generate a --out out/a.png"},
		{"generate_text", `{"prompt":"` + prompt + `"}`, "text " + prompt},
		{"generate_speech", `{"text":"` + prompt[:len(prompt)/2] + `"}`, "speak " + prompt[:len(prompt)/2]},
		{"generate_video", `{"prompt":"a","input_images":["a.jpg"],"confirm_paid":true}`, "video a --ref a.jpg --confirm-paid"},
		{"analyze_image", `{"images":["a.jpg"]}`, "analyze a.jpg"},
		{"analyze_audio", `{"file":"a.wav"}`, "analyze a.wav"},
		{"analyze_video", `{"file":"a.mp4"}`, "analyze a.mp4"},
		{"analyze_document", `{"file":"a.pdf"}`, "analyze a.pdf"},
		{"validate_image", `{"path":"a.png"}`, "image validate a.png"},
		{"transform_image", `{"input_path":"a.webp","operations":{"resize":{"width":777},"rotate":7},"output_path":"out/b.jpg"}`,
			"image transform a.webp --width 777 --rotate 7 --out out/b.jpg"},
		{"adjust_image", `{"input_path":"a.jpg","adjustments":{"blur":2,"saturation":1.3}}`, "image adjust a.jpg --blur 2 --saturation 1.3"},
		{"composite_images", `{"base_image":"a.jpg","overlays":[{"input":"a.png","blend":"multiply"}]}`, "image composite a.jpg a.png --blend multiply"},
		{"combine_images", `{"images":["a.jpg","a.png"]}`, "image combine a.jpg a.png"},
		{"compare_images", `{"images":["a.jpg","a.png"]}`, "image compare a.jpg a.png"},
		{"batch_process", `{"input_path":"many","output_dir":"out","operations":{"resize":{"width":300},"format":"webp"}}`,
			"image batch many --width 300 --format webp --out out"},
		{"convert_image", `{"input_path":"a.jpg","output_path":"out/c.gif"}`, "image convert a.jpg --out out/c.gif"},
		{"make_transparent", `{"input_path":"a.jpg"}`, "image transparent a.jpg"},
		{"list_models", `{}`, "models"},
		{"set_model", `{"task":"text","model":"gemini-3.5-flash-lite"}`, "models use text gemini-3.5-flash-lite"},
		{"get_status", `{}`, "status"},
		{"get_usage_stats", `{}`, "stats"},
		{"get_history", `{}`, "history"},
		{"get_job", `{}`, "jobs"},
	}
}

// BenchmarkTools times each tool through each interface, against an API that answers at once.
// At 1x a picture has 1.2 megapixels, other media 1 MB, and a batch 4 pictures.
func BenchmarkTools(b *testing.B) {
	for _, scale := range []int{1, 10} {
		w := newWorld(b)
		w.putBenchInputs(scale)
		overStdio, overHTTP := w.serve("bench"), w.serveHTTP()
		for _, c := range benchCases(scale) {
			var arguments args
			w.check(json.Unmarshal([]byte(c.arguments), &arguments))
			measure := func(through string, call func() (result string)) {
				b.Run(fmt.Sprintf("%s/%dx/%s", c.tool, scale, through), func(b *testing.B) {
					for b.Loop() {
						if result := call(); !regexp.MustCompile(`"success": ?true`).MatchString(result) {
							b.Fatal(result)
						}
					}
					b.ReportMetric(0, "ns/op")
					b.ReportMetric(b.Elapsed().Seconds()*1000/float64(b.N), "ms/op")
				})
			}
			measure("stdio", func() string { return overStdio.call(c.tool, arguments).JSON })
			measure("http", func() string { return overHTTP(c.tool, arguments) })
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
		if !slices.ContainsFunc(benchCases(1), func(c benchCase) bool { return c.tool == tool.Name }) {
			t.Errorf("%s is not in benchCases", tool.Name)
		}
	}
}

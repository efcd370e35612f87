package e2e

import (
	"bufio"
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gemdeck/gemdeck/imaging"
)

var peers = flag.String("peers", "", "the node_modules folder that holds the peers")

func peerWorld(b *testing.B) *world {
	if *peers == "" {
		b.Skip("run it with `make peers`")
	}
	return newWorld(b)
}

func (w *world) node(args ...string) *exec.Cmd {
	cmd := exec.Command("node", args...)
	cmd.Dir, cmd.Env = w.project, append(slices.Clone(w.env), "NODE_PATH="+*peers, "IMAGE_OUTPUT_DIR="+w.project, "SKIP_PROMPT_ENHANCEMENT=true")
	return cmd
}

func timed(work func()) float64 {
	start := time.Now()
	work()
	return time.Since(start).Seconds() * 1000
}

// compare reports the medians of figures that are taken in turn for gemdeck and for a peer, and their ratio.
func compare(b *testing.B, units []string, measure func(peer bool) []float64) {
	ours, theirs := make([][]float64, len(units)), make([][]float64, len(units))
	for b.Loop() {
		for i, figure := range measure(false) {
			ours[i] = append(ours[i], figure)
		}
		for i, figure := range measure(true) {
			theirs[i] = append(theirs[i], figure)
		}
	}
	median := func(figures []float64) float64 { return slices.Sorted(slices.Values(figures))[len(figures)/2] }
	b.ReportMetric(0, "ns/op")
	for i, unit := range units {
		b.ReportMetric(median(ours[i]), unit)
		b.ReportMetric(median(theirs[i]), unit+"-peer")
		b.ReportMetric(median(ours[i])/median(theirs[i]), unit+"-ratio")
	}
}

// BenchmarkPeerServers sets gemdeck beside Node servers, on an API that replays one picture at no cost of its own.
func BenchmarkPeerServers(b *testing.B) {
	w := peerWorld(b)
	start := func(peer bool, name string) *agent {
		if peer {
			return w.connect(w.node(filepath.Join(*peers, name, "dist", "index.js")), "bench")
		}
		return w.serve("bench")
	}
	for _, name := range []string{"mcp-image", "nano-banana-mcp"} {
		b.Run("start/"+name, func(b *testing.B) {
			compare(b, []string{"ms", "MiB"}, func(peer bool) []float64 {
				var server *agent
				took := timed(func() {
					server = start(peer, name)
					_, list := server.request("tools/list", args{})
					server.receive(list)
				})
				defer server.kill()
				time.Sleep(200 * time.Millisecond)
				return []float64{took, privateMemory(b, server.cmd).now}
			})
		})
	}
	for _, load := range []struct{ side, calls int }{{1024, 1}, {4096, 1}, {1024, 50}} {
		w.replay(w.samplePicture(imaging.JPEG, load.side, load.side))
		b.Run(fmt.Sprintf("generate/%d at %d", load.calls, load.side), func(b *testing.B) {
			compare(b, []string{"ms", "peak-MiB"}, func(peer bool) []float64 {
				server := start(peer, "mcp-image")
				defer server.kill()
				server.generate(1) // the first call opens connections
				return []float64{timed(func() { server.generate(load.calls) }), privateMemory(b, server.cmd).peak}
			})
		})
	}
}

func (w *world) replay(jpeg []byte) {
	reply, err := json.Marshal(args{"candidates": []args{{
		"finishReason": "STOP",
		"content":      args{"role": "model", "parts": []args{{"inlineData": args{"mimeType": "image/jpeg", "data": jpeg}}}},
	}}})
	w.check(err)
	api := httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		rw.Header().Set("Content-Type", "application/json")
		_, _ = rw.Write(reply)
	}))
	w.t.Cleanup(api.Close)
	w.env = append(w.env, "GOOGLE_GEMINI_BASE_URL="+api.URL)
}

// generate has any server save n pictures at once, under names of its own choice.
func (a *agent) generate(n int) {
	var calls []pendingCall
	for range n {
		calls = append(calls, a.start("generate_image", args{"prompt": "a lighthouse"}))
	}
	for _, call := range calls {
		if reply := a.receive(call.reply); reply == nil || bytes.Contains(reply, []byte(`"isError":true`)) {
			a.t.Fatalf("%s: %s", a.cmd, reply)
		}
	}
}

// BenchmarkPeerSharp sets the local tools, called over stdio, beside sharp in a running Node process.
func BenchmarkPeerSharp(b *testing.B) {
	w := peerWorld(b)
	for name, side := range map[string]int{"1k.jpg": 1024, "1k.png": 1024, "4k.jpg": 4096, "4k.png": 4096} {
		format, _ := imaging.FormatOf(name)
		w.put(name, w.samplePicture(format, side, side))
	}
	server, sharp := w.serve("bench"), w.node("--interactive")
	commands, err := sharp.StdinPipe()
	w.check(err)
	output, err := sharp.StdoutPipe()
	w.check(err)
	w.check(sharp.Start())
	defer commands.Close()
	answers := bufio.NewScanner(output)
	fmt.Fprintln(commands, "const sharp = require('sharp'); sharp.cache(false)")

	shrink := func(side int) args { return args{"operations": args{"resize": args{"width": side}}} }
	for _, c := range []struct {
		from, to, tool string
		arguments      args
		steps          string
	}{
		{"1k.jpg", "png", "convert_image", args{}, ""},
		{"4k.jpg", "png", "convert_image", args{}, ""},
		{"1k.png", "jpeg", "convert_image", args{}, ""},
		{"1k.png", "webp", "convert_image", args{}, ""},
		{"4k.png", "png", "transform_image", shrink(1024), ".resize(1024)"},
		{"4k.jpg", "jpeg", "transform_image", shrink(2048), ".resize(2048)"},
		{"4k.jpg", "jpeg", "transform_image", shrink(256), ".resize(256)"},
		{"1k.png", "png", "adjust_image", args{"adjustments": args{"blur": 5}}, ".blur(5)"},
	} {
		out, options := "out."+c.to, map[bool]string{false: "{quality:85}"}[c.to == "png"]
		c.arguments["input_path"], c.arguments["output_path"], c.arguments["quality"] = c.from, out, 85
		b.Run(c.from+c.steps+" to "+c.to, func(b *testing.B) {
			compare(b, []string{"ms"}, func(peer bool) []float64 {
				took := timed(func() {
					if !peer {
						server.call(c.tool, c.arguments)
						return
					}
					fmt.Fprintf(commands, "void sharp(%q)%s.%s(%s).toFile(%q).finally(() => console.log('ended'))\n", c.from, c.steps, c.to, options, out)
					for answers.Scan() && !strings.Contains(answers.Text(), "ended") {
						continue
					}
				})
				w.check(os.Remove(filepath.Join(w.project, out))) // fails unless it was written
				return []float64{took}
			})
		})
	}
}

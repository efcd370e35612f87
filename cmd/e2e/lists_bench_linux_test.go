package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/gemdeck/gemdeck/imaging"
	"github.com/gemdeck/gemdeck/providers/simulator"
)

// BenchmarkLists runs each list once, from an agent, against a service that takes 50 requests at once and a second for each.
// Pictures have a megapixel. The model returns a JPEG, so a list of PNGs also measures encoding.
func BenchmarkLists(b *testing.B) {
	const atOnce, latency = 50, time.Second
	for _, c := range []struct {
		name, tool string
		arguments  args
	}{
		{"pictures", "generate_image", args{"prompts_file": "list.csv", "output_dir": "out"}},
		{"converted", "generate_image", args{"prompts_file": "list.csv", "output_path": "out/*.png"}},
		{"analyses", "analyze_image", args{"images": "in", "each": true, "output_path": "answers.json"}},
	} {
		for _, rows := range []int{1000, 10_000} {
			var took time.Duration
			var peak float64
			b.Run(fmt.Sprintf("%s/%d", c.name, rows), func(b *testing.B) {
				if took == 0 { // whatever -benchtime says
					w := newWorld(b)
					w.useSimulator(simulator.Options{Latency: latency, ForgetBodies: true, Limits: simulator.Limits{AtOnce: atOnce}})
					w.putBenchList(c.tool, rows)
					server, start := w.serve("bench"), time.Now()
					w.wantWholeList(server.finish(server.call(c.tool, c.arguments)), rows)
					took, peak = time.Since(start), privateMemory(b, server.cmd).peak
				}
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(took.Seconds(), "s")
				b.ReportMetric(float64(took)/float64(time.Duration(rows/atOnce)*latency), "×ideal")
				b.ReportMetric(peak, "peak-MiB")
			})
		}
	}
}

func (w *world) putBenchList(tool string, rows int) {
	picture := w.samplePicture(imaging.JPEG, 1024, 1024)
	if tool == "generate_image" {
		w.putPrompts("list.csv", rows)
		w.api.Always(simulator.Behaviour{Images: [][]byte{picture}}) // painting would take the processors from gemdeck
		return
	}
	w.put("a.jpg", picture)
	w.check(os.Mkdir(filepath.Join(w.project, "in"), 0o755))
	for i := range rows {
		w.check(os.Link(filepath.Join(w.project, "a.jpg"), filepath.Join(w.project, "in", fmt.Sprintf("%d.jpg", i))))
	}
}

package e2e

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/gemdeck/gemdeck/"

// mayImport is the architecture: one row for each package, with what it may import.
// A package may also import what its imports may, and one that imports nothing needs no row.
var mayImport = map[string]string{
	"cmd/gemdeck": "cmd/internal/cli",

	"cmd/internal/cli":         "cmd/internal/notify cmd/internal/setup cmd/internal/doctor cmd/internal/demo cmd/internal/term tui server server/web",
	"cmd/internal/doctor":      "cmd/internal/setup server server/client",
	"cmd/internal/setup":       "cmd/internal/credentials cmd/internal/clients",
	"cmd/internal/demo":        "cmd/internal/config providers/simulator server server/client",
	"cmd/internal/credentials": "cmd/internal/config cmd/internal/secrets cmd/internal/exit",
	"cmd/internal/notify":      "server/alert server/detach",
	"cmd/internal/term":        "cmd/internal/exit",
	"cmd/internal/exit":        "server/engine",
	"cmd/internal/clients":     "cmd/internal/textedit server/files providers",
	"cmd/internal/config":      "cmd/internal/textedit server/call server/files usage providers",
	"cmd/internal/secrets":     "server/files",

	"tui":         "tui/preview server/tools",
	"tui/preview": "imaging",

	"server":         "server/tools server/guard server/message server/detach",
	"server/client":  "server/tools",
	"server/web":     "usage server/guard",
	"server/tools":   "server/engine server/message",
	"server/edit":    "server/input server/output imaging/annotate imaging/compare imaging/text",
	"server/locate":  "server/input imaging/annotate",
	"server/engine":  "server/history server/project server/speech server/words server/alert server/edit server/batch server/imagegen server/locate server/jobs server/spend",
	"server/jobs":    "server/output",
	"server/alert":   "server/call",
	"server/spend":   "server/models providers/gemini providers/openrouter",
	"server/models":  "server/input",
	"server/input":   "server/call server/files server/media imaging",
	"server/media":   "imaging/program",
	"server/output":  "server/call server/files server/media imaging imaging/program",
	"server/history": "server/call server/files",
	"server/call":    "usage providers",

	"server/batch":    "server/lists",
	"server/lists":    "server/imagegen server/project",
	"server/imagegen": "server/models server/output",
	"server/speech":   "server/models server/output",
	"server/words":    "server/models server/output",
	"server/project":  "server/call server/files",

	"server/engine/enginetest": "server/engine providers/simulator imaging/imagingtest",

	"usage": "migrations",

	"imaging":                    "imaging/codec imaging/internal/imagetest",
	"imaging/codec":              "imaging/internal/pixel imaging/svg",
	"imaging/annotate":           "imaging imaging/text",
	"imaging/compare":            "imaging/internal/imagetest",
	"imaging/svg":                "imaging/program",
	"imaging/imagingtest":        "imaging",
	"imaging/internal/imagetest": "imaging/internal/pixel",

	"providers/gemini":     "providers providers/wire",
	"providers/openrouter": "providers providers/wire",
	"providers/wire":       "providers",
}

// onlyImporters confines the libraries that the rest of the code must not know about.
var onlyImporters = map[string]string{
	"github.com/mark3labs/mcp-go": "server server/client",
	"github.com/spf13/cobra":      "cmd/internal/cli",
	"google.golang.org/genai":     "providers/gemini",
	"modernc.org/sqlite":          "usage",
	"database/sql":                "usage",

	// No picture is decoded or encoded around the memory gate.
	module + "imaging/codec":       "imaging",
	module + "imaging/imagingtest": "server/engine/enginetest",
	"image/jpeg":                   "imaging/codec imaging/svg providers/simulator",
	"image/png":                    "imaging/codec imaging/svg imaging/text providers/simulator",
	"image/gif":                    "imaging/codec",
	module + "imaging/svg":         "imaging imaging/codec",
	"github.com/gen2brain/avif":    "imaging/codec",
	"github.com/gen2brain/heic":    "imaging/codec",
	"github.com/gen2brain/webp":    "imaging/codec",

	// An adapter can send a billed request.
	module + "providers/gemini":     "server/spend",
	module + "providers/openrouter": "server/spend",
}

func reaches(from, to string) bool {
	return slices.ContainsFunc(strings.Fields(mayImport[from]), func(next string) bool { return next == to || reaches(next, to) })
}

func TestImportsRunOneWay(t *testing.T) {
	out, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, module+"...").Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(out)) {
		paths := strings.Fields(line)
		pkg := strings.TrimPrefix(paths[0], module)
		if pkg != "cmd/gemdeck" && pkg != "cmd/e2e" && !strings.HasSuffix(pkg, "test") && !reaches("cmd/gemdeck", pkg) {
			t.Errorf("%s has no place in the architecture", pkg)
		}
		for _, imported := range paths[1:] {
			if own, ok := strings.CutPrefix(imported, module); ok && !reaches(pkg, own) {
				t.Errorf("%s must not import %s", pkg, own)
			}
			for library, importers := range onlyImporters {
				if strings.HasPrefix(imported, library) && !slices.Contains(strings.Fields(importers), pkg) {
					t.Errorf("%s imports %s, which belongs to %s alone", pkg, imported, importers)
				}
			}
		}
	}
}

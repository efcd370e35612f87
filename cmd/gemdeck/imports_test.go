package main

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/gemdeck/gemdeck/"

// mayImport is the architecture. A package may also import what its imports may.
var mayImport = map[string][]string{
	"cmd/gemdeck": {
		"cmd/internal/clients", "cmd/internal/config", "cmd/internal/secrets",
		"tui", "server", "server/web", "providers/simulator",
	},
	"cmd/internal/clients": {"server/files"},
	"cmd/internal/config":  {"server/files"},
	"cmd/internal/secrets": {"server/files"},
	"tui":                  {"tui/preview", "server/engine"},
	"tui/preview":          {"imaging"},
	"server":               {"server/engine", "server/guard"},
	"server/web":           {"usage", "server/guard"},
	"server/engine":        {"server/files", "usage", "imaging", "providers/gemini", "providers/openrouter"},
	"usage":                {"migrations"},
	"providers/gemini":     {"providers/wire"},
	"providers/openrouter": {"providers/wire"},
	"providers/wire":       {"providers"},

	"imaging":                    {"imaging/codec"},
	"imaging/codec":              {"imaging/internal/imagetest"},
	"imaging/internal/imagetest": {"imaging/internal/pixel"},
}

// soleImporter confines the libraries that the rest of the code must not know about.
var soleImporter = map[string]string{
	"github.com/mark3labs/mcp-go": "server",
	"google.golang.org/genai":     "providers/gemini",
	"modernc.org/sqlite":          "usage",
	"database/sql":                "usage",
}

func reaches(from, to string) bool {
	return slices.ContainsFunc(mayImport[from], func(next string) bool { return next == to || reaches(next, to) })
}

func TestImportsRunOneWay(t *testing.T) {
	out, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, module+"...").Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(out)) {
		paths := strings.Fields(line)
		pkg := strings.TrimPrefix(paths[0], module)
		if pkg != "cmd/gemdeck" && !reaches("cmd/gemdeck", pkg) {
			t.Errorf("%s has no place in the architecture", pkg)
		}
		for _, imported := range paths[1:] {
			if own, ok := strings.CutPrefix(imported, module); ok && !reaches(pkg, own) {
				t.Errorf("%s must not import %s", pkg, own)
			}
			for library, importer := range soleImporter {
				if strings.HasPrefix(imported, library) && pkg != importer {
					t.Errorf("%s imports %s, which belongs to %s alone", pkg, imported, importer)
				}
			}
		}
	}
}

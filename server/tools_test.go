package server

import (
	"bytes"
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/gemdeck/gemdeck/server/tools"
)

var update = flag.Bool("update", false, "rewrite the tool snapshots")

func listing(t *testing.T, tool tools.Tool) []byte {
	t.Helper()
	definition, err := definitionOf(tool, tool.Name)
	if err != nil {
		t.Fatal(err)
	}
	listed, err := json.Marshal(definition)
	if err != nil {
		t.Fatal(err)
	}
	return listed
}

func TestSchemasMatchTheirSnapshots(t *testing.T) {
	for _, tool := range tools.All() {
		var want bytes.Buffer
		if err := json.Indent(&want, append(listing(t, tool), '\n'), "", "  "); err != nil {
			t.Fatal(err)
		}
		name := filepath.Join("testdata", tool.Name+".json")
		if *update {
			if err := os.WriteFile(name, want.Bytes(), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if got, _ := os.ReadFile(name); !bytes.Equal(got, want.Bytes()) {
			t.Errorf("%s does not match the tool table; if the change is meant, run `make generate`", name)
		}
	}
	if snapshots, _ := filepath.Glob("testdata/*.json"); len(snapshots) != len(tools.All()) {
		t.Errorf("%d snapshots for %d tools", len(snapshots), len(tools.All()))
	}
}

func TestTheListSuitsEveryClient(t *testing.T) {
	const maxListBytes = 24_000
	size := len(`{"tools":[]}`)
	for _, tool := range tools.All() {
		if !regexp.MustCompile(`^[a-z_]{1,30}$`).MatchString(tool.Name) {
			t.Errorf("some clients reject the name %q", tool.Name)
		}
		size += len(listing(t, tool)) + len(",")
	}
	if t.Logf("tools/list is %d bytes", size); size > maxListBytes {
		t.Errorf("that is over %d", maxListBytes)
	}
}

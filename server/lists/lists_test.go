package lists_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gemdeck/gemdeck/imaging"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/engine"
	"github.com/gemdeck/gemdeck/server/engine/enginetest"
	"github.com/gemdeck/gemdeck/server/lists"
	"github.com/gemdeck/gemdeck/server/tools"
)

type args = map[string]any

// rig calls tools as an agent does.
type rig struct{ *enginetest.Rig }

func newRig(t *testing.T) rig {
	t.Parallel()
	return rig{enginetest.New(t)}
}

func (r rig) callOn(ctx context.Context, e *engine.Engine, by call.Caller, tool string, given args) (*lists.Result, error) {
	raw, _ := json.Marshal(given)
	all := tools.All()
	parsed, err := all[slices.IndexFunc(all, func(t tools.Tool) bool { return t.Name == tool })].Parse(raw)
	if err != nil {
		return nil, err
	}
	by.IsAgent = true
	result, err := parsed.Run(ctx, e, by)
	if err != nil {
		return nil, err
	}
	return result.(*lists.Result), nil
}

func with(given args, more ...args) args {
	for _, m := range more {
		maps.Copy(given, m)
	}
	return given
}

func listArgs(more ...args) args {
	return with(args{"prompts_file": "p.csv", "output_dir": "out"}, more...)
}

// draw runs p.csv into out.
func (r rig) draw(more ...args) (*lists.Result, error) {
	return r.callOn(r.T.Context(), r.Engine, call.Caller{}, "generate_image", listArgs(more...))
}

// counts are saved, unchanged, failed and remaining.
type counts [4]int

// want returns a check of a call's totals.
func (r rig) want(want counts) func(*lists.Result, error) *lists.Result {
	return func(result *lists.Result, err error) *lists.Result {
		r.T.Helper()
		r.Check(err)
		if got := (counts{result.Saved, result.Unchanged, result.Failures, result.Remaining}); got != want {
			r.T.Fatalf("got %v, want %v: %s", got, want, call.OutcomeOf(result, nil).JSON)
		}
		return result
	}
}

func (r rig) write(name, text string) { r.Write(name, []byte(text)) }

func (r rig) writeRows(n int) {
	var text strings.Builder
	text.WriteString("prompt,name\n")
	for i := range n {
		fmt.Fprintf(&text, "secret item %d,item-%d\n", i+1, i+1)
	}
	r.write("p.csv", text.String())
}

func (r rig) writePicture(name string, side int) {
	r.Write(name, r.Encoded(enginetest.Gradient(side, side), imaging.PNG))
}

// paidPrompts returns those of the billed requests, sorted.
func (r rig) paidPrompts() (prompts []string) {
	for _, c := range r.API.Calls() {
		if c.Billed > 0 {
			prompts = append(prompts, c.Prompt)
		}
	}
	slices.Sort(prompts)
	return prompts
}

func (r rig) wantEachPaidOnce(n int) {
	r.T.Helper()
	if paid := r.paidPrompts(); len(paid) != n || len(slices.Compact(paid)) != n {
		r.T.Errorf("want %d rows paid once each, got %q", n, r.paidPrompts())
	}
	r.WantHoldsCovered()
}

func (r rig) wantFiles(want ...string) {
	const dir = "out"
	r.T.Helper()
	var got []string
	r.Check(fs.WalkDir(os.DirFS(r.Path(dir)), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			got = append(got, path)
		}
		return err
	}))
	if !slices.Equal(got, want) {
		r.T.Errorf("%s holds %q, want %q", dir, got, want)
	}
}

func (r rig) wantNotInHome(text string) {
	r.T.Helper()
	r.Check(filepath.WalkDir(r.Options.Home, func(path string, _ fs.DirEntry, _ error) error {
		if content, _ := os.ReadFile(path); bytes.Contains(content, []byte(text)) {
			r.T.Errorf("%s holds %q", path, text)
		}
		return nil
	}))
}

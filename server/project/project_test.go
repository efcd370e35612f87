package project_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/engine"
	"github.com/gemdeck/gemdeck/server/engine/enginetest"
)

func review(r *enginetest.Rig, by call.Caller, sources ...string) (*engine.TextResult, error) {
	return r.GenerateText(r.T.Context(), by, engine.GenerateTextRequest{Prompt: "Review this", Files: sources})
}

func write(t *testing.T, dir string, contents map[string]string) {
	t.Helper()
	for name, content := range contents {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func TestOnlyWhatAProjectWouldPublishIsSent(t *testing.T) {
	r, elsewhere := enginetest.New(t), t.TempDir()
	write(t, elsewhere, map[string]string{"diary.txt": "SECRET"})
	write(t, r.Project, map[string]string{
		".git/info/exclude": "local.txt", ".gitignore": "\ufeff*.LOG\r\nbuild/\r\n!build/keep.txt\r\n!notes.log\r\n", "src/.gitignore": "/gen.go",
		"src/main.go": "package main\n", "src/deep/gen.go": "package deep", "notes.log": "public", "wide.txt": "\xff\xfeh\x00i\x00",
		".env": "SECRET", "src/gen.go": "SECRET", "a.log": "SECRET", "build/keep.txt": "SECRET", "local.txt": "SECRET", "logo.bin": "SECRET\x00",
		"deploy.json": `{"private_key": "-----BEGIN PRIVATE KEY-----\nSECRET"}`,
	})
	for link, target := range map[string]string{"out.txt": filepath.Join(elsewhere, "diary.txt"), "env.txt": ".env", "log.txt": "a.log"} {
		r.Check(os.Symlink(target, r.Path(link)))
	}
	result, err := review(r, call.Caller{}, "**", "src", filepath.Join(elsewhere, "*"))
	r.Check(err)

	left := map[string]string{}
	for _, file := range result.FilesLeftOut {
		left[file.Path] = file.Reason
	}
	const ignored, outside = "ignored by git", "outside the project"
	if want := map[string]string{
		".gitignore": "hidden", "src/.gitignore": "hidden", ".env": "hidden", "env.txt": "hidden", "out.txt": outside, elsewhere: outside, "logo.bin": "not UTF-8 text", "deploy.json": "a private key, or holds one",
		"a.log": ignored, "log.txt": ignored, "build/keep.txt": ignored, "local.txt": ignored, "src/gen.go": ignored,
	}; !maps.Equal(left, want) {
		t.Errorf("left out %v", left)
	}
	sent := r.API.Calls()[0].Prompt
	if !slices.Equal(result.FilesSent, []string{"notes.log", "src/deep/gen.go", "src/main.go", "wide.txt"}) || strings.Contains(sent, "SECRET") ||
		!strings.Contains(sent, "<file name=\"src/main.go\">\npackage main\n</file>") || !strings.Contains(sent, "\nhi\n") || strings.Contains(sent, r.Project) {
		t.Errorf("sent %v as %q", result.FilesSent, sent)
	}
	r.WantHoldsCovered()
}

func TestFilesThatCannotBeSentCostNothing(t *testing.T) {
	r := enginetest.New(t)
	write(t, r.Project, map[string]string{".env": "SECRET", "a.go": "package a"})
	write(t, r.Options.UserHome, map[string]string{"diary.txt": "SECRET"})
	for cause, source := range map[string]string{".env is hidden": ".env", "is hidden": ".env*", "matches no file": "*.rs", "does not exist": "b.go", "outside the project": "~/diary.txt"} {
		r.WantError(enginetest.ErrorOf(review(r, call.Caller{}, source)), call.InvalidInput, cause)
	}
	r.WantError(enginetest.ErrorOf(review(r, call.Caller{Root: r.Options.UserHome}, "diary.txt")), call.InvalidInput, "only inside a project")
	r.WantRequests(0)
}

func TestAWorktreeInAHiddenFolderIsRead(t *testing.T) {
	r := enginetest.New(t)
	write(t, r.Project, map[string]string{
		".git/worktrees/fix/commondir": "../..", ".trees/fix/.git": "gitdir: ../../.git/worktrees/fix", ".trees/fix/src/a.go": "package a", "b.go": "package b",
	})
	result, err := review(r, call.Caller{Root: r.Path(".trees/fix/src")}, "a.go")
	if r.Check(err); !slices.Equal(result.FilesSent, []string{"src/a.go"}) {
		t.Errorf("sent %v", result.FilesSent)
	}
}

// Each answer is git's own, but for letter case.
func TestIgnoreRulesAreGits(t *testing.T) {
	r := enginetest.New(t)
	want := []string{"a.go"}
	write(t, r.Project, map[string]string{"a.go": "public", ".git/config": "[core]\n\texcludesFile = ~/mine", "notes.org": "SECRET"})
	write(t, r.Options.UserHome, map[string]string{"mine": "*.org"})
	for i, c := range []struct{ rules, ignored, sent string }{
		{"*\n!*/\n!*.go", "a/key.txt", "a/main.go"},
		{"**/conf/key", "conf/x/conf/key", "conf/x/key"},
		{"k/**\n!k/keep", "k/drop", "k/keep"},
		{"s[!a]", "s1", "sa"},
		{"s[[:digit:]]  ", "s1", "sa"},
		{"a**/c", "ab/c/key", "ab/b/c"},
		{"{a,b}", "{a,b}", "a"},
		{"\\#a", "#a", "a"},
		{"key\n!./key", "key", "a"},
		{"/a/", "a/key", "b/a/key"},
		{"*.txt\n!a.txt", "x/A.txt", "a.txt"},
	} {
		dir := fmt.Sprintf("[%d]/", i)
		write(t, r.Project, map[string]string{dir + ".gitignore": c.rules, dir + c.ignored: "SECRET", dir + c.sent: "public"})
		want = append(want, dir+c.sent)
	}
	result, err := review(r, call.Caller{}, "[0]", "[1]/**/key", ".")
	r.Check(err)
	if !slices.Equal(slices.Sorted(slices.Values(result.FilesSent)), slices.Sorted(slices.Values(want))) {
		t.Errorf("sent %v, want %v", result.FilesSent, want)
	}
}

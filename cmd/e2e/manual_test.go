//go:build unix

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/gemdeck/gemdeck/imaging"
	"github.com/gemdeck/gemdeck/providers/simulator"
)

// eachPage runs a test for the README and for each page of the manual.
func eachPage(t *testing.T, test func(t *testing.T, path, text string)) {
	t.Parallel()
	pages, err := filepath.Glob("../../docs/*.md")
	if err != nil || len(pages) == 0 {
		t.Fatalf("found %v: %v", pages, err)
	}
	for _, path := range append(pages, "../../README.md") {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			text, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			test(t, path, string(text))
		})
	}
}

func submatches(pattern, text string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	return found
}

func codeBlocks(language, text string) []string {
	return submatches("(?s)```"+language+"\n(.*?)```", text)
}

// TestTheManualsExamplesRun runs each page's commands in order, in a project of their own.
func TestTheManualsExamplesRun(t *testing.T) {
	// These wait for a person or hold a placeholder, so only their commands and flags are checked.
	cannotRun := regexp.MustCompile(`gemdeck( *$| *#| (demo|dashboard|serve|setup|login|logout|stats reset)\b)|\bID\b`)
	eachPage(t, func(t *testing.T, _, text string) {
		w := newWorld(t)
		w.env = append(w.env, "OPENROUTER_API_KEY="+simulator.Key, "GOOGLE_CLOUD_PROJECT="+simulator.Project,
			"GOOGLE_APPLICATION_CREDENTIALS="+filepath.Join(w.project, "key.json"))
		w.put("key.json", simulator.ServiceAccount(w.url))
		w.put("products.csv", []byte(strings.Join(codeBlocks("csv", text), "")))
		for line := range strings.Lines(strings.ReplaceAll(strings.Join(codeBlocks("sh", text), ""), "\\\n", "")) {
			line = strings.TrimSpace(line)
			command := submatches(`(?:^|\| )(gemdeck(?: .*)?)$`, line)
			if len(command) == 0 {
				continue
			}
			if cannotRun.MatchString(line) {
				bare, _, _ := strings.Cut(command[0], "#")
				line = strings.NewReplacer("[", "", "]", "").Replace(bare) + " --help"
			}
			w.supplyInputs(line)
			shell := exec.Command("sh", "-c", line)
			shell.Dir, shell.Env = w.project, w.env
			if out, err := shell.CombinedOutput(); err != nil {
				t.Errorf("%s: %v\n%s", line, err, out)
			}
		}
		for _, settings := range codeBlocks("toml", text) {
			w.check(os.MkdirAll(w.home(), 0o700))
			w.check(os.WriteFile(filepath.Join(w.home(), "config.toml"), []byte(settings), 0o600))
			w.run("text", "hello")
		}
	})
}

// supplyInputs makes the media files that a command reads, unless an earlier one wrote them.
// gemdeck goes by content, so one format serves for each kind.
func (w *world) supplyInputs(line string) {
	inputs, _, _ := strings.Cut(regexp.MustCompile(`(--out|-o|>) \S+|"[^"]*"|'[^']*'|\S+://\S+`).ReplaceAllString(line, ""), "#")
	for _, name := range submatches(`\s([\w/*-]+\.\w+|photos)\b`, inputs) {
		if found, _ := filepath.Glob(filepath.Join(w.project, name)); len(found) > 0 {
			continue
		}
		switch name = strings.ReplaceAll(name, "*", "one"); filepath.Ext(name) {
		case "":
			w.put(name+"/one.jpg", w.samplePicture(imaging.JPEG, 400, 300))
		case ".png", ".jpg", ".webp", ".heic":
			w.put(name, w.samplePicture(imaging.PNG, 400, 300))
		case ".m4a", ".wav", ".mp3":
			w.put(name, sampleWAV(64_000))
		case ".mp4":
			w.put(name, w.sampleMP4(0))
		case ".mov": // with sound, which the simulator's videos lack
			video, err := os.ReadFile("../../server/media/testdata/card.mov")
			w.check(err)
			w.put(name, video)
		case ".go", ".md":
			w.put(name, []byte("Ann: Is it done?\nBob: It is.\n"))
		case ".pdf":
			w.put(name, samplePDF(0))
		}
	}
}

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	eachPage(t, func(t *testing.T, path, text string) {
		for _, link := range submatches(`\]\(([^):]+)\)`, text) {
			file, anchor, _ := strings.Cut(link, "#")
			if file == "" {
				file = filepath.Base(path)
			}
			target, err := os.ReadFile(filepath.Join(filepath.Dir(path), file))
			heading := regexp.MustCompile(`(?mi)^#+ ` + strings.ReplaceAll(anchor, "-", `\W+`) + `$`)
			if err != nil || anchor != "" && !heading.Match(target) {
				t.Errorf("%s leads nowhere", link)
			}
		}
	})
}

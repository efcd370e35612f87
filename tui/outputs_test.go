package tui

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"
	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"

	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/tools"
	"github.com/gemdeck/gemdeck/usage"
)

// callTool is an agent's call, in another process.
func (w *world) callTool(name, arguments string) {
	rows := tools.All()
	parsed := must(rows[slices.IndexFunc(rows, func(t tools.Tool) bool { return t.Name == name })].Parse(json.RawMessage(arguments)))
	must(parsed.Run(w.t.Context(), w.other, call.Caller{Client: "codex"}))
}

func (w *world) file(name string) []byte {
	content, _ := os.ReadFile(filepath.Join(w.dir, name))
	return content
}

func worldWithHistory(t *testing.T) *world {
	w := newWorld(t)
	check(w.config.Set(historyKey, "90"))
	return w
}

func TestPictureIsFoundRestoredAndRemade(t *testing.T) {
	t.Parallel()
	w := worldWithHistory(t)
	w.callTool("generate_image", `{"prompt":"a red fox","output_path":"a.png"}`)
	w.callTool("generate_image", `{"prompt":"add snow","input_images":["a.png"],"output_path":"a.png"}`)
	snowy := w.file("a.png")
	w.callTool("adjust_image", `{"input_path":"a.png","adjustments":{"blur":2},"output_path":"a.png"}`)
	w.callTool("generate_image", `{"prompt":"a hen","output_path":"b.png"}`)
	check(os.Rename(filepath.Join(w.dir, "a.png"), filepath.Join(w.dir, "final.png")))

	u := w.open().press("3").isOn("b.png").press("j").sees("From “add snow”", "It was saved as a.png")
	u.press("/", "fox").sees("1 of 1", "“a red fox”", "This is the kept copy").press("enter", "v").sees("Versions of", "1 of 3")
	u.press("l").isOn("add snow").sees("Y copy prompt").press("Y").sent(ansi.SetSystemClipboard("add snow"))
	if u.press("r").sees("Restore this version?").press("y").sees("✓ Restored"); !bytes.Equal(w.file("final.png"), snowy) {
		t.Error("the version is not back under the file's new name")
	}

	sent := len(w.api.Calls())
	u.press("e").sees("Make a.png again").press(" and ice", "tab", "9K", "enter").sees("✗").press("ctrl+u", "2K", "enter").sees("costs up to $0.")
	if len(w.api.Calls()) != sent {
		t.Error("a request went out before the price was accepted")
	}
	u.press("y").sees("✓ Saved").press("esc", "esc").isOn("a-again.png").sees("“add snow and ice”", "256×256")
	check(w.config.Set("ask_above_usd", "0.001")) // the price is agreed to once
	u.press("a").sees("Make it again?").press("y").sees("✓ Saved").isOn("a-again2.png").press("g").sees("a again")
	check(w.config.Set(budgetKey, "0"))
	u.press("a").sees("✗", "$0.00")
}

func TestVariationsAreComparedTrashedAndPutBack(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.addPicture("other.png", 0)
	w.callTool("generate_image", `{"prompt":"a fox","count":3,"output_path":"fox.png"}`)
	second := w.file("fox-2.png")

	u := w.open().press("3", "t").sees("▌ fox-1.png fox-2.png fox-3.png other.png", "generate_image ──")
	u.press("=").sees("▌ fox-1.png", "╭─ fox-2.png", "╭─ fox-3.png").press("l", "x").sees("Trashed fox-2.png").seesNo("╭─ fox-2.png")
	if w.file("fox-2.png") != nil {
		t.Error("the trashed file is still there")
	}
	u.press("esc").sees("1 of 3").press("T").sees("╭─ Trash", "▌ fox-2.png").press("r").sees("Put back").press("T").sees("1 of 4")
	u.press("l", " ", "G", " ").sees("2 marked").press("=").sees("▌ fox-2.png", "╭─ other.png").press("esc", "x").sees("Trashed 2 files")
	if u.press("u").sees("Put back 2 files", "of 4"); !bytes.Equal(w.file("fox-2.png"), second) || w.file("other.png") == nil {
		t.Error("undo did not bring the files back")
	}
}

func TestEmptySearchOffersHistory(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.callTool("generate_image", `{"prompt":"a fox","output_path":"a.png"}`)
	w.open().press("3", "/", "fox").sees("history is off").press("enter", "H").sees("Keep a history?").press("y").sees("History is on")
	w.wantSetting(historyKey, "90")
}

func TestOtherOutputsShowWhatTheyAre(t *testing.T) {
	t.Parallel()
	w := worldWithHistory(t)
	w.callTool("generate_speech", `{"text":"Good\u001b[2J\u001b]0;x\u0007\n\u202emorning","output_path":"a.wav"}`)
	notes, text := filepath.Join(w.dir, "notes.md"), "# Minutes\x1b[2J\nWe met."
	check(os.WriteFile(notes, []byte(text), 0o600))
	check(w.ledger.AddOutputs(t.Context(), []usage.Output{{Path: notes, Format: "md", Bytes: int64(len(text))}}))
	u := w.open().press("3").sees("# Minutes[2J", "We met.").press("j").sees("♪ WAV sound · ", "“Good[2J]0;x morning”")
	u.press("t").sees("¶ MD text", "Good[2J").press("v").sees("Versions").press("e").sees("price it")
	if frames := strings.Join(u.seen(), ""); strings.Contains(frames, "\x1b[2J") || strings.ContainsAny(frames, "\a\u202e") {
		t.Error("a prompt reached the terminal as a control sequence")
	}
	if u.press("esc", "o").sees("Opened"); filepath.Base(<-w.opened) != "a.wav" {
		t.Error("the viewer was given another file")
	}
}

func TestSixelTerminalGetsPixelsWhenEnlarged(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.addPicture("hero.png", 0)
	u := w.open()
	for _, answer := range []tea.Msg{uv.PrimaryDeviceAttributesEvent{62, 4}, uv.CellSizeEvent{Width: 4, Height: 8}} {
		u.send(answer)
	}
	u.press("3").isOn("hero.png").press("enter").sent("\x1bP0;1q")
}

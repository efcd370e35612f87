package detach

import (
	"encoding/json"
	"io"
	"os"
	"slices"
	"testing"
)

// report is what a copy says of itself, once its input has ended.
type report struct {
	Args   []string
	Input  string
	Parent int
}

func TestMain(m *testing.M) {
	switch {
	case len(os.Args) > 1 && os.Args[1] == LauncherArg:
		if Launch(os.Args[2:]) != nil {
			os.Exit(1)
		}
	case len(os.Args) > 1 && os.Args[1] == CopyArg:
		input, _ := io.ReadAll(os.Stdin)
		_ = json.NewEncoder(os.Stdout).Encode(report{os.Args[2:], string(input), os.Getppid()})
	default:
		m.Run()
	}
}

func TestACopyGetsItsArgumentsAndInputAndIsNotAChild(t *testing.T) {
	args := []string{"two words", `$(exit) "; * '`, ""}
	for name, launch := range map[string]func([]string, *os.File, *os.File, *os.File) error{"usual": launch, "by itself": launchBySelf} {
		process, err := start(args, launch)
		if err != nil {
			t.Fatal(err)
		}
		_, _ = io.WriteString(process.In, "hello")
		process.In.Close()
		var got report
		if err := json.NewDecoder(process.Out).Decode(&got); err != nil || !slices.Equal(got.Args, args) || got.Input != "hello" || got.Parent == os.Getpid() {
			t.Errorf("launched %s: %+v, %v", name, got, err)
		}
		if notes, err := io.ReadAll(process.Err); len(notes) > 0 || err != nil {
			t.Errorf("launched %s: %s, %v", name, notes, err)
		}
		process.Out.Close()
		process.Err.Close()
	}
}

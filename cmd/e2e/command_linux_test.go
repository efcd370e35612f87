package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/gemdeck/gemdeck/providers/simulator"
)

func TestAnAnswerThatACommandCouldNotPrintIsKeptForItsRetry(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	reader, stdout, err := os.Pipe()
	w.check(err)
	defer stdout.Close()
	w.check(reader.Close())
	cmd := w.command("text", "hello", "--json")
	cmd.Stdout = stdout
	_ = cmd.Run()
	for i, wantReused := range []bool{true, false} {
		if out := w.run("text", "hello", "--json"); strings.Contains(out, `"reused":true`) != wantReused {
			t.Errorf("repeat %d gave %s", i+1, out)
		}
	}
}

func TestAnInterruptedBatchSaysHowToCollectIt(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.api.ProcessBatches(simulator.Batching{Until: make(chan struct{})})
	var said strings.Builder
	cmd := inOwnGroup(w.command("generate", "a fox", "--economy"))
	cmd.Stderr = &said
	w.check(cmd.Start())
	w.await("the batch", func() bool { return len(w.api.Batches()) > 0 })
	w.check(syscall.Kill(-cmd.Process.Pid, syscall.SIGINT))
	if err := cmd.Wait(); err == nil || strings.Count(said.String(), "gemdeck jobs wait") != 2 {
		t.Errorf("it ended with %v, and said at its start and its end %q", err, said.String())
	}
}

func TestAConversionEndsWithAKilledProcess(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	programs, temp := t.TempDir(), t.TempDir()
	const endless = "#!/bin/sh\n: >\"$4\"\nexec /bin/sleep 600\n"
	w.check(os.WriteFile(filepath.Join(programs, "heif-enc"), []byte(endless), 0o700))
	w.env = append(w.env, "PATH="+programs, "TMPDIR="+temp)
	w.put("a.png", w.samplePicture("png", 16, 16))
	cmd := w.command("image", "convert", "a.png", "-o", "a.heic")
	w.check(cmd.Start())
	w.await("the encoder", func() bool {
		begun, _ := filepath.Glob(temp + "/*/out.heic")
		return len(begun) > 0
	})
	w.check(cmd.Process.Kill())
	_ = cmd.Wait()
	w.awaitFamilyEnd(cmd)
	w.run("image", "convert", "a.png", "-o", "a.jpg")
	if left, _ := os.ReadDir(temp); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

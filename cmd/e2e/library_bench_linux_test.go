package e2e

import (
	"fmt"
	"math/rand/v2"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/gemdeck/gemdeck/providers/simulator"
	"github.com/gemdeck/gemdeck/usage"
)

// fillLibrary records 100,000 entries, a tenth of them with a picture that is a link to the one given.
func fillLibrary(b *testing.B, ledger *usage.Ledger, picture string) {
	info, err := os.Stat(picture)
	fatalIf(b, err)
	for first := 0; first < 100_000; first += 2000 {
		var entries []usage.Entry
		var outputs []usage.Output
		for i := first; i < first+2000; i++ {
			group := fmt.Sprint(i)
			entries = append(entries, usage.Entry{Group: group, KeepDays: 90, Prompt: fmt.Sprintf("a fox, number %d, in the style of w%d", i, rand.N(5000))})
			if i%10 == 0 {
				path := filepath.Join(filepath.Dir(picture), group+".jpg")
				fatalIf(b, os.Link(picture, path))
				outputs = append(outputs, usage.Output{Group: group, Path: path, Format: "jpeg", Width: 4096, Height: 4096, Bytes: info.Size(), Digest: group})
			}
		}
		fatalIf(b, ledger.AddOutputs(b.Context(), outputs))
		fatalIf(b, ledger.SaveEntries(b.Context(), entries...))
	}
}

// BenchmarkLibrary works the grid over 10,000 4K pictures. Run it after `make build`, with -benchtime 30x.
func BenchmarkLibrary(b *testing.B) {
	binary, err := filepath.Abs("../../bin/gemdeck")
	fatalIf(b, err)
	userHome, api := b.TempDir(), httptest.NewServer(simulator.New(simulator.Options{}))
	defer api.Close()
	gemdeck := func(args ...string) *exec.Cmd {
		cmd := exec.Command(binary, args...)
		defer markFamily(cmd)
		cmd.Dir, cmd.Env = userHome, append(isolatedEnv(userHome, api), "PORT=0", "TERM=xterm-256color", "COLORTERM=truecolor")
		return cmd
	}
	fatalIf(b, gemdeck("generate", "a fox", "--size", "4K", "--out", "art/fox.jpg").Run())
	ledger, err := usage.Open(b.Context(), filepath.Join(userHome, ".gemdeck", "gemdeck.db"))
	fatalIf(b, err)
	fillLibrary(b, ledger, filepath.Join(userHome, "art", "fox.jpg"))
	fatalIf(b, ledger.Close())

	c := openConsole(b, gemdeck())
	defer c.close()
	c.until("quit")
	c.press("3t")
	c.settle(2 * time.Second)
	const pageDown, pageUp = "\x04", "\x15"
	turn := 0
	b.Run("key while thumbnails load", func(b *testing.B) {
		c.B = b
		sample(b, func() time.Duration {
			if turn++; turn%6 == 1 {
				c.press(pageDown)
			}
			c.settle(30*time.Millisecond + rand.N(10*time.Millisecond))
			began := time.Now()
			c.press("l")
			return c.until("48;2;48;44;79").Sub(began) // the ground of the selected name
		})
		c.reportMemory()
	})
	b.Run("page seen before", func(b *testing.B) {
		c.B = b
		turn = 1
		for _, key := range []string{"g", pageDown} {
			c.press(key)
			c.settle(2 * time.Second)
		}
		sample(b, func() time.Duration {
			turn++
			began := time.Now()
			c.press([]string{pageUp, pageDown}[turn%2])
			last := c.until("")
			for { // until the last of its pictures
				select {
				case <-c.output:
					last = time.Now()
				case <-time.After(300 * time.Millisecond):
					return last.Sub(began)
				}
			}
		})
		c.reportMemory()
	})
	c.B = b
}

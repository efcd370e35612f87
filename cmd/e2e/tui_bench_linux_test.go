package e2e

import (
	"bytes"
	"database/sql"
	"fmt"
	"math/rand/v2"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"

	"github.com/gemdeck/gemdeck/providers/simulator"
	"github.com/gemdeck/gemdeck/usage"
)

// A console is the released binary on a pseudo-terminal of 140 by 40.
type console struct {
	*testing.B
	cmd    *exec.Cmd
	tty    *os.File
	output chan []byte
}

func fatalIf(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

func openConsole(b *testing.B, cmd *exec.Cmd) *console {
	tty, err := pty.StartWithSize(cmd, &pty.Winsize{Cols: 140, Rows: 40})
	fatalIf(b, err)
	c := &console{b, cmd, tty, make(chan []byte, 1000)}
	go func() {
		defer close(c.output)
		for {
			chunk := make([]byte, 1<<16)
			n, err := tty.Read(chunk)
			if err != nil {
				return
			}
			c.output <- chunk[:n]
		}
	}()
	return c
}

func (c *console) close() {
	fatalIf(c.B, c.cmd.Process.Signal(syscall.SIGTERM))
	fatalIf(c.B, c.cmd.Wait())
	fatalIf(c.B, c.tty.Close())
}

// until waits for the text to be written, and returns when it was.
func (c *console) until(text string) time.Time {
	var written []byte
	for chunk := range c.output {
		if written = append(written, chunk...); bytes.Contains(written, []byte(text)) {
			return time.Now()
		}
	}
	c.Fatalf("gemdeck ended without showing %q:\n%s", text, written)
	return time.Time{}
}

// settle waits until nothing has been written for a while.
func (c *console) settle(quiet time.Duration) {
	for {
		select {
		case <-c.output:
		case <-time.After(quiet):
			return
		}
	}
}

func (c *console) press(keys string) {
	_, err := c.tty.WriteString(keys)
	fatalIf(c.B, err)
}

func (c *console) cpuTime() (total time.Duration) {
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", c.cmd.Process.Pid))
	for _, thread := range threads {
		var used time.Duration
		text, _ := os.ReadFile(thread)
		_, _ = fmt.Sscan(string(text), &used)
		total += used
	}
	return total
}

func (c *console) reportMemory() {
	memory := privateMemory(c.B, c.cmd)
	c.ReportMetric(memory.now, "MiB")
	c.ReportMetric(memory.peak, "peak-MiB")
}

// sample reports the median of a measurement, and the worst.
func sample(b *testing.B, measure func() time.Duration) {
	var times []time.Duration
	for b.Loop() {
		times = append(times, measure())
	}
	slices.Sort(times)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(times[len(times)/2].Seconds()*1000, "median-ms")
	b.ReportMetric(times[len(times)-1].Seconds()*1000, "worst-ms")
}

// BenchmarkDashboard works on 1,000,000 calls, 50 projects, six limits and 10,000 outputs.
// Run it after `make build`, with -benchtime 30x.
func BenchmarkDashboard(b *testing.B) {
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
	path := filepath.Join(userHome, ".gemdeck", "gemdeck.db")
	ledger, err := usage.Open(b.Context(), path)
	fatalIf(b, err)
	defer ledger.Close()
	script, err := os.ReadFile("../../usage/testdata/large.sql")
	fatalIf(b, err)
	db, err := sql.Open("sqlite", path)
	fatalIf(b, err)
	_, err = db.Exec(string(script) + "PRAGMA wal_checkpoint(TRUNCATE);")
	fatalIf(b, err)
	fatalIf(b, db.Close())
	for _, scope := range []string{"", `projects./projects/7.`, "agents.codex."} {
		for _, limit := range []string{"daily_budget_usd", "monthly_budget_usd"} {
			fatalIf(b, gemdeck("config", "set", scope+limit, "10000").Run())
		}
	}
	fatalIf(b, gemdeck("generate", "a fox", "--count", "4").Run())
	onTab := func(b *testing.B, number string) *console {
		c := openConsole(b, gemdeck())
		b.Cleanup(c.close)
		c.until("▄")
		c.press(number)
		c.settle(time.Second)
		return c
	}

	b.Run("first frame", func(b *testing.B) {
		var cpu time.Duration
		sample(b, func() time.Duration {
			began := time.Now()
			c := openConsole(b, gemdeck())
			defer c.close()
			took := c.until("quit").Sub(began)
			cpu += c.cpuTime()
			return took
		})
		b.ReportMetric(cpu.Seconds()*1000/float64(b.N), "cpu-ms")
	})
	for _, keys := range []struct{ name, tab, pressed string }{
		{"overview", "1", "j"}, {"calls", "2", "j"}, {"calls by the page", "2", "\x04"}, {"outputs", "3", "j"},
		{"projects", "4", "j"}, {"panels", "1", " "}, {"tabs", "1", "\t"},
	} {
		b.Run("key in "+keys.name, func(b *testing.B) {
			c := onTab(b, keys.tab)
			sample(b, func() time.Duration {
				defer c.settle(150*time.Millisecond + rand.N(10*time.Millisecond))
				began := time.Now()
				c.press(keys.pressed)
				return c.until("").Sub(began) // a frame is written whole
			})
			c.reportMemory()
		})
	}
	b.Run("another process's call", func(b *testing.B) {
		c, turn := onTab(b, "1"), 0
		sample(b, func() time.Duration {
			defer c.settle(200*time.Millisecond + rand.N(200*time.Millisecond))
			turn++
			client := []string{"QWZXKJ", "JQWZXK"}[turn%2] // no cell in common, so all are redrawn
			began := time.Now()
			fatalIf(b, ledger.Refuse(b.Context(), usage.Charge{Client: client}, usage.Failure{ErrorCode: "BUDGET_EXCEEDED"}))
			return c.until(client).Sub(began)
		})
	})
	idle := func(b *testing.B) {
		c := onTab(b, "1")
		began, before := time.Now(), c.cpuTime()
		for b.Loop() {
			time.Sleep(time.Second)
		}
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(100*float64(c.cpuTime()-before)/float64(time.Since(began)), "%cpu")
		c.reportMemory()
	}
	b.Run("idle", idle)
	fatalIf(b, gemdeck("generate", "a fox", "--size", "4K").Run())
	b.Run("idle with a 4K picture", idle)
}

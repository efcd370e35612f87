package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// memoryUse is private memory in MiB. Pages of a program's file are shared by all who run it, and left out.
type memoryUse struct{ now, peak float64 }

// privateMemory sums a running process and every process that it has started.
func privateMemory(t testing.TB, cmd *exec.Cmd) (total memoryUse) {
	t.Helper()
	statuses, children := map[int]string{}, map[int][]int{}
	paths, _ := filepath.Glob("/proc/[0-9]*/status") // the pattern is well formed
	for _, path := range paths {
		if text, err := os.ReadFile(path); err == nil { // others' processes come and go
			status := string(text)
			pid, parent := statusField(status, "Pid"), statusField(status, "PPid")
			statuses[pid], children[parent] = status, append(children[parent], pid)
		}
	}
	for queue := []int{cmd.Process.Pid}; len(queue) > 0; queue = append(queue[1:], children[queue[0]]...) {
		mib := func(field string) float64 { return float64(statusField(statuses[queue[0]], field)) / 1024 }
		total.now += mib("RssAnon")
		total.peak += max(mib("VmHWM")-mib("RssFile"), mib("RssAnon"))
	}
	if total.now == 0 {
		t.Fatalf("%s is not running", cmd)
	}
	return total
}

// statusField reads a number from /proc/PID/status. A process that has ended lacks those about memory.
func statusField(status, name string) (value int) {
	_, after, _ := strings.Cut(status, "\n"+name+":")
	_, _ = fmt.Sscan(after, &value)
	return value
}

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
)

// memoryUse is private memory in MiB. Pages of a program's file are shared by all who run it, and left out.
type memoryUse struct{ now, peak float64 }

// privateMemory sums a running process and every process that it has started.
func privateMemory(t testing.TB, cmd *exec.Cmd) (total memoryUse) {
	t.Helper()
	for _, pid := range familyOf(cmd) {
		status, _ := os.ReadFile(procFile(pid, "status")) // one that has just ended takes none
		mib := func(field string) float64 { return float64(statusField(string(status), field)) / 1024 }
		total.now += mib("RssAnon")
		total.peak += max(mib("VmHWM")-mib("RssFile"), mib("RssAnon"))
	}
	if total.now == 0 {
		t.Fatalf("%s is not running", cmd)
	}
	return total
}

func procFile(pid int, name string) string { return fmt.Sprintf("/proc/%d/%s", pid, name) }

// statusField reads a number from /proc/PID/status. A process that has ended lacks those about memory.
func statusField(status, name string) (value int) {
	_, after, _ := strings.Cut(status, "\n"+name+":")
	_, _ = fmt.Sscan(after, &value)
	return value
}

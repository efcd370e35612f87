package e2e

import (
	"bytes"
	"crypto/rand"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
)

// familyVariable marks a command's environment, by which its worker can be found: that is nobody's child.
const familyVariable = "GEMDECK_TEST_FAMILY="

func markFamily(cmd *exec.Cmd) { cmd.Env = append(slices.Clip(cmd.Env), familyVariable+rand.Text()) }

// familyOf lists the living processes that a marked command is or has started. It finds them only on Linux.
func familyOf(cmd *exec.Cmd) (pids []int) {
	var mark string
	for _, variable := range cmd.Env {
		if strings.HasPrefix(variable, familyVariable) {
			mark = variable
		}
	}
	paths, _ := filepath.Glob("/proc/[0-9]*/environ") // the pattern is well formed
	for _, path := range paths {
		if environment, _ := os.ReadFile(path); mark != "" && bytes.Contains(environment, []byte(mark)) {
			pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(path)))
			pids = append(pids, pid)
		}
	}
	return pids
}

func killProcess(pid int) {
	if process, err := os.FindProcess(pid); err == nil {
		_ = process.Kill() // it may have ended already
		_ = process.Release()
	}
}

// killFamily ends a command and its worker at once, as a power cut would.
func killFamily(cmd *exec.Cmd) {
	for pids := familyOf(cmd); len(pids) > 0; pids = familyOf(cmd) {
		// The worker goes first, or it would see its client leave.
		for _, pid := range slices.Backward(pids) {
			if pid != cmd.Process.Pid {
				killProcess(pid)
			}
		}
		_ = cmd.Process.Kill()
	}
	_ = cmd.Process.Kill()
}

// needFamilies skips a test that must find a worker.
func (w *world) needFamilies() {
	if runtime.GOOS != "linux" {
		w.t.Skip("a worker is found through /proc")
	}
}

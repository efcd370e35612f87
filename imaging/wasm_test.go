package imaging

import (
	"runtime"
	"runtime/metrics"
	"testing"
)

func TestALongCodecCallLeavesTheProcessRunning(t *testing.T) {
	state := func() (collects bool, threads int) {
		percent := []metrics.Sample{{Name: "/gc/gogc:percent"}}
		metrics.Read(percent)
		return int64(percent[0].Value.Uint64()) >= 0, runtime.GOMAXPROCS(0)
	}
	usuallyCollects, cores := state()
	want := func(when string, wantCollects bool, wantThreads int) {
		t.Helper()
		if collects, threads := state(); collects != wantCollects || threads != wantThreads {
			t.Errorf("%s, collecting is %v, with %d threads on %d cores", when, collects, threads, cores)
		}
	}
	var calls wasmCalls
	defer calls.enter(longCallBytes - 1)()
	want("in a short call", usuallyCollects, cores)
	first, second := calls.enter(longCallBytes), calls.enter(longCallBytes)
	first()
	want("in a long call", false, cores+mostLongCalls)
	second()
	want("afterwards", usuallyCollects, cores)
}

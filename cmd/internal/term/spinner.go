package term

import (
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"charm.land/bubbles/v2/spinner"
	"github.com/charmbracelet/x/ansi"
)

// Spin shows what is being done, and for how long, on one line that stop clears.
func (s *Streams) Spin() (progress func(doing string), stop func()) {
	if !isTerminal(s.Err) {
		return func(string) {}, func() {}
	}
	var latest atomic.Value
	latest.Store("Working")
	done := make(chan struct{})
	var spinning sync.WaitGroup
	spinning.Go(func() {
		const clearLine = "\r" + ansi.EraseEntireLine
		defer fmt.Fprint(s.Err, clearLine)
		began, style := time.Now(), spinner.MiniDot
		for frame := 0; ; frame++ {
			select {
			case <-done:
				return
			case <-time.After(style.FPS):
				fmt.Fprintf(s.Err, "%s%s %.64s %v", clearLine, style.Frames[frame%len(style.Frames)], latest.Load(), time.Since(began).Truncate(time.Second))
			}
		}
	})
	return func(doing string) { latest.Store(Printable(doing)) }, func() { close(done); spinning.Wait() }
}

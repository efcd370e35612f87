package pixel

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// InParallel calls work for each index below n, on all cores. A panic in work
// resurfaces in the caller, where it can be recovered.
func InParallel(n int, work func(i int)) {
	var (
		workers  sync.WaitGroup
		next     atomic.Int64
		panicked atomic.Pointer[any]
	)
	for range min(n, runtime.GOMAXPROCS(0)) {
		workers.Go(func() {
			defer func() {
				if cause := recover(); cause != nil {
					panicked.Store(&cause)
				}
			}()
			for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
				work(i)
			}
		})
	}
	workers.Wait()
	if cause := panicked.Load(); cause != nil {
		panic(*cause)
	}
}

// InBands divides rows among all cores, in a few bands each so that one busy core delays little.
func InBands(height int, work func(top, bottom int)) {
	bands := max(1, min(height/16, 4*runtime.GOMAXPROCS(0)))
	InParallel(bands, func(i int) { work(i*height/bands, (i+1)*height/bands) })
}

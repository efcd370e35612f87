package simulator

import (
	"slices"
	"time"
)

// Limits are the quotas on generating calls. Zero leaves one out.
type Limits struct {
	// AtOnce is how many calls may be under way.
	AtOnce int
	// PerWindow is how many may begin in any Window.
	PerWindow int
	Window    time.Duration
}

// traffic is what the limits are held against.
type traffic struct {
	underWay, peak int
	starts         []time.Time
}

// PeakAtOnce returns the most generating calls that were ever under way together.
func (s *Simulator) PeakAtOnce() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.traffic.peak
}

// admit counts a call in, or else returns the 429 that it gets.
func (s *Simulator) admit() (refusal Behaviour, ok bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	t, limits, now := &s.traffic, s.options.Limits, s.options.Now()
	if limits.AtOnce > 0 && t.underWay >= limits.AtOnce {
		return Behaviour{Fault: RateLimitedBare}, false
	}
	if limits.PerWindow > 0 {
		t.starts = slices.DeleteFunc(t.starts, func(start time.Time) bool { return now.Sub(start) >= limits.Window })
		if len(t.starts) >= limits.PerWindow {
			return Behaviour{Fault: RateLimited, RetryAfter: t.starts[0].Add(limits.Window).Sub(now)}, false
		}
		t.starts = append(t.starts, now)
	}
	t.underWay++
	t.peak = max(t.peak, t.underWay)
	return Behaviour{}, true
}

func (s *Simulator) dismiss() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.traffic.underWay--
}

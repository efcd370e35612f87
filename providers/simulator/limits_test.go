package simulator

import (
	"testing"
	"time"
)

func TestLimitsAdmitWhatFits(t *testing.T) {
	now := time.Unix(0, 0)
	s := New(Options{Limits: Limits{AtOnce: 2, PerWindow: 3, Window: time.Minute}, Now: func() time.Time { return now }})
	want := func(refusal Behaviour) {
		t.Helper()
		if got, _ := s.admit(); got.Fault != refusal.Fault || got.RetryAfter != refusal.RetryAfter {
			t.Errorf("got %q after %v, want %q", got.Fault, got.RetryAfter, refusal.Fault)
		}
	}
	want(Behaviour{})
	now = now.Add(time.Second)
	want(Behaviour{})
	want(Behaviour{Fault: RateLimitedBare})
	s.dismiss()
	s.dismiss()
	want(Behaviour{})
	want(Behaviour{Fault: RateLimited, RetryAfter: 59 * time.Second})
	now = now.Add(59 * time.Second)
	want(Behaviour{})
	if s.PeakAtOnce() != 2 {
		t.Errorf("the peak was %d", s.PeakAtOnce())
	}
}

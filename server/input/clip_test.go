package input

import (
	"testing"
	"time"
)

func TestOffsetsAsPeopleTypeThem(t *testing.T) {
	for _, typed := range []string{"90", " 90.0 ", "1:30", "01:30", "0:01:30", "[01:30]", "90s", "1m30s", "1M 30S"} {
		if got, err := parseOffset("start", typed); got != 90*time.Second {
			t.Errorf("%q gave %v, %v", typed, got, err)
		}
	}
	for _, typed := range []string{"-1", "-1s", "-0:30", "1:60", "1.5:00", "1:2:3:4", ":", "1,5", "NaN", "inf", "1e30", "soon"} {
		if got, err := parseOffset("start", typed); err == nil {
			t.Errorf("%q gave %v", typed, got)
		}
	}
}

func FuzzParseClip(f *testing.F) {
	f.Add("1:30", "2m")
	f.Add("", "[1:00:00.5]")
	f.Fuzz(func(t *testing.T, start, end string) {
		if from, to, err := ParseClip(start, end); err == nil && (from < 0 || to != 0 && to <= from) {
			t.Errorf("%v to %v", from, to)
		}
	})
}

package files

import (
	"slices"
	"testing"
)

func TestNaturalOrder(t *testing.T) {
	want := []string{
		"a/2.png", "a/10.png", "a-b/1.png", "Run-1.png", "walk.png", "walk-01.png", "walk-1.png", "Walk-2.png",
		"walk-9.png", "walk-10.png", "walk-10b.png", "walk-99999999999999999999999.png", "walk-a.png",
	}
	got := slices.Sorted(slices.Values(want))
	if slices.SortFunc(got, CompareNatural); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

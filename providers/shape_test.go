package providers_test

import (
	"testing"

	"github.com/gemdeck/gemdeck/providers"
)

func TestRatiosAsPeopleTypeThem(t *testing.T) {
	for typed, want := range map[string]float64{
		"16:9": 16.0 / 9, "16 : 9": 16.0 / 9, "16x9": 16.0 / 9, "1/8": 0.125, "Square": 1, "1.91:1": 1.91, "16×9": 16.0 / 9, "4X3": 4.0 / 3,
		"": 0, "16": 0, "0:9": 0, "16:0": 0, "-16:9": 0, "7:3:1": 0, "wide": 0, "nan:1": 0, "1e999:1": 0, "auto": 0,
	} {
		if got := providers.Ratio(typed); got != want {
			t.Errorf("%q is %v, want %v", typed, got, want)
		}
	}
}

func TestSizeScale(t *testing.T) {
	for size, want := range map[string]float64{"512": 0.5, "1K": 1, "8K": 8, "16K": 16, "": 0, "K": 0, "4": 0} {
		if got := providers.SizeScale(size); got != want {
			t.Errorf("%q is %v, want %v", size, got, want)
		}
	}
}

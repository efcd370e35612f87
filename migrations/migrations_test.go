package migrations

import (
	"fmt"
	"strings"
	"testing"
)

func TestScriptsAreNumberedWithoutGapOrRepeat(t *testing.T) {
	files, err := folder.ReadDir(".")
	if err != nil {
		t.Fatal(err)
	}
	for i, file := range files {
		if want := fmt.Sprintf("%03d_", i+1); !strings.HasPrefix(file.Name(), want) {
			t.Errorf("%s should start with %s", file.Name(), want)
		}
	}
}

package main

import (
	"strings"
	"testing"
)

func TestTablesStayAlignedAndPlain(t *testing.T) {
	var out strings.Builder
	newApp(nil, &out, nil, nil).printTable([][]string{{"a", "b", "c"}, {"a\x1b", "b", ""}, {"a", "very\nwide", "c"}})
	if want := "a  b          c\na  b\na  very wide  c\n"; out.String() != want {
		t.Errorf("got\n%swant\n%s", &out, want)
	}
}

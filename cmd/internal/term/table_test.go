package term

import (
	"strings"
	"testing"
)

func TestTablesStayAlignedAndPlain(t *testing.T) {
	var out strings.Builder
	(&Streams{Out: &out}).PrintTable([][]string{{"a", "b", "c"}, {"a\x1b", "b", ""}, {"a", "very\nwide", "c"}})
	if want := "a  b          c\na  b\na  very wide  c\n"; out.String() != want {
		t.Errorf("got\n%swant\n%s", &out, want)
	}
}

func TestFiguresAlignRightByCells(t *testing.T) {
	var out strings.Builder
	(&Streams{Out: &out}).PrintFigures([][]string{{"AGENT", "CALLS"}, {}, {"画家", "7"}})
	if want := "AGENT  CALLS\n\n画家       7\n"; out.String() != want {
		t.Errorf("got\n%swant\n%s", &out, want)
	}
}

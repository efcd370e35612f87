package lists

import (
	"errors"
	"strings"
	"testing"

	"github.com/gemdeck/gemdeck/server/files"
)

// twoColumns is a [Schema] that only knows columns.
type twoColumns struct{ Schema }

func (twoColumns) Column(name string) (string, error) {
	if name != "prompt" && name != "name" {
		return "", errors.New("unknown")
	}
	return name, nil
}

func FuzzTable(f *testing.F) {
	f.Add("Title\r\nname;prompt\r\na;\"two\nlines\"\r\n", ".csv")
	f.Add("{\"prompt\":\"a\"}\n\n{\"name\":1}", ".jsonl")
	f.Add("# a comment\ra fox", ".txt")
	f.Fuzz(func(t *testing.T, file, ext string) {
		table, err := readTable(strings.NewReader(file), ext, new(files.Spool), twoColumns{})
		if err != nil {
			return
		}
		previous := 0
		for row := range table.records() {
			if row.number <= previous && row.problem == nil {
				t.Errorf("row %d follows row %d", row.number, previous)
			}
			previous = row.number
		}
	})
}

package main

import (
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"
	"unicode"

	"golang.org/x/term"

	"github.com/gemdeck/gemdeck/server/engine"
)

// Results go to stdout, and everything said about them to stderr, so that a
// pipe gets the result alone. Nothing reaches a terminal with control characters in it.

func isTerminal(stream any) bool {
	f, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}

// printable drops what could drive a terminal, keeping line ends and tabs.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, text)
}

// printf writes a line of the result. A pipe gets it unaltered.
func (a *app) printf(format string, args ...any) {
	line := fmt.Sprintf(format, args...)
	if isTerminal(a.stdout) {
		line = printable(line)
	}
	_, _ = io.WriteString(a.stdout, strings.TrimSuffix(line, "\n")+"\n")
}

// notef writes a line for the person, not for the pipe.
func (a *app) notef(format string, args ...any) {
	fmt.Fprintln(a.stderr, printable(fmt.Sprintf(format, args...)))
}

func (a *app) printJSON(outcome engine.Outcome) { a.printf("%s", outcome.JSON) }

// printTable aligns rows, of which the first is the heading.
func (a *app) printTable(rows [][]string) {
	var aligned strings.Builder
	table := tabwriter.NewWriter(&aligned, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = strings.Join(strings.Fields(printable(cell)), " ")
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	_ = table.Flush()
	for line := range strings.Lines(aligned.String()) {
		a.printf("%s", strings.TrimRight(line, " \n"))
	}
}

// show prints a result: as the tools' JSON under --json, otherwise by calling forPeople.
func (a *app) show(result any, forPeople func()) {
	if a.json {
		a.printJSON(engine.OutcomeOf(result, nil))
	} else {
		forPeople()
	}
}

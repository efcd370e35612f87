package tools

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Line is a command line, split into flags and operands but not yet understood.
type Line struct {
	// Flags has every value that each flag was given, by its name.
	Flags    map[string][]string
	Operands []string
	// ReadStdin returns all of stdin. Unless a - asked for it, it may refuse to wait on a terminal.
	ReadStdin func(asked bool) (string, error)
	// IsPiped tells whether a shell's | or < feeds stdin.
	IsPiped bool
}

// ParseLine is [Tool.Parse] for the tool's command.
func (t Tool) ParseLine(line Line) (Call, error) {
	if err := t.checkExpandedGlob(line); err != nil {
		return Call{}, err
	}
	r := lineReader{Line: line, tool: t}
	given := r.fields(t.params)
	if r.err != nil {
		return Call{}, r.err
	}
	return t.parse(&normaliser{namesFlags: true}, given)
}

// checkExpandedGlob refuses --file src/*.go, of which a shell leaves one file to the flag and the rest to the prompt.
func (t Tool) checkExpandedGlob(line Line) error {
	for _, p := range t.params {
		if p.kind != kindList || p.item.kind != kindPath || !p.isFlag() {
			continue
		}
		given := line.Flags[p.flagName()]
		for _, word := range line.Operands {
			isAlike := func(file string) bool {
				return filepath.Ext(word) != "" && filepath.Ext(word) == filepath.Ext(file) || filepath.Dir(word) != "." && filepath.Dir(word) == filepath.Dir(file)
			}
			if _, err := os.Stat(word); err == nil && slices.ContainsFunc(given, isAlike) && !slices.Contains(given, word) {
				return invalid(fmt.Sprintf("%q is a file, and would only be a word of the prompt; give each file its own --%s, or put the prompt, and any glob, in quotes", word, p.flagName()))
			}
		}
	}
	return nil
}

// lineReader arranges a line's words as the tool's arguments, using up its operands.
type lineReader struct {
	Line
	tool Tool
	err  error // from stdin
}

func (r *lineReader) fields(params []param) map[string]any {
	given := map[string]any{}
	for _, p := range params {
		if value := r.value(p); value != nil {
			given[p.name] = value
		}
	}
	return given
}

// value returns nil for an argument that the line does not give.
func (r *lineReader) value(p param) any {
	switch {
	case p.shell.isOmitted:
		return nil
	case p.isSpread() && p.kind == kindList:
		return r.items(p)
	case p.isFlag():
		return r.flagValue(p)
	case p.isSpread():
		if given := r.fields(p.fields); len(given) > 0 || p.needed {
			return given
		}
		return nil
	case p.kind == kindText:
		return r.prompt(p, r.take(len(r.Operands)))
	case p.kind == kindList:
		return anys(r.take(len(r.Operands)))
	case len(r.Operands) == 0:
		return nil
	}
	return r.take(1)[0]
}

// items makes one of each operand, or without any one of the flags alone, and then those that were given whole.
func (r *lineReader) items(list param) (items []any) {
	for first := true; first || len(r.Operands) > 0; first = false {
		if item := r.fields(list.item.fields); len(item) > 0 {
			items = append(items, item)
		}
	}
	return append(items, anys(r.Flags[list.flagName()])...)
}

func (r *lineReader) take(n int) (words []string) {
	words, r.Operands = r.Operands[:n], r.Operands[n:]
	return words
}

func (r *lineReader) flagValue(p param) any {
	values := r.Flags[p.flagName()]
	if len(values) == 0 {
		return nil
	}
	switch last := values[len(values)-1]; {
	case p.kind == kindList && p.item.kind.isNumeric():
		return anys(strings.Split(strings.Join(values, ","), ","))
	case p.kind == kindList:
		return anys(values)
	case last == "-" && p.shell.readsStdin:
		return r.stdin(true)
	default:
		return last
	}
}

// prompt joins the words. Stdin stands in for them, unless the prompt is optional and there are files to work on.
func (r *lineReader) prompt(p param, words []string) string {
	hasFiles := slices.ContainsFunc(r.tool.params, func(q param) bool {
		isInput := q.kind == kindList && q.item.kind == kindPath || q.kind == kindPath && !strings.HasPrefix(q.name, "output_")
		return isInput && len(r.Flags[q.flagName()]) > 0
	})
	prompt := strings.Join(words, " ")
	switch {
	case prompt == "-":
		return r.stdin(true)
	case len(words) == 0 && (p.needed || !hasFiles):
		return r.stdin(false)
	case r.tool.Command.appendsPiped && r.IsPiped:
		if piped := r.stdin(false); piped != "" {
			return prompt + "\n\n" + piped
		}
	}
	return prompt
}

func (r *lineReader) stdin(asked bool) (input string) {
	if r.err == nil {
		input, r.err = r.ReadStdin(asked)
	}
	return input
}

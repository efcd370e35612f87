package lists

import (
	"bufio"
	"bytes"
	"context"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"
	"unicode"

	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/output"
)

// An answerFile is where the answers about a list of files go.
type answerFile struct {
	path      string
	overwrite bool
	isCSV     bool
	// properties are those of the answers' schema, which each get a column.
	properties []string
}

func planAnswers(out output.Writer, of Files) (*answerFile, error) {
	const want = "each needs output_path (--out in a shell) to name a .json or .csv file"
	if of.OutputPath == "" {
		return nil, call.Invalid(want)
	}
	to, err := out.PlanText(of.OutputPath, ".json", of.Overwrite)
	if err != nil {
		return nil, err
	}
	ext := strings.ToLower(to.Ext)
	if ext != ".json" && ext != ".csv" {
		return nil, call.Invalid("%s, not %s", want, of.OutputPath)
	}
	return &answerFile{path: to.Path(0, ""), overwrite: to.Overwrite, isCSV: ext == ".csv", properties: propertiesOf(of.Schema)}, nil
}

// propertiesOf lists a schema's properties in their author's order.
func propertiesOf(schema json.RawMessage) (names []string) {
	var object struct{ Properties json.RawMessage }
	_ = json.Unmarshal(schema, &object) // then there are none
	decoder := json.NewDecoder(bytes.NewReader(object.Properties))
	if start, _ := decoder.Token(); start != json.Delim('{') {
		return nil
	}
	for decoder.More() {
		name, _ := decoder.Token() // the schema has parsed
		names = append(names, fmt.Sprint(name))
		_ = decoder.Decode(new(json.RawMessage))
	}
	return names
}

func (a *answerFile) save(ctx context.Context, out output.Writer, notes iter.Seq2[note, error]) (output.File, error) {
	content, write := out.NewSpool(), writeJSON
	defer content.Discard()
	if a.isCSV {
		write = a.writeCSV
	}
	var file output.File
	err := write(content, notes)
	if err == nil {
		file, err = out.SaveTextSpool(ctx, content, a.path, a.overwrite, nil)
	}
	if err != nil {
		return file, call.Errorf(call.FileWriteError, "%v. The answers are remembered: move that file away or mend the cause, and the same call writes them at no cost",
			strings.TrimSuffix(err.Error(), "; choose another output_path"))
	}
	return file, nil
}

// writeJSON gives a file without an answer null.
func writeJSON(file io.Writer, notes iter.Seq2[note, error]) error {
	w, before := bufio.NewWriter(file), "{"
	for n, err := range notes {
		if err != nil {
			return err
		}
		member := call.MergeJSON(map[string]json.RawMessage{n.Name: n.Answer})
		fmt.Fprintf(w, "%s\n  %s", before, member[1:len(member)-1])
		before = ","
	}
	fmt.Fprint(w, "\n}\n")
	return w.Flush()
}

func (a *answerFile) writeCSV(file io.Writer, notes iter.Seq2[note, error]) error {
	_, _ = io.WriteString(file, "\uFEFF") // without it Excel reads another encoding
	w, header := csv.NewWriter(file), []string{"file"}
	for _, property := range a.properties {
		header = append(header, textCell(property))
	}
	if a.properties == nil {
		header = append(header, "answer")
	}
	_ = w.Write(append(header, "error")) // Error tells
	for n, err := range notes {
		if err != nil {
			return err
		}
		var problem string
		if n.Error != nil {
			problem = n.Error.Message
		} else if n.Status == remaining {
			problem = "not sent"
		}
		_ = w.Write(slices.Concat([]string{textCell(n.Name)}, a.cellsOf(n.Answer), []string{textCell(problem)}))
	}
	w.Flush()
	return w.Error()
}

// cellsOf spreads an answer over its columns. One that is not the object asked for goes whole in the first.
func (a *answerFile) cellsOf(answer json.RawMessage) []string {
	cells := make([]string, max(1, len(a.properties)))
	var fields map[string]json.RawMessage
	if a.properties == nil || json.Unmarshal(answer, &fields) != nil {
		cells[0] = valueCell(answer)
		return cells
	}
	for i, property := range a.properties {
		cells[i] = valueCell(fields[property])
	}
	return cells
}

// valueCell leaves a number a number, and gives a list or an object as JSON.
func valueCell(value json.RawMessage) string {
	var text string
	if len(value) == 0 || json.Unmarshal(value, &text) == nil {
		return textCell(text)
	}
	if json.Unmarshal(value, new(float64)) == nil {
		return string(value)
	}
	return textCell(string(value))
}

// textCell keeps words from being read as a formula. Where a spreadsheet splits at
// semicolons, a cell also starts after one of those, and after a line break.
func textCell(text string) string {
	const formula = "=+-@＝＋－＠"
	var cell strings.Builder
	startsCell := false
	for _, r := range strings.TrimSpace(text) {
		switch {
		case unicode.IsControl(r) && r != '\n' && r != '\t', cell.Len() == 0 && unicode.IsSpace(r):
			continue
		case !strings.ContainsRune(formula, r):
		case cell.Len() == 0:
			cell.WriteByte('\'')
		case startsCell:
			cell.WriteByte(' ')
		}
		cell.WriteRune(r)
		startsCell = r == ';' || r == '\n' || r == '\t' || startsCell && r == '"'
	}
	return cell.String()
}

package lists

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/gemdeck/gemdeck/server/files"
)

const (
	maxLineBytes = 1 << 20
	// maxTitleLines is how far down a header is looked for.
	maxTitleLines = 20
	separators    = ",;\t|"
	saveAsUTF8    = "save it as UTF-8, which a spreadsheet calls CSV UTF-8"
)

// A record is a row of a prompts file as it was written.
type record struct {
	// number counts as a spreadsheet does: the header and empty rows too, and a row of several lines once.
	number int
	// cells are strings or, from JSON, json.RawMessage. Empty ones are left out.
	cells map[string]any
	// problem says why the row cannot be read.
	problem error
}

// A table is the text of a prompts file, and its layout. Without a header or JSON, each line is a prompt.
type table struct {
	text   *files.Spool
	isJSON bool

	header       []string
	separator    rune
	promptColumn string
	// body is where the text goes on below the header, which is row headerRow.
	body      int64
	headerRow int
}

// readTable copies a file into text, as UTF-8 with \n for line ends, and finds its layout.
// The copy keeps a run apart from later edits of the file.
func readTable(file io.Reader, ext string, text *files.Spool, schema Schema) (*table, error) {
	lines := bufio.NewScanner(transform.NewReader(file, unicode.BOMOverride(transform.Nop)))
	lines.Buffer(nil, maxLineBytes)
	lines.Split(scanAnyLines)
	t, copied := &table{text: text}, bufio.NewWriter(text)
	isSheet := ext == ".csv" || ext == ".tsv" || ext == ".tab"
	var size int64
	var number, filled, mostKnown int
	for lines.Scan() {
		line := strings.TrimPrefix(lines.Text(), "\uFEFF") // files that were joined have one each
		number, size = number+1, size+int64(len(line))+1
		switch {
		case strings.ContainsRune(line, 0), strings.HasPrefix(line, "PK\x03\x04"):
			return nil, errors.New("it is not a text file; " + saveAsUTF8)
		case !utf8.ValidString(line):
			return nil, fmt.Errorf("line %d is in some other encoding; %s", number, saveAsUTF8)
		}
		if t.isJSON && isBlank(line) || filled == 0 && isBlank(line) { // JSON has no comments
			size, line = size-int64(len(line)), ""
		}
		_, _ = copied.WriteString(line + "\n") // a spool takes everything
		if isBlank(line) {
			continue
		}
		if filled++; filled == 1 {
			t.isJSON = strings.Contains(ext, "json") || startsLikeJSON(line)
		}
		if t.isJSON || filled > 1 && !isSheet || filled > maxTitleLines {
			continue
		}
		for _, separator := range separators {
			if header, known := headerIn(line, separator, schema, isSheet); known > mostKnown || known > 0 && t.headerRow == number && len(header) > len(t.header) {
				t.header, t.separator, t.body, t.headerRow, mostKnown = header, separator, size, number, known
			}
		}
	}
	_ = copied.Flush()
	switch err := lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return nil, fmt.Errorf("line %d is longer than 1 MB; give a picture by its path", number+1)
	case err != nil:
		return nil, err
	case t.header != nil:
		return t, errors.Join(t.checkHeader(schema), t.checkQuotes())
	case isSheet && !t.isJSON:
		return nil, errors.New("it has no header with a prompt column; add one, or for a prompt a line end its name in .txt")
	}
	return t, nil
}

// scanAnyLines is [bufio.ScanLines] for lines that may also end in \r alone.
func scanAnyLines(data []byte, atEOF bool) (advance int, line []byte, err error) {
	if i := bytes.IndexAny(data, "\r\n"); i >= 0 && i+1 < len(data) && data[i] == '\r' && data[i+1] != '\n' {
		return i + 1, data[:i], nil
	}
	return bufio.ScanLines(data, atEOF)
}

// isBlank holds for comments too, and for the fence of a pasted code block. A prompt may start with #1 or #hashtag.
func isBlank(line string) bool {
	line = strings.Trim(line, " \t\u00a0\x1a")
	return line == "" || line == "#" || strings.HasPrefix(line, "# ") || strings.HasPrefix(line, "```") && !strings.Contains(line, " ")
}

func startsLikeJSON(line string) bool {
	start := strings.TrimPrefix(strings.Join(strings.Fields(line), ""), "[")
	return start == "" || start == "{" || strings.HasPrefix(start, `{"`)
}

// headerIn reads a line as a header, and counts the columns that it knows. It needs one that says what to draw.
// In a file that may hold a prompt a line, it must know most of them.
func headerIn(line string, separator rune, schema Schema, isSheet bool) (header []string, known int) {
	header, _ = newCSVReader(strings.NewReader(line), separator, true).Read() // what does not parse has no columns
	var drawsSomething bool
	for i := range header {
		header[i] = strings.TrimSpace(header[i])
		if argument, err := schema.Column(header[i]); err == nil {
			known, drawsSomething = known+1, drawsSomething || argument == "prompt" || argument == "input_images"
		}
	}
	if !drawsSomething || !isSheet && separator != '\t' && 2*known <= len(header) {
		return nil, 0
	}
	return header, known
}

func newCSVReader(text io.Reader, separator rune, lazyQuotes bool) *csv.Reader {
	r := csv.NewReader(text)
	r.Comma, r.FieldsPerRecord, r.LazyQuotes, r.TrimLeadingSpace = separator, -1, lazyQuotes, separator != '\t'
	return r
}

// isRemark reports whether a column is plainly for people, and says nothing about the picture.
func isRemark(column string) bool {
	const usual = "note notes remark remarks comment comments id sku no nr row index price stock weight category tags status owner date"
	return strings.HasPrefix(column, "#") || slices.Contains(strings.Fields(usual), strings.TrimSuffix(strings.ToLower(column), "."))
}

// isSum reports whether a prompt is only the label of the row that a spreadsheet adds below its numbers.
func isSum(prompt string) bool {
	return slices.Contains([]string{"total", "totals", "grand total", "subtotal", "sum"}, strings.TrimSuffix(strings.ToLower(prompt), ":"))
}

// checkHeader refuses a column that looks like an argument and is none, since its author may count on it.
func (t *table) checkHeader(schema Schema) error {
	var arguments []string
	for _, column := range t.header {
		if column == "" || isRemark(column) {
			continue
		}
		argument, err := schema.Column(column)
		switch {
		case errors.Is(err, ErrUnrelated):
			continue
		case err != nil:
			return fmt.Errorf("row %d: %w. Start a column's name with # to have it ignored", t.headerRow, err)
		case slices.Contains(arguments, argument):
			return fmt.Errorf("row %d: two columns give the %s; keep one, and start the other's name with #", t.headerRow, argument)
		}
		if arguments = append(arguments, argument); argument == "prompt" {
			t.promptColumn = column
		}
	}
	return nil
}

// checkQuotes finds a quoted cell that does not end, which would swallow the rows below.
// A quote inside an unquoted cell, as in 12" pizza, is only a character.
func (t *table) checkQuotes() error {
	for r := newCSVReader(t.from(t.body), t.separator, false); ; {
		_, err := r.Read()
		bad, isBad := errors.AsType[*csv.ParseError](err)
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case isBad && errors.Is(err, csv.ErrQuote):
			return fmt.Errorf(`line %d: a cell starts with a quote and does not end with one; put the whole cell in quotes, and write "" for each inside`, t.headerRow+bad.StartLine)
		case err != nil && !isBad:
			return err
		}
	}
}

func (t *table) from(offset int64) io.Reader {
	return span{offset, t.text.Data().Size() - offset}.in(t.text)
}

func (t *table) isPlainText() bool { return !t.isJSON && t.header == nil }

// records yields the rows that hold anything.
func (t *table) records() iter.Seq[record] {
	switch {
	case t.isJSON:
		return t.objects
	case t.header != nil:
		return t.sheetRows
	}
	return t.lines
}

func (t *table) lines(yield func(record) bool) {
	lines := bufio.NewScanner(t.from(0))
	lines.Buffer(nil, maxLineBytes+1)
	for number := 1; lines.Scan(); number++ {
		if line := lines.Text(); !isBlank(line) && !yield(record{number: number, cells: map[string]any{"prompt": strings.TrimSpace(line)}}) {
			return
		}
	}
	if err := lines.Err(); err != nil {
		yield(record{problem: err})
	}
}

func (t *table) sheetRows(yield func(record) bool) {
	r, innerLines := newCSVReader(t.from(t.body), t.separator, true), 0
	for {
		cells, err := r.Read()
		if err != nil {
			if !errors.Is(err, io.EOF) {
				yield(record{problem: err})
			}
			return
		}
		line, _ := r.FieldPos(0)
		rec := record{number: t.headerRow + line - innerLines, cells: map[string]any{}}
		for i, cell := range cells {
			innerLines += strings.Count(cell, "\n")
			switch cells[i] = strings.TrimSpace(cell); {
			case cells[i] == "":
			case i < len(t.header) && t.header[i] != "":
				if !isRemark(t.header[i]) {
					rec.cells[t.header[i]] = cells[i]
				}
			case i > 0: // a first column without a name only counts the rows
				rec.problem = fmt.Errorf("cell %d is under no column's name; put a cell that holds %q in quotes", i+1, t.separator)
			}
		}
		isComment := isBlank(cells[0]) && (cells[0] != "" || len(cells) == 1)
		if isComment || slices.Equal(cells, t.header) || len(rec.cells) == 0 && rec.problem == nil {
			continue
		}
		if prompt, _ := rec.cells[t.promptColumn].(string); isSum(prompt) {
			rec.problem = errors.New("it looks like a sum, not a picture; delete it, or give it a longer prompt")
		}
		if !yield(rec) {
			return
		}
	}
}

// objects reads JSON Lines, and objects in a list. A row's number is the line that it starts on.
func (t *table) objects(yield func(record) bool) {
	decoder, behind, number := json.NewDecoder(t.from(0)), bufio.NewReader(t.from(0)), 1
	var counted int64
	// advance counts the lines up to the next value, and returns its first byte.
	advance := func() byte {
		for ; ; counted++ {
			b, err := behind.ReadByte()
			if err != nil || counted >= decoder.InputOffset() && !strings.ContainsRune(", \t\n", rune(b)) {
				_ = behind.UnreadByte()
				return b
			}
			if b == '\n' {
				number++
			}
		}
	}
	inList := advance() == '['
	if inList {
		_, _ = decoder.Token() // the bracket
	}
	for decoder.More() {
		advance()
		var value json.RawMessage
		if err := decoder.Decode(&value); err != nil {
			yield(record{number: number, problem: fmt.Errorf("it is not valid JSON: %w", err)})
			return
		}
		if !yield(recordOf(number, value)) {
			return
		}
	}
	if inList {
		_, _ = decoder.Token()
	}
	if advance(); !errors.Is(decoder.Decode(new(json.RawMessage)), io.EOF) {
		yield(record{number: number, problem: errors.New("it is not valid JSON: give one object a line")})
	}
}

func recordOf(number int, value json.RawMessage) record {
	rec := record{number: number, cells: map[string]any{}}
	var fields map[string]json.RawMessage
	if value[0] == '"' {
		rec.cells["prompt"] = value
	} else if json.Unmarshal(value, &fields) != nil {
		rec.problem = errors.New(`it must be an object, such as {"prompt": "a red mug"}`)
	}
	for name, field := range fields {
		if !isRemark(name) {
			rec.cells[name] = field
		}
	}
	return rec
}

package lists

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/gemdeck/gemdeck/imaging"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/files"
	"github.com/gemdeck/gemdeck/server/imagegen"
	"github.com/gemdeck/gemdeck/server/input"
	"github.com/gemdeck/gemdeck/server/output"
	"github.com/gemdeck/gemdeck/server/project"
)

const maxFileBytes = 50_000_000

// Prompts asks for a picture for each row of a file.
type Prompts struct {
	File string
	// Defaults are the call's own arguments.
	Defaults imagegen.Request
	Schema   Schema
}

// ErrUnrelated marks a column that is no argument, and is not likely to be meant as one.
var ErrUnrelated = errors.New("it says nothing about the picture")

// A Schema reads a row's cells as the tool reads its arguments.
type Schema interface {
	// Column returns the argument that a column's name stands for. It may fail with [ErrUnrelated].
	Column(name string) (argument string, err error)
	// Read sets the arguments that the cells give, and leaves the others.
	Read(cells map[string]any, into *Arguments) error
}

// Arguments are those of one row.
type Arguments struct {
	imagegen.Request
	// Name is the file's, within the folder.
	Name string `json:"name"`
}

// promptList makes rows of a table's records.
type promptList struct {
	*List
	Prompts
	table *table
	// stem starts the names of rows that give none, and ext ends those that have none.
	// Without it, they get that of the model's own format.
	stem, ext string
	// owners has the number of the row that writes each slot.
	owners map[digest]int
	// unnamed are the pictures that get a number for a name, in order.
	unnamed []numbered
	// ignored are the first few columns that say nothing about the picture.
	ignored []string
}

type numbered struct {
	cells          digest
	number, serial int
}

// OfPrompts opens a list of pictures. The caller closes it.
func OfPrompts(ctx context.Context, env Env, prompts Prompts) (*List, error) {
	p := &promptList{Prompts: prompts, owners: map[digest]int{}}
	dir, err := p.folder(env.In.Scope)
	if err != nil {
		return nil, err
	}
	if err := p.readFile(ctx, env); err != nil {
		return nil, err
	}
	if p.List, err = open(ctx, env, dir); err != nil {
		return nil, err
	}
	p.dir, p.rows, p.checkInput = dir, p.all, p.checkNotResult
	p.describe = func(row *Row) string { return fmt.Sprintf("row %d", row.number) }
	if err := p.survey(ctx); err != nil {
		p.Close()
		return nil, err
	}
	return p.List, nil
}

// folder returns where the pictures go. An output_path names it too, and may end in a format, as *.webp.
func (p *promptList) folder(scope files.Scope) (dir string, err error) {
	within, ext := p.Defaults.OutputPath, filepath.Ext(p.Defaults.OutputPath)
	if _, isPicture := imaging.FormatOf(ext); filepath.Base(within) == "*"+ext && ext != "" {
		if within, p.ext = filepath.Dir(within), ext; !isPicture {
			return "", call.Invalid("output_path ends in %s, which is not an image format; use an extension such as .png, .jpg or .webp", ext)
		}
	} else if isPicture {
		return "", call.Invalid("with prompts_file, output_path (--out) names a folder, or a folder and a format, as in pictures/*%s", ext)
	}
	if within == "" && p.Defaults.OutputDir == "" {
		return "", call.Invalid("prompts_file needs output_dir (--out in a shell), the folder for its pictures")
	}
	if scope.Base, err = scope.Resolve(cmp.Or(p.Defaults.OutputDir, within)); err == nil && p.Defaults.OutputDir != "" {
		scope.Base, err = scope.Resolve(cmp.Or(within, "."))
	}
	if err != nil {
		return "", call.Errorf(call.FileWriteError, "%v; choose another output_dir", err)
	}
	return scope.Base, nil
}

func (p *promptList) readFile(ctx context.Context, env Env) error {
	path, err := env.In.Scope.Find(p.File)
	if err != nil {
		return call.Invalid("prompts_file: %v", err)
	}
	file, err := env.In.Scope.Open(ctx, path, maxFileBytes)
	if err != nil {
		return input.Blame(ctx, err)
	}
	defer file.Close()
	ext := filepath.Ext(path)
	p.stem = plainStem(strings.TrimSuffix(filepath.Base(path), ext))
	if p.table, err = readTable(file.Data, strings.ToLower(ext), env.In.Scratch.NewSpool(), p.Schema); err != nil {
		return call.Invalid("%s: %v", p.File, err)
	}
	if !p.table.isPlainText() || !env.Call.Caller.IsAgent {
		return nil
	}
	// Any text reads as a prompt a line, so an agent may name only what it could send as text.
	reader, err := project.NewReader(env.In.Scope, env.Call.Caller)
	if err == nil {
		_, err = reader.ReadOne(ctx, path)
	}
	if err != nil {
		return call.Invalid("%v. That holds for a prompt a line, and not for a CSV with a prompt column", err)
	}
	return nil
}

// parse returns a record's arguments. Its Name is then a whole one, or empty.
func (p *promptList) parse(rec record) (args Arguments, err error) {
	args.Request = p.Defaults
	args.Prompt, args.InputImages, args.OutputDir, args.Preview, args.Inline = "", nil, "", false, false
	if rec.problem != nil {
		return args, rec.problem
	}
	maps.DeleteFunc(rec.cells, func(column string, _ any) bool { return p.ignores(column) })
	if err := p.Schema.Read(rec.cells, &args); err != nil {
		return args, err
	}
	if args.Prompt = norm.NFC.String(strings.TrimSpace(args.Prompt)); args.Prompt == "" && args.InputImages == nil {
		return args, errors.New("it has no prompt, and no input_images of its own")
	}
	if args.Prompt = cmp.Or(args.Prompt, strings.TrimSpace(p.Defaults.Prompt)); args.InputImages == nil {
		args.InputImages = p.Defaults.InputImages
	}
	if args.Name = strings.TrimSpace(args.Name); args.Name != "" {
		args.Name, err = fileName(args.Name, p.extFor(args))
	}
	return args, err
}

// extFor returns what ends a name without an extension. Alpha, and the pixels outside a mask, need a PNG.
func (p *promptList) extFor(args Arguments) string {
	if args.Transparent || args.Mask != "" {
		return cmp.Or(p.ext, imaging.PNG.Ext())
	}
	return p.ext
}

// ignores reports whether a column is the author's own, and notes it for the warning.
func (p *promptList) ignores(column string) bool {
	const mostNamed = 30
	if slices.Contains(p.ignored, column) {
		return true
	}
	_, err := p.Schema.Column(column)
	unrelated := errors.Is(err, ErrUnrelated)
	if unrelated && len(p.ignored) < mostNamed {
		p.ignored = append(p.ignored, column)
	}
	return unrelated
}

// names yields that of each of a row's variations.
func (args Arguments) names() iter.Seq[string] {
	var ext string
	if hasExt(args.Name) {
		ext = filepath.Ext(args.Name)
	}
	to := output.Destination{Stem: strings.TrimSuffix(args.Name, ext), Ext: ext, Count: max(1, args.Count)}
	return func(yield func(string) bool) {
		for i := range to.Count {
			if !yield(to.Path(i, "")) {
				return
			}
		}
	}
}

// question leaves out what does not change the picture, and what is not set, so that a new argument changes no row.
func (args Arguments) question() map[string]any {
	asked := imagegen.Request{Prompt: args.Prompt, Grounding: args.Grounding, Transparent: args.Transparent, Shape: args.Shape}
	asked.Quality = args.Quality
	question := setFields(asked)
	if args.Mask != "" {
		question["mask"] = true
	}
	return question
}

// setFields returns the fields of a request that are not zero, by their JSON names.
func setFields(request any) (fields map[string]any) {
	encoded, _ := json.Marshal(request) // it was made of JSON
	_ = json.Unmarshal(encoded, &fields)
	maps.DeleteFunc(fields, func(_ string, value any) bool { return value == nil || value == "" || value == false || value == 0.0 })
	return fields
}

func (p *promptList) slotOf(name string) digest {
	return p.journal.digest(files.Identity(filepath.Join(p.dir, name)))
}

// slotsOf is slotOf for a file, or for the possible names of one that is not there. It follows their folder's links once.
func (p *promptList) slotsOf(names []string) []digest {
	first := files.Identity(filepath.Join(p.dir, names[0]))
	slots := []digest{p.journal.digest(first)}
	for _, name := range names[1:] {
		slots = append(slots, p.journal.digest(strings.TrimSuffix(first, filepath.Ext(first))+filepath.Ext(name)))
	}
	return slots
}

// survey reads every row once, and gives each picture a file of its own.
func (p *promptList) survey(ctx context.Context) error {
	var found problems
	var records, pictures, ownPrompts int
	twins := map[digest]int{}
	for rec := range p.table.records() {
		if records++; records > MaxRows {
			return call.Invalid("%s has more than %d rows; split it", p.File, MaxRows)
		}
		args, err := p.parse(rec)
		if err != nil {
			found.add(rec.number, fmt.Sprintf("row %d", rec.number), err)
			continue
		}
		if args.Prompt != strings.TrimSpace(p.Defaults.Prompt) {
			ownPrompts++
		}
		for name := range args.names() {
			if pictures++; args.Name != "" {
				found.add(rec.number, fmt.Sprintf("row %d", rec.number), cmp.Or(p.checkWithin(name), p.claim(name, rec.number)))
				continue
			}
			cells := p.journal.digest(p.stem, args.Prompt, args.InputImages)
			twins[cells]++
			p.unnamed = append(p.unnamed, numbered{cells: p.journal.digest(cells, twins[cells]), number: rec.number})
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
	}
	if records == 0 {
		return call.Invalid("%s has no rows", p.File)
	}
	if p.Defaults.Prompt != "" && ownPrompts == records {
		return call.Invalid("the call's prompt is for rows that have none, and every row has its own; put its words in the rows, or leave it out")
	}
	if len(p.ignored) > 0 {
		p.env.Call.Warn("these columns are no arguments, so the model is not told of them: %.40q", slices.Sorted(slices.Values(p.ignored)))
	}
	p.numberUnnamed()
	p.states = make([]state, pictures)
	return found.err()
}

// claim gives a row every file that its name may stand for, or none.
func (p *promptList) claim(name string, number int) error {
	names := possibleNames(name)
	slots := p.slotsOf(names)
	if current := currentNames(p.dir, name); len(current) < len(names) { // the one that is there may be a link
		for i, name := range names {
			slots[i] = p.slotOf(name)
		}
	}
	for i, slot := range slots {
		if other, taken := p.owners[slot]; taken {
			return fmt.Errorf("row %d writes %s too, in some letter case; give each its own name", other, names[i])
		}
	}
	for _, slot := range slots {
		p.owners[slot] = number
	}
	return nil
}

func (p *promptList) checkWithin(name string) error {
	if !files.Within(p.dir, filepath.Join(p.dir, currentNames(p.dir, name)[0])) {
		return fmt.Errorf("the name %q leads out of the folder, through a link", name)
	}
	return nil
}

func (p *promptList) nameOf(serial int, ext string) string {
	return fmt.Sprintf("%s-%03d%s", p.stem, serial, ext)
}

// numberUnnamed counts the unnamed pictures from 1. One that an earlier run made keeps
// its number, so that a line put in above it does not have it made again.
func (p *promptList) numberUnnamed() {
	take := func(u *numbered, serial int) {
		if u.serial == 0 && p.claim(p.nameOf(serial, p.ext), u.number) == nil {
			u.serial = serial
		}
	}
	for i, u := range p.unnamed {
		if serial, made := p.journal.serials[u.cells]; made {
			name := currentNames(p.dir, p.nameOf(serial, p.ext))[0]
			if e, _ := p.journal.find(p.slotOf(name)); e.Cells == u.cells { // and no other row has had it since
				take(&p.unnamed[i], serial)
			}
		}
	}
	for i := range p.unnamed {
		take(&p.unnamed[i], i+1)
	}
	for i, serial := 0, 1; i < len(p.unnamed); i++ {
		for ; p.unnamed[i].serial == 0; serial++ {
			take(&p.unnamed[i], serial)
		}
	}
}

func (p *promptList) all(yield func(*Row, error) bool) {
	index, unnamed := 0, p.unnamed
	for rec := range p.table.records() {
		args, err := p.parse(rec)
		if err != nil {
			yield(nil, call.Invalid("row %d: %v", rec.number, err))
			return
		}
		for name := range args.names() {
			row := &Row{Picture: args.Request, index: index, number: rec.number, name: name, question: args.question(), inputs: args.InputImages}
			if args.Mask != "" {
				row.inputs = append(slices.Clip(row.inputs), args.Mask)
			}
			if args.Name == "" {
				row.name, row.cells, row.serial, unnamed = p.nameOf(unnamed[0].serial, p.extFor(args)), unnamed[0].cells, unnamed[0].serial, unnamed[1:]
			}
			p.place(row)
			if index++; !yield(row, nil) {
				return
			}
		}
	}
}

// place gives a row its file. While the model's format is to decide that, the row stands in every slot that it may fill.
func (p *promptList) place(row *Row) {
	names := currentNames(p.dir, row.name)
	slots := p.slotsOf(names)
	row.slot, row.otherSlots = slots[0], slots[1:]
	row.Picture.Count, row.Picture.OutputPath = 1, filepath.Join(p.dir, names[0])
	if row.Picture.OwnFormat = len(names) > 1; !row.Picture.OwnFormat {
		row.name = names[0]
	}
}

// checkNotResult refuses an input that the list writes: each run would find it changed, and pay again.
func (p *promptList) checkNotResult(path string) error {
	if number, written := p.owners[p.journal.digest(files.Identity(path))]; written {
		return call.Invalid("its input %s is what row %d writes; choose another name or output_dir", path, number)
	}
	return nil
}

// pictureIsThere reports whether the file of a journal's entry got to its place, and has not been deleted.
// One that was retouched since still counts.
func pictureIsThere(path string, e entry) bool {
	info, err := os.Stat(path)
	return err == nil && info.Size() > 0 && (e.Unless == "" || files.DigestAt(path) != e.Unless)
}

package tools

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gemdeck/gemdeck/server/engine"
	"github.com/gemdeck/gemdeck/server/files"
	"github.com/gemdeck/gemdeck/server/history"
	"github.com/gemdeck/gemdeck/usage"
)

// Changes are what a repeated call does differently. The zero value changes nothing.
type Changes struct {
	Prompt, Model, Size string
	// Output is a path. By default the result gets a new name beside the first.
	Output              string
	ConfirmPaid, DryRun bool
}

// Again returns the call that repeats an entry of the history. It reads the inputs as they
// were then, wherever they are now, and replaces no file. Consent to a price is not repeated.
func Again(ctx context.Context, e *engine.Engine, id int64, changes Changes) (Call, error) {
	entry, finder, err := e.History().Open(ctx, id)
	if err != nil {
		return Call{}, err
	}
	rows := append(All(), WithCommands()...)
	i := slices.IndexFunc(rows, func(t Tool) bool { return t.Name == entry.Operation })
	var values map[string]any
	decoder := json.NewDecoder(strings.NewReader(entry.Arguments))
	decoder.UseNumber()
	if i < 0 || decoder.Decode(&values) != nil {
		return Call{}, invalid(fmt.Sprintf("entry %d is a %s, which cannot be run again", id, entry.Tool))
	}
	r := repeat{tool: rows[i], entry: entry, locate: func(in usage.Input) history.Location { return finder.Content(ctx, in.Content, entry.Project) }}
	r.unnamed = slices.DeleteFunc(slices.Clone(entry.Inputs), func(in usage.Input) bool { return r.isNamedIn(values, in) })
	if changes.Prompt != "" {
		delete(values, r.tool.promptName())
	}
	r.rewriteFields(r.tool.params, values)
	r.change(values, changes)
	if r.err != nil {
		return Call{}, r.err
	}
	parsed, err := r.tool.parse(&normaliser{}, values)
	parsed.keptInputs, parsed.project = r.kept, entry.Project
	return parsed, err
}

// repeat turns an entry's arguments into those of a new call.
type repeat struct {
	tool   Tool
	entry  usage.Entry
	locate func(usage.Input) history.Location
	// unnamed are the inputs that a folder or a glob stood for.
	unnamed       []usage.Input
	listedUnnamed bool
	kept          []string
	err           error
}

func (r *repeat) failf(format string, args ...any) {
	r.err = cmp.Or(r.err, invalid(fmt.Sprintf(format, args...)))
}

func (r *repeat) absolute(source string) string {
	if files.IsRelative(source) {
		return filepath.Join(r.entry.Folder, source)
	}
	return source
}

func (r *repeat) names(source string, in usage.Input) bool {
	return in.Source == source || in.Path == r.absolute(source)
}

func (r *repeat) isNamedIn(value any, in usage.Input) bool {
	switch value := value.(type) {
	case string:
		return r.names(value, in)
	case []any:
		return slices.ContainsFunc(value, func(item any) bool { return r.isNamedIn(item, in) })
	case map[string]any:
		for name, field := range value {
			if !strings.HasPrefix(name, "output_") && r.isNamedIn(field, in) {
				return true
			}
		}
	}
	return false
}

func (r *repeat) rewriteFields(params []param, values map[string]any) {
	for _, p := range params {
		if value, given := values[p.name]; given {
			values[p.name] = r.rewrite(p, value)
		}
	}
}

func (r *repeat) rewrite(p param, value any) any {
	switch value := value.(type) {
	case map[string]any:
		r.rewriteFields(p.fields, value)
	case []any:
		var items []any
		for _, item := range value {
			if source, ok := item.(string); ok && p.item.kind == kindPath {
				items = append(items, anys(r.sources(source))...)
			} else {
				items = append(items, r.rewrite(*p.item, item))
			}
		}
		return items
	case string:
		switch {
		case p.isDestination():
			return r.destination(p, value)
		case p.kind == kindPath:
			return r.source(value)
		case strings.Contains(value, history.Omitted):
			r.failf("its %s held a data URI or a URL's query, which the history does not keep; give the %[1]s anew", p.name)
		}
	case json.Number, bool:
		return json.RawMessage(fmt.Sprint(value))
	}
	return value
}

// sources is source for an item of a list, where a folder or a glob can give way to what it matched.
func (r *repeat) sources(source string) (found []string) {
	isNamed := slices.ContainsFunc(r.entry.Inputs, func(in usage.Input) bool { return r.names(source, in) })
	// A batch names its results after its inputs, so it keeps its pattern while that still matches them.
	if isNamed || len(r.unnamed) == 0 || r.isBatch() && !r.unnamedHaveChanged() {
		return []string{r.source(source)}
	}
	for _, in := range r.unnamed {
		if !r.listedUnnamed {
			found = append(found, r.current(in))
		}
	}
	r.listedUnnamed = true
	return found
}

// source returns where the input that an argument named is now.
func (r *repeat) source(source string) string {
	if i := slices.IndexFunc(r.entry.Inputs, func(in usage.Input) bool { return r.names(source, in) }); i >= 0 {
		return r.current(r.entry.Inputs[i])
	}
	_, err := os.Stat(r.absolute(source))
	switch isPattern := strings.ContainsAny(source, "*?[{"); {
	case strings.Contains(source, history.Omitted):
		r.failf("%s cannot be read again: the history keeps no data URI and no URL's query", source)
	case err != nil && !isPattern && filepath.Ext(source) == "": // such as a font's name
		return source
	case (err == nil || isPattern) && r.unnamedHaveChanged():
		r.failf("files in %s have changed since; `gemdeck history show %d` says where each is kept", source, r.entry.ID)
	}
	return r.absolute(source)
}

func (r *repeat) unnamedHaveChanged() bool {
	return slices.ContainsFunc(r.unnamed, func(in usage.Input) bool { return in.Path != "" && r.locate(in).Path != in.Path })
}

func (r *repeat) current(in usage.Input) string {
	now := r.locate(in)
	switch {
	case now.Kept:
		r.kept = append(r.kept, now.Path)
	case now.Path != "":
	case in.Path != "":
		r.failf("%s is no longer as it was, and no copy is kept; if it was moved, `gemdeck history --file NEW_PATH` finds it again", in.Path)
	case strings.Contains(in.Source, history.Omitted):
		r.failf("%s cannot be read again: the history keeps no data URI and no URL's query", in.Source)
	}
	return cmp.Or(now.Path, in.Source)
}

func (r *repeat) isBatch() bool { return r.tool.has("output_dir") && !r.tool.has("output_path") }

// destination returns a new name beside the one given. A folder in which the tool picks new names stays.
func (r *repeat) destination(p param, given string) string {
	path := r.absolute(given)
	// The result shows what the call made of a ~, a file: URL or an output_dir.
	if p.name == "output_path" && len(r.entry.Outputs) > 0 && filepath.Ext(given) != "" {
		path = filepath.Join(filepath.Dir(r.entry.Outputs[0].Path), filepath.Base(given))
	} else if home, err := os.UserHomeDir(); err == nil {
		if resolved, err := (files.Scope{UserHome: home}).Resolve(path); err == nil {
			path = resolved
		}
	}
	if info, err := os.Stat(path); !r.isBatch() && (err == nil && info.IsDir() || p.name == "output_dir" || strings.HasSuffix(given, "/")) {
		return path + string(filepath.Separator)
	}
	return files.FreeName(path, "again")
}

func (r *repeat) change(values map[string]any, c Changes) {
	for _, name := range []string{"confirm_paid", "preview", "inline", "economy"} {
		delete(values, name)
	}
	set := func(value, what string, names ...string) {
		if i := slices.IndexFunc(names, r.tool.has); i >= 0 {
			values[names[i]] = value
		} else if what != "" {
			r.failf("%s has no %s", r.entry.Tool, what)
		}
	}
	set("false", "", "overwrite")
	set(fmt.Sprint(c.ConfirmPaid), "", "confirm_paid")
	if c.DryRun {
		set("true", "dry run, and costs nothing", "dry_run")
	}
	if c.Prompt != "" {
		set(c.Prompt, "prompt", r.tool.promptName())
	}
	if c.Output != "" {
		set(c.Output, "output file", "output_path", "output_dir")
	}
	switch {
	case c.Model != "":
		set(c.Model, "model", "model")
	case r.entry.Model != "" && c.Size == "" && values["model"] == nil: // the default may have changed since
		set(r.entry.Model, "", "model")
	}
	if c.Size != "" {
		set(c.Size, "size", "image_size", "resolution")
		width, _ := values["width"].(json.RawMessage)
		height, _ := values["height"].(json.RawMessage)
		if width != nil && height != nil && values["aspect_ratio"] == nil {
			set(fmt.Sprintf("%s:%s", width, height), "", "aspect_ratio")
		}
		// These would shrink the result to its old size.
		for _, name := range []string{"width", "height", "max_width", "max_height"} {
			delete(values, name)
		}
	}
}

func (t Tool) has(name string) bool {
	return slices.ContainsFunc(t.params, func(p param) bool { return p.name == name })
}

// promptName names the argument that holds what the tool is asked for, or is empty.
func (t Tool) promptName() string {
	for _, name := range []string{"prompt", "text"} {
		if t.has(name) {
			return name
		}
	}
	return ""
}

// isDestination reports whether the tool writes at this path, which it otherwise reads.
func (p param) isDestination() bool {
	return p.kind == kindPath && (strings.HasPrefix(p.name, "output_") || p.name == "atlas_path")
}

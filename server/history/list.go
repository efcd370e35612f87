package history

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/files"
	"github.com/gemdeck/gemdeck/usage"
)

// What an agent is given is paid for in its context.
const (
	agentLimit, agentPromptRunes, agentFiles = 20, 500, 10
	ownerLimit                               = 50
)

// Request picks entries.
type Request struct {
	// Query is words that must each begin a word of a prompt, tool, model or file name.
	Query string `json:"query"`
	// Path asks for the entries that led to that file's content.
	Path  string `json:"path"`
	Limit int    `json:"limit"`
}

// List is entries, newest first.
type List struct {
	Entries []Summary `json:"entries"`
	// More is set when older entries match too.
	More bool   `json:"more,omitempty"`
	Note string `json:"note,omitempty"`
}

// Summary is an entry as a list shows it.
type Summary struct {
	ID      int64     `json:"id"`
	At      time.Time `json:"at"`
	Tool    string    `json:"tool"`
	Model   string    `json:"model"`
	Prompt  string    `json:"prompt"`
	Inputs  []File    `json:"inputs"`
	Outputs []File    `json:"outputs"`
	// FilesLeftOut counts those that an agent's list has no room for.
	FilesLeftOut int `json:"files_left_out,omitempty"`
	// Cost is nil for an unpriced model.
	Cost  *usage.Money `json:"cost_usd"`
	Error string       `json:"error,omitempty"`
}

// File is an input or an output.
type File struct {
	// Path is what it was called at the time.
	Path string `json:"path"`
	// KeptAt is where that content is now, if no longer at Path. Missing is set if it cannot be found.
	KeptAt  string `json:"kept_at,omitempty"`
	Missing bool   `json:"missing,omitempty"`
	Digest  string `json:"digest,omitempty"`
}

// Details is all of an entry.
type Details struct {
	Summary
	Project   string          `json:"project"`
	Client    string          `json:"client"`
	Arguments json.RawMessage `json:"arguments"`
	Answer    string          `json:"answer,omitempty"`
}

// Off says why nothing is being recorded, or is empty if it is.
func Off(settings call.Settings) string {
	switch {
	case settings.KeepsHistory():
		return ""
	case settings.NoUsageLog:
		return "History is off, because no_usage_log is set."
	}
	return "History is off. Its owner can turn it on with `gemdeck config set history_days 90`."
}

// Find lists entries. An agent gets only its own project's, briefly, and none while history is off.
func (l *Library) Find(ctx context.Context, by call.Caller, settings call.Settings, scope files.Scope, req Request) (*List, error) {
	list := &List{Entries: []Summary{}, Note: Off(settings)}
	if by.IsAgent && list.Note != "" {
		return list, nil
	}
	ledger, err := l.Ledger(ctx)
	if err != nil {
		return nil, err
	}
	finder, limit := l.NewFinder(ledger), cmp.Or(req.Limit, ownerLimit)
	if by.IsAgent {
		finder.Project, limit = &by.Project, cmp.Or(req.Limit, agentLimit)
	}
	var entries []usage.Entry
	if finder.Thorough = req.Path != ""; finder.Thorough {
		entries, err = finder.chain(ctx, by.Project, scope, req.Path)
		entries = slices.DeleteFunc(entries, func(e usage.Entry) bool { return !mentions(e, req.Query) })
	} else if entries, err = ledger.FindEntries(ctx, usage.EntryQuery{Words: req.Query, Project: finder.Project, Limit: limit + 1}); err != nil {
		err = call.LedgerError(err)
	}
	if err != nil {
		return nil, err
	}
	list.More = len(entries) > limit
	for _, entry := range entries[:min(len(entries), limit)] {
		list.Entries = append(list.Entries, finder.summary(ctx, entry, by.IsAgent))
	}
	return list, nil
}

// chain returns the entries that led to the file at path, and remembers that it is there.
func (f *Finder) chain(ctx context.Context, project string, scope files.Scope, path string) ([]usage.Entry, error) {
	path, err := scope.Find(path)
	if err != nil {
		return nil, call.Invalid("%v", err)
	}
	src, err := files.OpenFile(path)
	if err != nil {
		return nil, call.Invalid("%v", err)
	}
	defer src.Close()
	digest, err := files.Digest(src.Data)
	if err != nil {
		return nil, call.Invalid("%v", files.Describe(err))
	}
	entries, err := f.ledger.Chain(ctx, digest, f.Project)
	if err != nil {
		return nil, call.LedgerError(err)
	}
	if len(entries) > 0 && !slices.ContainsFunc(entries[0].Outputs, func(o usage.Output) bool { return o.Path == path }) {
		_ = f.ledger.AddPlace(ctx, entries[0].ID, project, usage.Content{Path: path, Digest: digest}) // the answer stands without it
	}
	return entries, nil
}

func mentions(e usage.Entry, query string) bool {
	text := strings.ToLower(e.Prompt + " " + e.Tool + " " + e.Model)
	return !slices.ContainsFunc(strings.Fields(strings.ToLower(query)), func(word string) bool { return !strings.Contains(text, word) })
}

// Show returns all of an entry.
func (l *Library) Show(ctx context.Context, id int64) (*Details, error) {
	entry, finder, err := l.Open(ctx, id)
	if err != nil {
		return nil, err
	}
	return &Details{finder.summary(ctx, entry, false), entry.Project, entry.Client, json.RawMessage(entry.Arguments), entry.Answer}, nil
}

// Open returns an entry, and a thorough finder for its files.
func (l *Library) Open(ctx context.Context, id int64) (usage.Entry, *Finder, error) {
	entry, err := l.Entry(ctx, id)
	if err != nil {
		return entry, nil, err
	}
	finder, err := l.thoroughFinder(ctx)
	return entry, finder, err
}

func (l *Library) thoroughFinder(ctx context.Context) (*Finder, error) {
	ledger, err := l.ledger(ctx)
	finder := l.NewFinder(ledger)
	finder.Thorough = true
	return finder, err
}

func (f *Finder) summary(ctx context.Context, e usage.Entry, brief bool) Summary {
	s := Summary{ID: e.ID, At: e.At.UTC(), Tool: e.Tool, Model: e.Model, Prompt: e.Prompt, Cost: e.Cost, Error: e.Error, Inputs: []File{}, Outputs: []File{}}
	if brief {
		if runes := []rune(e.Prompt); len(runes) > agentPromptRunes {
			s.Prompt = string(runes[:agentPromptRunes]) + "…"
		}
		s.FilesLeftOut = max(0, len(e.Inputs)-agentFiles) + max(0, len(e.Outputs)-agentFiles)
		e.Inputs, e.Outputs = e.Inputs[:min(len(e.Inputs), agentFiles)], e.Outputs[:min(len(e.Outputs), agentFiles)]
	}
	describe := func(name string, c usage.Content, now Location) File {
		file := File{Path: name, Missing: now.Path == "" && c.Path != ""}
		if now.Path != name {
			file.KeptAt = now.Path
		}
		if !brief {
			file.Digest = c.Digest
		}
		return file
	}
	for _, in := range e.Inputs {
		s.Inputs = append(s.Inputs, describe(cmp.Or(in.Path, in.Source), in.Content, f.Content(ctx, in.Content, e.Project)))
	}
	for _, o := range e.Outputs {
		s.Outputs = append(s.Outputs, describe(o.Path, o.Content(), f.Output(ctx, o)))
	}
	return s
}

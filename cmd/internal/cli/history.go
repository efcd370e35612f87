package cli

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/gemdeck/gemdeck/cmd/internal/exit"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/detach"
	"github.com/gemdeck/gemdeck/server/history"
	"github.com/gemdeck/gemdeck/server/tools"
)

func newHistoryCommand(out *printer, eng engineFunc, proc process) *cobra.Command {
	var req history.Request
	cmd := &cobra.Command{
		Use:   "history [WORDS]",
		Short: "Find what was made by its prompt, restore it, or make it again",
		Long:  "List what was made, newest first. History is off until you run `gemdeck config set history_days 90`.",
		Example: `  gemdeck history red fox
  gemdeck history --file hero.png
  gemdeck history again 12 --size 4K`,
		Args: cobra.ArbitraryArgs,
		RunE: func(cmd *cobra.Command, words []string) error {
			if req.Query = strings.Join(words, " "); req.Limit < 1 {
				return exit.Usagef("--limit must be 1 or more, not %d", req.Limit)
			}
			list, err := eng().GetHistory(cmd.Context(), call.Caller{Client: cliClient}, req)
			if err == nil {
				out.show(list, func() { printHistory(out, list, proc.now()) })
			}
			return err
		},
	}
	cmd.Flags().StringVar(&req.Path, "file", "", "list the steps that made this `file`, whatever it is called now")
	cmd.Flags().IntVarP(&req.Limit, "limit", "n", 50, "most entries to list")
	out.addJSONFlag(cmd)
	cmd.AddCommand(newHistoryShow(out, eng), newHistoryRestore(out, eng), newHistoryAgain(out, eng, proc), newHistoryForget(out, eng))
	return cmd
}

// entryCommand is a command whose one argument is an entry's id.
func entryCommand(verb, short string, run func(ctx context.Context, id int64) error) *cobra.Command {
	return &cobra.Command{Use: verb + " ID", Short: short, Args: cobra.ExactArgs(1), RunE: func(cmd *cobra.Command, args []string) error {
		id, err := strconv.ParseInt(strings.TrimPrefix(strings.TrimSpace(args[0]), "#"), 10, 64)
		if err != nil {
			return exit.Usagef("%q is not an entry's number; `gemdeck history` lists them", args[0])
		}
		return run(cmd.Context(), id)
	}}
}

func newHistoryShow(out *printer, eng engineFunc) *cobra.Command {
	return entryCommand("show", "Print an entry's prompt, arguments, answer and files", func(ctx context.Context, id int64) error {
		entry, err := eng().History().Show(ctx, id)
		if err == nil {
			out.show(entry, func() { printEntry(out, entry) })
		}
		return err
	})
}

func newHistoryRestore(out *printer, eng engineFunc) *cobra.Command {
	var path string
	cmd := entryCommand("restore", "Bring back the version that an entry saved, keeping what is there now", func(ctx context.Context, id int64) error {
		result, err := eng().RestoreEntry(ctx, call.Caller{Client: cliClient}, id, path)
		if err != nil {
			return err
		}
		return out.showImages(result)
	})
	cmd.Flags().StringVarP(&path, "out", "o", "", "`file` to write (default where it was saved)")
	return cmd
}

func newHistoryAgain(out *printer, eng engineFunc, proc process) *cobra.Command {
	var changes tools.Changes
	cmd := entryCommand("again", "Repeat an entry to a new file, under the usual limits", func(ctx context.Context, id int64) error {
		parsed, err := tools.Again(ctx, eng(), id, changes)
		switch {
		case err != nil:
			return err
		case proc.isCopy:
			return runAsCopy(ctx, out, func(ctx context.Context, _ string) error { return runCall(ctx, out, eng(), parsed) })
		case !changes.DryRun && mayDetach(out, proc.args):
			if process, err := detach.Start(proc.args); err == nil {
				return followCopy(ctx, out, process, "")
			}
		}
		return runCall(ctx, out, eng(), parsed)
	})
	flags := cmd.Flags()
	flags.StringVar(&changes.Prompt, "prompt", "", "another prompt")
	flags.StringVarP(&changes.Model, "model", "m", "", "another model")
	flags.StringVar(&changes.Size, "size", "", "another size, such as 4K")
	flags.StringVarP(&changes.Output, "out", "o", "", "new `file` to write (default NAME-again beside the first)")
	flags.BoolVar(&changes.ConfirmPaid, "confirm-paid", false, "accept the price of a premium model")
	flags.BoolVar(&changes.DryRun, "dry-run", false, "check and price the call, and send nothing")
	_ = cmd.RegisterFlagCompletionFunc("model", completeModel(eng))
	return cmd
}

func newHistoryForget(out *printer, eng engineFunc) *cobra.Command {
	var all, yes bool
	forget := func(ctx context.Context, question string, do func() (int, error)) error {
		forgotten := 0
		agreed, err := out.Confirm(ctx, question, yes)
		if agreed {
			forgotten, err = do()
		}
		if err == nil {
			out.show(map[string]int{"forgotten": forgotten}, func() { out.Printf("Forgot %s.", english.Plural(forgotten, "entry", "")) })
		}
		return err
	}
	cmd := entryCommand("forget", "Wipe an entry, or all of them, from the disk; files stay", func(ctx context.Context, id int64) error {
		yes = true
		return forget(ctx, "", func() (int, error) { return 1, eng().History().Forget(ctx, id) })
	})
	forgetOne := cmd.RunE
	cmd.Use, cmd.Args = "forget ID|--all", cobra.MaximumNArgs(1)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		switch ctx := cmd.Context(); {
		case all == (len(args) == 1):
			return exit.Usagef("give either an entry's number or --all")
		case all:
			return forget(ctx, "Forget every prompt and answer for good?", func() (int, error) { return eng().History().ForgetAll(ctx) })
		}
		return forgetOne(cmd, args)
	}
	cmd.Flags().BoolVar(&all, "all", false, "forget every entry")
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask")
	return cmd
}

func printHistory(out *printer, list *history.List, now time.Time) {
	rows := [][]string{{"ID", "WHEN", "TOOL", "COST", "FILE", "PROMPT"}}
	for _, e := range list.Entries {
		var file string
		switch n := len(e.Outputs); {
		case e.Error != "":
			file = "(failed)"
		case n == 1:
			file = filepath.Base(e.Outputs[0].Path)
		case n > 1:
			file = fmt.Sprintf("%s +%d", filepath.Base(e.Outputs[0].Path), n-1)
		}
		prompt := ansi.Truncate(strings.Join(strings.Fields(e.Prompt), " "), 60, "…")
		rows = append(rows, []string{fmt.Sprint(e.ID), humanize.RelTime(e.At, now, "ago", "from now"), e.Tool, entryCost(e), file, prompt})
	}
	if len(list.Entries) > 0 {
		out.PrintTable(rows)
	}
	switch {
	case list.More:
		out.Notef("There are more; raise --limit or add a word.")
	case len(list.Entries) == 0 || list.Note != "":
		out.Notef("%s", cmp.Or(list.Note, "Nothing in the history matches."))
	}
}

func entryCost(e history.Summary) string {
	switch {
	case e.Cost == nil:
		return "unknown"
	case e.Model == "":
		return "free"
	}
	return e.Cost.String()
}

func printEntry(out *printer, e *history.Details) {
	var rows [][]string
	add := func(label, value string) {
		if value != "" {
			rows = append(rows, []string{label, value})
		}
	}
	add("When", e.At.Local().Format(time.DateTime))
	add("Tool", e.Tool)
	add("Model", e.Model)
	add("Cost", entryCost(e.Summary))
	add("Agent", e.Client)
	add("Project", e.Project)
	for _, file := range e.Inputs {
		add("Input", whereabouts(file))
	}
	for _, file := range e.Outputs {
		add("Output", whereabouts(file))
	}
	add("Arguments", string(e.Arguments))
	add("Error", e.Error)
	out.PrintTable(rows)
	for _, part := range [][2]string{{"Prompt", e.Prompt}, {"Answer", e.Answer}} {
		if part[1] != "" {
			out.Printf("\n%s:\n%s", part[0], part[1])
		}
	}
}

func whereabouts(file history.File) string {
	switch {
	case file.Missing:
		return file.Path + " (gone)"
	case file.KeptAt != "":
		return file.Path + ", now at " + file.KeptAt
	}
	return file.Path
}

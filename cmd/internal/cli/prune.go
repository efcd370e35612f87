package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/gemdeck/gemdeck/server/files"
)

type pruneOptions struct{ rescued, yes, dryRun bool }

func newPruneCommand(out *printer, eng engineFunc) *cobra.Command {
	var opts pruneOptions
	cmd := &cobra.Command{
		Use:   "prune",
		Short: "Delete the kept copies of files replaced over 30 days ago",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return prune(cmd.Context(), out, eng, opts) },
	}
	flags := cmd.Flags()
	flags.BoolVar(&opts.rescued, "rescued", false, "also delete rescued results, of any age")
	flags.BoolVarP(&opts.yes, "yes", "y", false, "do not ask")
	flags.BoolVar(&opts.dryRun, "dry-run", false, "only list the files")
	out.addJSONFlag(cmd)
	return cmd
}

func prune(ctx context.Context, out *printer, eng engineFunc, opts pruneOptions) error {
	kept, err := eng().Prunable(opts.rescued)
	if err != nil {
		return err
	}
	for _, file := range kept {
		out.Notef("%s  %8s  %s", file.At.Format(time.DateOnly), humanize.Bytes(uint64(file.Bytes)), file.Path)
	}

	deleted := false
	if len(kept) > 0 && !opts.dryRun {
		if deleted, err = out.Confirm(ctx, "Delete "+amountOf(kept)+" for good?", opts.yes); deleted {
			kept, err = eng().Prune(kept)
		}
		if err != nil {
			return err
		}
	}
	out.show(map[string]any{"files": append([]files.Kept{}, kept...), "deleted": deleted}, func() {
		switch {
		case len(kept) == 0:
			out.Printf("Nothing to prune.")
		case deleted:
			out.Printf("Deleted %s.", amountOf(kept))
		default:
			out.Printf("Kept %s.", amountOf(kept))
		}
	})
	return nil
}

func amountOf(kept []files.Kept) string {
	var bytes uint64
	for _, file := range kept {
		bytes += uint64(file.Bytes)
	}
	return fmt.Sprintf("%s (%s)", english.Plural(len(kept), "file", ""), humanize.Bytes(bytes))
}

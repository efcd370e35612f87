package cli

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gemdeck/gemdeck/cmd/internal/config"
	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/models"
	"github.com/gemdeck/gemdeck/server/tools"
	"github.com/gemdeck/gemdeck/usage"
)

func newModelsCommand(out *printer, eng engineFunc, store *config.Store) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "models",
		Short: "List the models and their prices, or choose a default",
		Args:  cobra.NoArgs,
	}
	tool := tools.ListModels()
	given := addToolFlags(cmd, tool)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		call, err := tool.ParseLine(tools.Line{Flags: given})
		if err != nil {
			return err
		}
		list, err := eng().ListModels(cmd.Context(), call.Request.(models.ListRequest))
		if err == nil {
			out.show(list, func() { printModels(out, list) })
		}
		return err
	}
	out.addJSONFlag(cmd)
	cmd.AddCommand(newModelsUseCommand(out, eng, store), newModelsUpdateCommand(out, eng))
	return cmd
}

func newModelsUseCommand(out *printer, eng engineFunc, store *config.Store) *cobra.Command {
	return &cobra.Command{
		Use:     "use TASK ID",
		Short:   "Store the default model for a task: " + strings.Join(stringsOf(call.Tasks()), ", "),
		Example: "  gemdeck models use image gemini-nano-banana-3",
		Args:    cobra.ExactArgs(2),
		ValidArgsFunction: func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
			if len(args) == 0 {
				return stringsOf(call.Tasks()), cobra.ShellCompDirectiveNoFileComp
			}
			return completeModel(eng)(cmd, args, typed)
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			return useModel(cmd.Context(), out, eng, store, args[0], args[1])
		},
	}
}

func useModel(ctx context.Context, out *printer, eng engineFunc, store *config.Store, task, id string) error {
	choice, err := eng().VetModel(ctx, models.SetRequest{Task: task, Model: id})
	if err != nil {
		return err
	}
	key := "models." + string(choice.Task)
	if err := store.Set(key, choice.Model); err != nil {
		return err
	}
	if entry, err := store.Get(key); err == nil && entry.Value != choice.Model {
		choice.Warnings = append(choice.Warnings, fmt.Sprintf("%s chooses %s, which wins while it is set", entry.Origin(), entry.Value))
	}
	if choice.Premium {
		choice.Warnings = append(choice.Warnings, "this is a premium model, and agents can now use it without confirm_paid")
	}
	out.show(choice, func() {
		out.Printf("The default for %s is %s.", choice.Task, choice.Model)
		out.Warn(choice.Warnings)
	})
	return nil
}

func printModels(out *printer, list *models.List) {
	rows := [][]string{{"MODEL", "INPUT", "OUTPUT", "NOTES"}}
	for _, m := range list.Models {
		input := "-"
		if rate := m.Rates["input"]; rate > 0 {
			input = formatPrice(rate, "/1M")
		}
		rows = append(rows, []string{m.ID, input, formatPrice(m.OutputPrice()), modelNotes(m, list.Defaults)})
	}
	out.PrintTable(rows)
	if len(list.OtherVendors) > 0 {
		out.Printf("\nFrom other vendors:\n%s", strings.Join(list.OtherVendors, "\n"))
	}
	out.Notef("\nPaid-tier prices as of %s. Change a default with `gemdeck models use TASK ID`.", list.PricesAsOf)
}

func formatPrice(usd float64, unit string) string {
	if !strings.HasPrefix(unit, "/") { // unpriced
		return unit
	}
	return usage.Money(usd*float64(usage.Dollar)).String() + unit
}

func modelNotes(m models.Info, defaults map[call.Task]call.Default) string {
	var notes, tasks []string
	for _, task := range slices.Sorted(maps.Keys(defaults)) {
		if defaults[task].Model == m.ID {
			tasks = append(tasks, string(task))
		}
	}
	if len(tasks) > 0 {
		notes = append(notes, "default for "+strings.Join(tasks, " and "))
	}
	if m.Premium {
		notes = append(notes, "premium")
	}
	if m.FreeTier {
		notes = append(notes, "free tier")
	}
	switch {
	case m.Listing == models.NotServed, m.Listing == models.NotInCatalogue:
		notes = append(notes, strings.ReplaceAll(string(m.Listing), "_", " "))
	case m.ShutdownDate != "":
		notes = append(notes, "ends "+m.ShutdownDate)
	case m.Status != providers.Stable:
		notes = append(notes, string(m.Status))
	}
	return strings.Join(notes, ", ")
}

func completeModel(eng engineFunc) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, _ string) (ids []string, _ cobra.ShellCompDirective) {
		if list, err := eng().ListModels(cmd.Context(), models.ListRequest{}); err == nil {
			for _, m := range list.Models {
				ids = append(ids, m.ID)
			}
		}
		return ids, cobra.ShellCompDirectiveNoFileComp
	}
}

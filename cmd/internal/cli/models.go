package cli

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gemdeck/gemdeck/providers"
	"github.com/gemdeck/gemdeck/server/engine"
	"github.com/gemdeck/gemdeck/usage"
)

func (a *app) modelsCommand() *cobra.Command {
	var req engine.ListModelsRequest
	cmd := &cobra.Command{
		Use:   "models",
		Short: "List the models and their prices, or choose a default",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			list, err := a.engine.ListModels(cmd.Context(), req)
			if err == nil {
				a.show(list, func() { a.printModels(list) })
			}
			return err
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&req.Capability, "capability", "", "only models that can do this, such as generate_image")
	flags.StringVar(&req.Provider, "provider", "", "only models of gemini, vertex or openrouter")
	req.IncludePaid = flags.Bool("include-paid", true, "also list models that have no free tier")
	flags.BoolVar(&req.Live, "live", false, "compare with the backend's own list, at no cost")
	completeFlag(cmd, "capability", providers.Capabilities()...)
	completeFlag(cmd, "provider", engine.Backends()...)
	a.addJSONFlag(cmd)
	cmd.AddCommand(a.modelsUseCommand())
	return cmd
}

func (a *app) modelsUseCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "use TASK ID",
		Short:   "Store the default model for a task: " + strings.Join(stringsOf(engine.Tasks()), ", "),
		Example: "  gemdeck models use image gemini-nano-banana-3",
		Args:    cobra.ExactArgs(2),
		ValidArgsFunction: func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
			if len(args) == 0 {
				return stringsOf(engine.Tasks()), cobra.ShellCompDirectiveNoFileComp
			}
			return completeModel(a.running.Load)(cmd, args, typed)
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.useModel(cmd.Context(), args[0], args[1])
		},
	}
}

func (a *app) useModel(ctx context.Context, task, id string) error {
	choice, err := a.engine.VetModel(ctx, engine.SetModelRequest{Task: task, Model: id})
	if err != nil {
		return err
	}
	key := "models." + string(choice.Task)
	if err := a.config.Set(key, choice.Model); err != nil {
		return err
	}
	if entry, err := a.config.Get(key); err == nil && entry.Value != choice.Model {
		choice.Warnings = append(choice.Warnings, fmt.Sprintf("%s chooses %s, which wins while it is set", entry.Origin(), entry.Value))
	}
	if choice.Premium {
		choice.Warnings = append(choice.Warnings, "this is a premium model, and agents can now use it without confirm_paid")
	}
	a.show(choice, func() {
		a.Printf("The default for %s is %s.", choice.Task, choice.Model)
		a.Warn(choice.Warnings)
	})
	return nil
}

func (a *app) printModels(list *engine.ModelList) {
	rows := [][]string{{"MODEL", "INPUT", "OUTPUT", "NOTES"}}
	for _, m := range list.Models {
		input := "-"
		if rate := m.Rates["input"]; rate > 0 {
			input = priceInWords(rate, "/1M")
		}
		rows = append(rows, []string{m.ID, input, priceInWords(m.OutputPrice()), modelNotes(m, list.Defaults)})
	}
	a.PrintTable(rows)
	if len(list.OtherVendors) > 0 {
		a.Printf("\nFrom other vendors:\n%s", strings.Join(list.OtherVendors, "\n"))
	}
	a.Notef("\nPaid-tier prices as of %s. Change a default with `gemdeck models use TASK ID`.", list.PricesAsOf)
}

func priceInWords(usd float64, unit string) string {
	if !strings.HasPrefix(unit, "/") { // unpriced
		return unit
	}
	return usage.Money(usd*float64(usage.Dollar)).String() + unit
}

func modelNotes(m engine.ModelInfo, defaults map[engine.Task]engine.Default) string {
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
	case m.Listing == engine.NotServed, m.Listing == engine.NotInCatalogue:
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
		if list, err := eng().ListModels(cmd.Context(), engine.ListModelsRequest{}); err == nil {
			for _, m := range list.Models {
				ids = append(ids, m.ID)
			}
		}
		return ids, cobra.ShellCompDirectiveNoFileComp
	}
}

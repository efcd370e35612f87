package cli

import (
	"context"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/gemdeck/gemdeck/cmd/internal/doctor"
	"github.com/gemdeck/gemdeck/cmd/internal/exit"
	"github.com/gemdeck/gemdeck/cmd/internal/term"
)

func newDoctorCommand(out *printer, newDoctor func() *doctor.Doctor) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Test the key, the models, the ledger and each registered client, at no cost",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return runDoctor(cmd.Context(), out, newDoctor()) },
	}
	out.addJSONFlag(cmd)
	return cmd
}

func runDoctor(ctx context.Context, out *printer, d *doctor.Doctor) error {
	var findings []doctor.Finding
	count := map[doctor.Verdict]int{}
	d.Report = func(f doctor.Finding) {
		findings = append(findings, f)
		count[f.Verdict]++
		if !out.json {
			printFinding(out, f)
		}
	}
	if err := d.Run(ctx); err != nil {
		return err
	}
	failures := count[doctor.Failed]
	out.show(map[string]any{"healthy": failures == 0, "checks": findings}, func() {
		out.Printf("\n%s, %s.", english.Plural(failures, "failure", ""), english.Plural(count[doctor.Warned], "warning", ""))
	})
	if failures > 0 {
		return exit.Reported(exit.Failure)
	}
	return nil
}

// printFinding has fixed columns, since each finding is shown before the next is known.
func printFinding(out *printer, f doctor.Finding) {
	out.Printf("%-4s  %-14s  %s", f.Verdict, f.Check, term.Printable(f.Detail))
	if f.Fix != "" {
		out.Printf("%22sfix: %s", "", term.Printable(f.Fix))
	}
}

package cli

import (
	"context"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/gemdeck/gemdeck/cmd/internal/exit"
	"github.com/gemdeck/gemdeck/server/engine"
	"github.com/gemdeck/gemdeck/usage"
)

func (a *app) jobsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "jobs",
		Short: "List, await or cancel the long calls of every process",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			list, err := a.engine.ListJobs(cmd.Context())
			if err == nil {
				a.show(list, func() { a.printJobs(list.Jobs) })
			}
			return err
		},
	}
	a.addJSONFlag(cmd)
	await := func(cancel bool) func(*cobra.Command, []string) error {
		return func(cmd *cobra.Command, args []string) error { return a.awaitJob(cmd.Context(), args[0], cancel) }
	}
	cmd.AddCommand(
		&cobra.Command{Use: "wait ID", Short: "Wait for a job and print its result", Args: cobra.ExactArgs(1), RunE: await(false)},
		&cobra.Command{Use: "cancel ID", Short: "Stop what a job has not yet paid for", Args: cobra.ExactArgs(1), RunE: await(true)},
	)
	return cmd
}

func (a *app) printJobs(jobs []engine.JobStatus) {
	if len(jobs) == 0 {
		a.Notef("No jobs. A call becomes one when it outlasts its agent's wait, and is listed for 24 hours.")
		return
	}
	rows := [][]string{{"ID", "STATUS", "TOOL", "AGENT", "STARTED", "PROGRESS"}}
	for _, job := range jobs {
		rows = append(rows, []string{job.JobID, job.Status, job.Tool, job.Client, humanize.Time(job.Started), job.Progress})
	}
	a.PrintTable(rows)
}

func (a *app) awaitJob(ctx context.Context, id string, cancel bool) error {
	outcome, answer, err := a.pollJob(ctx, engine.GetJobRequest{JobID: id, Cancel: cancel, WaitSeconds: new(1.0)})
	if err != nil {
		return err
	}
	code := 0
	if answer.Error != nil && (!cancel || answer.Error.Code != engine.Cancelled) {
		code = exit.CodeOf(answer.Error.Code)
	}
	switch {
	case a.json:
		a.printJSON(outcome)
	case answer.Error != nil:
		a.Notef("%s", answer.Error.Message)
	case len(answer.Files()) > 0:
		answer.Images = answer.Files()
		return a.showImages(&answer.ImageResult)
	default:
		a.showText(&engine.TextResult{Whole: answer.Text, Sources: answer.Sources, Report: answer.Report})
	}
	return exit.Reported(code)
}

func (a *app) pollJob(ctx context.Context, req engine.GetJobRequest) (outcome engine.Outcome, answer engine.JobResult, err error) {
	progress, stop := a.Spin()
	defer stop()
	for {
		if outcome, err = a.engine.GetJob(ctx, req); err != nil {
			return outcome, answer, err
		}
		if answer, err = outcome.JobResult(); err != nil || answer.Status != string(usage.JobRunning) {
			return outcome, answer, err
		}
		progress(answer.Progress)
		req.Cancel = false
	}
}

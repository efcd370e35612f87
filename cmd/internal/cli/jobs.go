package cli

import (
	"context"
	"encoding/json"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/gemdeck/gemdeck/cmd/internal/exit"
	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/engine"
	"github.com/gemdeck/gemdeck/server/jobs"
	"github.com/gemdeck/gemdeck/server/lists"
	"github.com/gemdeck/gemdeck/server/words"
	"github.com/gemdeck/gemdeck/usage"
)

func newJobsCommand(out *printer, eng engineFunc, now func() time.Time) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "jobs",
		Short: "List, await, approve or cancel the long calls of every process",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			list, err := eng().ListJobs(cmd.Context())
			if err == nil {
				out.show(list, func() { printJobs(out, list.Jobs, now()) })
			}
			return err
		},
	}
	out.addJSONFlag(cmd)
	await := func(cancel bool) func(*cobra.Command, []string) error {
		return func(cmd *cobra.Command, args []string) error {
			return awaitJob(cmd.Context(), out, eng, args[0], cancel)
		}
	}
	decide := func(approve bool, answer usage.Approval) func(*cobra.Command, []string) error {
		return func(cmd *cobra.Command, args []string) error {
			err := eng().Decide(cmd.Context(), args[0], approve)
			if err == nil {
				out.show(map[string]any{"job_id": args[0], "approval": answer}, func() { out.Printf("Job %s is %s.", args[0], answer) })
			}
			return err
		}
	}
	cmd.AddCommand(
		&cobra.Command{Use: "approve ID", Short: "Let a waiting call spend its estimate, once", Args: cobra.ExactArgs(1), RunE: decide(true, usage.Approved)},
		&cobra.Command{Use: "deny ID", Short: "Refuse a waiting call", Args: cobra.ExactArgs(1), RunE: decide(false, usage.Denied)},
		&cobra.Command{Use: "wait ID", Short: "Wait for a job and print its result", Args: cobra.ExactArgs(1), RunE: await(false)},
		&cobra.Command{Use: "cancel ID", Short: "Stop what a job has not yet paid for", Args: cobra.ExactArgs(1), RunE: await(true)},
	)
	return cmd
}

func printJobs(out *printer, jobs []jobs.Summary, now time.Time) {
	if len(jobs) == 0 {
		out.Notef("No jobs. A call becomes one when it outlasts its agent's wait, and is listed for 24 hours.")
		return
	}
	rows := [][]string{{"ID", "STATUS", "TOOL", "AGENT", "STARTED", "PROGRESS"}}
	for _, job := range jobs {
		if job.WaitingFor != "" {
			job.Status, job.Progress = "needs approval", job.Message
		}
		rows = append(rows, []string{job.JobID, job.Status, job.Tool, job.Client, humanize.RelTime(job.Started, now, "ago", "from now"), job.Progress})
	}
	out.PrintTable(rows)
}

func awaitJob(ctx context.Context, out *printer, eng engineFunc, id string, cancel bool) error {
	outcome, answer, err := pollJob(ctx, out, eng, jobs.GetRequest{JobID: id, Cancel: cancel, WaitSeconds: new(1.0)})
	if err != nil {
		return err
	}
	var list lists.Result
	code := 0
	if answer.Error != nil && (!cancel || answer.Error.Code != call.Cancelled) {
		code = exit.CodeOf(answer.Error.Code)
	}
	switch {
	case out.json:
		out.printJSON(outcome)
	case answer.Error != nil:
		out.Notef("%s", answer.Error.Message)
	case json.Unmarshal(outcome.JSON, &list) == nil && list.Total > 0:
		return out.showList(&list)
	case len(answer.Files()) > 0:
		answer.Images = answer.Files()
		return out.showImages(&answer.ImageResult)
	default:
		out.showText(&engine.TextResult{Answer: words.Answer{Whole: answer.Text}, Sources: answer.Sources, Report: answer.Report})
	}
	return exit.Reported(code)
}

func pollJob(ctx context.Context, out *printer, eng engineFunc, req jobs.GetRequest) (outcome call.Outcome, answer engine.JobResult, err error) {
	progress, stop := out.Spin()
	defer stop()
	for {
		if outcome, err = eng().CollectJob(ctx, req); err != nil {
			return outcome, answer, err
		}
		if answer, err = engine.JobResultOf(outcome); err != nil || answer.Status != string(usage.JobRunning) {
			return outcome, answer, err
		}
		progress(answer.Progress)
		req.Cancel = false
	}
}

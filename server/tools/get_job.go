package tools

import "github.com/gemdeck/gemdeck/server/engine"

func getJob() Tool {
	return Tool{
		Name: "get_job", Title: "Get a job", Effect: changesState,
		About: `Wait for the result of a call that returned status "running", or cancel it. Without job_id, lists jobs.`,
		params: []param{
			text("job_id", "").or("id"),
			number("wait_seconds", "Default and most: 50; 0 only looks").or("wait", "timeout").inSeconds(),
			boolean("cancel", "Stop what is not yet paid for"),
		},
		action: jobAction((*engine.Engine).FollowJob).quick(),
	}
}

package tools

import "github.com/gemdeck/gemdeck/server/engine"

func getStatus() Tool {
	return Tool{
		Name: "get_status", Title: "Get status", set: setManage, Effect: readsRemotely,
		About:  "Show the credential's source, the default models and what is left of today's budget.",
		params: []param{boolean("check", "Test the key, for free")},
		action: queryAction((*engine.Engine).GetStatus),
	}
}

// GetUsageStats is the row that gives `gemdeck stats` its flags.
func GetUsageStats() Tool {
	return Tool{
		Name: "get_usage_stats", Title: "Get usage", set: setManage, Effect: readsLocally,
		About:   "Calls, tokens and estimated cost by model, tool, backend, client and project.",
		Command: Command{flagsOf: "stats"},
		params: []param{
			text("since", "YYYY-MM-DD, inclusive").help("first `day` to count: 2027-01-02, Jan 2, yesterday, 7d, this month or an RFC 3339 time").suggest("today", "yesterday"),
			text("until", "YYYY-MM-DD, inclusive").help("last `day` to count").suggest("today", "yesterday"),
			text("month", "One calendar month, in place of since and until").unlisted().help("one calendar `month`: 2027-01, this month or last month"),
			text("project", "Only the project that this folder is in").unlisted().help("only the project that `DIR` is in"),
			text("agent", "Only the client with this name").unlisted().help("only the agent with this `NAME`"),
			text("timezone", "Where days start; by default the setting").unlisted().help("the `zone` where days start, such as your provider's (default the setting)"),
			boolean("by_day", "").help("also total each day"),
		},
		action: queryAction((*engine.Engine).UsageStats),
	}
}

package cli

import (
	"context"
	"sync"

	"github.com/gemdeck/gemdeck/server/call"
	"github.com/gemdeck/gemdeck/server/engine"
	"github.com/gemdeck/gemdeck/usage"
)

// shellCaller returns the command line as a caller. It shows a spinner when stderr is a terminal, until stop is called.
func shellCaller(out *printer, e *engine.Engine) (by call.Caller, stop func()) {
	var mu sync.Mutex
	show, erase := out.Spin()
	spin := func(on bool) {
		mu.Lock()
		defer mu.Unlock()
		if erase(); on {
			show, erase = out.Spin()
		} else {
			show, erase = func(string) {}, func() {}
		}
	}
	return call.Caller{
		Client: cliClient,
		Progress: func(doing string) {
			mu.Lock()
			defer mu.Unlock()
			show(doing)
		},
		Lasting: func(id string) {
			spin(false)
			defer spin(true)
			out.Notef("This can take a day. If the command is stopped, `gemdeck jobs wait %s` collects it.", id)
		},
		Awaiting: func(ctx context.Context, job usage.Job) {
			spin(false)
			defer spin(true)
			askApproval(ctx, out, e, job)
		},
	}, func() { spin(false) }
}

// askApproval puts a job's question on the terminal, or says where it can be answered.
func askApproval(ctx context.Context, out *printer, e *engine.Engine, job usage.Job) {
	if !out.InIsTerminal() || !out.ErrIsTerminal() {
		out.Notef("Waiting for the owner to approve job %s (%s, %s), in the dashboard or with `gemdeck jobs approve`.", job.ID, job.Model, job.Price())
		return
	}
	defer out.holdNotices()()
	yes, _ := out.Confirm(ctx, "Spend "+job.Price()+" on "+job.Model+"?", false) // leaving the question is a no
	if ctx.Err() == nil {
		_ = e.Decide(ctx, job.ID, yes) // if someone was quicker, the call says how they answered
	}
}

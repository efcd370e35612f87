package tui

import (
	"context"
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/gemdeck/gemdeck/usage"
)

// approvalBanner tells of the call that has waited longest. Its cost and the key come first when room is short.
func (f *frame) approvalBanner(width int) string {
	job, badge := f.approvals[0], " APPROVAL "
	if n := len(f.approvals); n > 1 {
		badge = " " + count(n) + " APPROVALS "
	}
	left, hint := " "+f.activeTab.paint(badge)+" ", f.title.paint("!")+f.muted.paint(" answers")
	who, cost := nameOrDash(job.Client), f.strong.paint(job.Price())
	if job.Project != "" {
		who += " in " + f.names.project(job.Project)
	}
	left += firstThatFits(width-ansi.StringWidth(left+hint)-2,
		who+" wants to spend "+cost+" on "+nameOrDash(job.Tool)+" with "+shortModel(job.Model),
		joinWithDots(cost, who, shortModel(job.Model)))
	return justify(left, hint, width-1)
}

func (m *model) reviewOldest() effect { return m.review(m.today.value.approvals[0]) }

// approvalDialog puts one request to the owner. So that no stray key or click can spend money, it never
// opens by itself, takes y and n alone, and does not move on to the next request.
type approvalDialog struct {
	closer
	*services
	job usage.Job
	// gone is set once the request has been answered elsewhere, withdrawn or changed.
	gone bool
}

func (s *services) review(job usage.Job) effect {
	return effect{open: &approvalDialog{services: s, job: job}}
}

func (d *approvalDialog) follow(now today) {
	d.gone = !slices.ContainsFunc(now.approvals, func(j usage.Job) bool { return j.ID == d.job.ID && j.Asked.Equal(d.job.Asked) })
}

func (d *approvalDialog) actions(*keyMap) []action {
	if d.gone {
		return nil
	}
	answer := func(approve bool, message string) func() effect {
		return func() effect {
			d.close()
			return d.do(func(ctx context.Context) (string, error) { return message, d.Engine.Decide(ctx, d.job.ID, approve) })
		}
	}
	who := nameOrDash(d.job.Client)
	return []action{
		on("y", "approve", answer(true, "Approved: "+who+" may spend "+d.job.Price()+", once.")),
		on("n", "deny", answer(false, "Denied: "+who+" is told so, and nothing is spent.")),
	}
}

func (d *approvalDialog) update(tea.Msg) tea.Cmd { return nil }

func (d *approvalDialog) view(f *frame) []string {
	box, job := size{w: min(formWidth, f.room.w-2)}, d.job
	width := box.inner().w
	var left string
	if tightest, limited := usage.Tightest(f.gaugesCovering(job.Project, job.Client)); limited {
		left = tightest.Free.String() + " of " + f.names.limit(tightest.Limit)
		if job.Estimate != nil && *job.Estimate > tightest.Free {
			left = f.warn.paint(left + ", which this does not fit in")
		}
	}
	lines := f.facts(width,
		fact{"Cost", f.title.paint(job.Price())}, fact{"Agent", fit(nameOrDash(job.Client), width-9)},
		fact{"Project", fitEnd(nameOrDash(job.Project), width-9)}, fact{"Model", fit(joinWithDots(sanitize(job.Model), sanitize(job.Tool)), width-9)},
		fact{"Left", left}, fact{"Lapses", job.Asked.Add(usage.ApprovalTime).In(f.now.Location()).Format("at 15:04") + f.muted.paint(", unless answered")})
	choice := f.title.paint("y") + " approve this one request   " + f.title.paint("n") + " deny   " + f.title.paint("esc") + " later"
	if d.gone {
		choice = f.warn.paint("It no longer waits for an answer.")
	}
	lines = append(lines, "", choice)
	box.h = min(len(lines)+2, f.room.h)
	return f.panel(panel{title: "Approve this call?", note: f.muted.paint("asked " + job.Asked.In(f.now.Location()).Format(time.TimeOnly)), focused: true, body: lines}, box)
}

// alert rings the bell for each look that finds a new alert, and keeps its words in the title until the next key.
func (m *model) alert(previous today) tea.Cmd {
	latest := m.today.value.latestAlert
	if previous.entries == nil || previous.ledgerErr != nil || !latest.At.After(previous.latestAlert.At) && latest.ID <= previous.latestAlert.ID {
		return nil
	}
	if latest.Event != approvalEvent { // which has its banner, and its own title
		if m.unseenAlert = latest.Title; m.notice == nil || m.notice.err == nil {
			m.notice = &outcome{message: latest.Message, isAlert: true}
		}
	}
	return tea.Raw("\a")
}

const approvalEvent = "approval"

// title is the terminal's, which shows on a tab that is out of sight.
func (m *model) title() string {
	var waiting string
	if n := len(m.today.value.approvals); n > 0 {
		waiting = plural(n, "approval") + " waiting"
	}
	return joinWithDots(waiting, ansi.Truncate(sanitize(m.unseenAlert), 80, "…"), "gemdeck")
}

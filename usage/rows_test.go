package usage

import (
	"fmt"
	"testing"
	"time"
)

func TestFiltersTakeDatesFailuresAndProjects(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	zone := time.FixedZone("east", 5*3600)
	w.millis.Store(time.Date(2027, 1, 4, 12, 0, 0, 0, zone).UnixMilli())
	l := w.process()
	ended := func(ago time.Duration, project, client string, cost Money, code string) Call {
		return Call{Charge: chargeBy(project, client, cost), State: Settled, At: w.now().Add(-ago), Cost: &cost, Failure: Failure{ErrorCode: code}}
	}
	check(l.Backfill(ctx, []Call{
		ended(5*24*time.Hour, "/home/me/shop", "codex", 1*Cent, ""),
		ended(13*time.Hour, "/home/me/codex-docs", "cursor", 2*Cent, "CONTENT_BLOCKED"),
		ended(11*time.Hour, "/home/me/shop", "cursor", 4*Cent, ""), // yesterday in UTC
		ended(0, "", "codex", 8*Cent, "API_ERROR"),
	}))
	send(t, l, chargeBy("/home/me/shop", "zed", Dollar))
	for filter, wanted := range map[string]string{
		"today": "[5 4 3] $0.12", "Jan 4": "[5 4 3] $0.12", "cursor 3 jan 2027": "[2] $0.02", "2027-01": "[5 4 3 2] $0.14", "last month": "[1] $0.01",
		"2d": "[5 4 3 2] $0.14", "12h": "[5 4 3] $0.12", "5 days ago": "[1] $0.01", "failed": "[4 2] $0.10", "failed yesterday": "[2] $0.02",
		"service failed": "[4] $0.08", "shop": "[5 3 1] $0.05", "shop cursor": "[3] $0.04", "codex": "[4 2 1] $0.11", "home": "[] $0.00",
		"/me/shop done": "[3 1] $0.05", "running": "[5] $0.00",
	} {
		v := View{Filter: filter, Zone: zone}
		want(t, filter, fmt.Sprint(ids(must(l.Calls(ctx, v, nil, 10))), " ", must(l.CountCalls(ctx, v)).Cost), wanted)
	}
	want(t, "an agent", ids(must(l.Calls(ctx, View{Scope: AgentScope("Codex")}, nil, 10))), "[4 1]")
	want(t, "a project", ids(must(l.Calls(ctx, View{Scope: Scope{Project: "/home/me/shop"}, Filter: "today", Zone: zone}, nil, 10))), "[5 3]")
}

func TestRefusalsFoldAcrossOtherCalls(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	w.millis.Store(time.Date(2027, 1, 4, 12, 0, 0, 0, time.UTC).UnixMilli())
	l := w.process()
	refuse := func(project, client string) {
		check(l.Refuse(ctx, chargeBy(project, client, Cent), Failure{ErrorCode: "BUDGET_EXCEEDED"}))
	}
	for range 3 {
		refuse("/shop", "codex")
		refuse("/blog", "codex")
		spend(t, l, charge(Cent))
	}
	w.pass(time.Hour)
	refuse("/shop", "codex")
	describe := func(rows []Row) (text string) {
		for _, r := range rows {
			text += fmt.Sprintf("%dx%d ", r.ID, r.Repeats)
		}
		return text
	}
	const wanted = "10x1 9x1 8x3 7x3 6x1 3x1 "
	want(t, "recent", describe(must(l.RecentRows(ctx, 10))), wanted)
	var paged []Row
	for page := must(l.Rows(ctx, View{}, nil, 2)); len(page) > 0; page = must(l.Rows(ctx, View{}, &page[len(page)-1].Call, 2)) {
		paged = append(paged, page...)
	}
	want(t, "pages", describe(paged), wanted)
	want(t, "filtered", describe(must(l.Rows(ctx, View{Filter: "shop today", Ascending: true}, nil, 10))), "7x3 10x1 ")
}

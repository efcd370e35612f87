package usage

import (
	"bufio"
	"cmp"
	"context"
	"encoding/csv"
	"encoding/json"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
)

const exportPage = 2000

// each visits the calls of v a page at a time, so that a slow visitor keeps no snapshot open.
func (l *Ledger) each(ctx context.Context, v View, visit func(Call) error) error {
	var after *Call
	for {
		page, err := l.Calls(ctx, v, after, exportPage)
		if err != nil {
			return err
		}
		for _, c := range page {
			if err := visit(c); err != nil {
				return err
			}
		}
		if len(page) < exportPage {
			return nil
		}
		after = &page[len(page)-1]
	}
}

func timestamp(t time.Time, zone *time.Location) string {
	return t.In(cmp.Or(zone, time.UTC)).Format("2006-01-02T15:04:05.000Z07:00")
}

// ExportCSV streams the calls of v to w, with times in zone, and returns how many there were.
func (l *Ledger) ExportCSV(ctx context.Context, w io.Writer, v View, zone *time.Location) (n int, err error) {
	out := csv.NewWriter(w)
	err = out.Write([]string{
		"id", "time", "client", "tool", "model", "backend", "state", "error_code",
		"cost_usd", "estimate_usd", "duration_ms", "input_tokens", "output_tokens", "project", "reason",
	})
	if err != nil {
		return 0, err
	}
	err = l.each(ctx, v, func(c Call) error {
		n++
		return out.Write([]string{
			number(int64(c.ID)), timestamp(c.At, zone), textCell(c.Client), textCell(c.Tool), textCell(c.Model), textCell(c.Backend),
			string(c.State), textCell(c.ErrorCode), moneyCell(c.Cost), moneyCell(c.Estimate),
			number(c.Duration.Milliseconds()), number(c.Tokens.In()), number(c.Tokens.Out()),
			textCell(c.Project), textCell(string(c.Reason)),
		})
	})
	out.Flush()
	return n, cmp.Or(err, out.Error())
}

// ExportJSON streams the calls of v to w as one array, with times in zone, and returns how many there were.
func (l *Ledger) ExportJSON(ctx context.Context, w io.Writer, v View, zone *time.Location) (n int, err error) {
	type record struct {
		ID        CallID             `json:"id"`
		Time      string             `json:"time"`
		Client    string             `json:"client"`
		Project   string             `json:"project,omitempty"`
		Tool      string             `json:"tool"`
		Model     string             `json:"model"`
		Backend   string             `json:"backend"`
		State     State              `json:"state"`
		ErrorCode string             `json:"error_code,omitempty"`
		Reason    Reason             `json:"reason,omitempty"`
		Cost      *Money             `json:"cost_usd"`
		Estimate  *Money             `json:"estimate_usd"`
		Duration  int64              `json:"duration_ms"`
		Tokens    Tokens             `json:"tokens"`
		Rates     map[string]float64 `json:"usd_per_million_tokens,omitempty"`
	}
	out := bufio.NewWriter(w) // keeps its first error for Flush
	_ = out.WriteByte('[')
	separator := "\n"
	err = l.each(ctx, v, func(c Call) error {
		line, err := json.Marshal(record{
			c.ID, timestamp(c.At, zone), c.Client, c.Project, c.Tool, c.Model, c.Backend, c.State, c.ErrorCode, c.Reason,
			c.Cost, c.Estimate, c.Duration.Milliseconds(), c.Tokens, c.Rates,
		})
		if err != nil {
			return err
		}
		_, err = out.WriteString(separator + string(line))
		n, separator = n+1, ",\n"
		return err
	})
	if err != nil {
		return n, err
	}
	_, _ = out.WriteString("\n]\n")
	return n, out.Flush()
}

// WriteCSV writes every total as one table. Its first column tells the groupings apart.
func (st Stats) WriteCSV(w io.Writer) error {
	rows := [][]string{{
		"group", "name", "calls", "cost_usd", "input_tokens", "output_tokens",
		"failed_calls", "unknown_calls", "unknown_cost_usd", "unpriced_calls",
	}}
	add := func(group string, list ...Totals) {
		for _, t := range list {
			var cost *Money
			if t.Priced() {
				cost = &t.Cost
			}
			rows = append(rows, []string{
				group, textCell(t.Name), number(t.Calls), moneyCell(cost), number(t.InputTokens), number(t.OutputTokens),
				number(t.Failed), number(t.Unknown), t.UnknownCost.Decimal(), number(t.Unpriced),
			})
		}
	}
	add("total", st.Total)
	add("model", st.ByModel...)
	add("tool", st.ByTool...)
	add("backend", st.ByBackend...)
	add("client", st.ByClient...)
	add("project", st.ByProject...)
	add("day", st.ByDay...)
	for _, day := range slices.Sorted(maps.Keys(st.ByDayAndModel)) {
		for _, model := range st.ByDayAndModel[day] {
			model.Name = day + " " + model.Name
			add("day_model", model)
		}
	}
	return csv.NewWriter(w).WriteAll(rows)
}

func number(n int64) string { return strconv.FormatInt(n, 10) }

func moneyCell(m *Money) string {
	if m == nil {
		return "unpriced"
	}
	return m.Decimal()
}

// textCell keeps a name that a client chose from acting on a spreadsheet or a terminal.
// Semicolons go because spreadsheets in many locales start a new cell at one.
func textCell(s string) string {
	s = strings.TrimSpace(strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || r == ';' {
			return ' '
		}
		return r
	}, s))
	if strings.IndexAny(s, "=+-@＝＋－＠") == 0 {
		return "'" + s
	}
	return s
}
